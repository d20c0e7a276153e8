#include "learn/statistics.h"

#include "base/random.h"

#define Z95 1.959964

struct estimate estimate_share(size_t part, size_t whole)
{
    if (!whole)
        return (struct estimate){0, 0, 1};
    double n = (double)whole, p = (double)part / n, pull = Z95 * Z95 / n;
    double centre = (p + pull / 2) / (1 + pull), half = Z95 * sqrt(p * (1 - p) / n + pull / (4 * n)) / (1 + pull);
    return (struct estimate){p, fmax(centre - half, 0), fmin(centre + half, 1)};
}

static double byar(double count, double z)
{
    return count > 0 ? count * pow(1 - 1 / (9 * count) + z / (3 * sqrt(count)), 3) : 0;
}

struct estimate estimate_rate(size_t count, double exposure)
{
    double n = (double)count;
    return (struct estimate){ratio(n, exposure), ratio(byar(n, -Z95), exposure), ratio(byar(n + 1, Z95), exposure)};
}

struct estimate estimate_sum(const float_list *terms)
{
    enum { DRAWS = 1000 };
    AUTO(free) float_list sums = {0};
    struct random random = {1};
    double total = 0;
    EACH (term, *terms)
        total += *term;
    EXTEND(sums, DRAWS);
    EACH (sum, sums)
        for (size_t i = 0; i < terms->len; i++)
            *sum += terms->at[random_below(&random, terms->len)];
    SORT(sums, floats_ascending);
    return (struct estimate){total, sums.at[DRAWS / 40], sums.at[DRAWS - 1 - DRAWS / 40]};
}

struct estimate estimate_median(float_list *values)
{
    size_t n = values->len;
    if (!n)
        return (struct estimate){0};
    SORT(*values, floats_ascending);
    size_t below = (size_t)fmax(((double)n - Z95 * sqrt((double)n)) / 2, 0);
    return (struct estimate){(values->at[(n - 1) / 2] + values->at[n / 2]) / 2, values->at[below],
                             values->at[n - 1 - below]};
}

double confusion_precision(const struct confusion *c, bool class)
{
    return ratio(c->counts[class][class], c->counts[0][class] + c->counts[1][class]);
}

double confusion_recall(const struct confusion *c, bool class)
{
    return ratio(c->counts[class][class], c->counts[class][0] + c->counts[class][1]);
}

double confusion_mcc(const struct confusion *c)
{
    double tn = c->counts[0][0], fp = c->counts[0][1], fn = c->counts[1][0], tp = c->counts[1][1];
    return ratio(tp * tn - fp * fn, sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)));
}

struct weighted_scores confusion_weighted(const struct confusion *by_class, size_t classes)
{
    struct weighted_scores sum = {0};
    for (const struct confusion *c = by_class; c < by_class + classes; c++) {
        double cases = c->counts[1][0] + c->counts[1][1], precision = confusion_precision(c, true),
               recall = confusion_recall(c, true);
        sum = (struct weighted_scores){sum.precision + cases * precision, sum.recall + cases * recall,
                                       sum.f1 + cases * f1_score(precision, recall), sum.cases + cases};
    }
    return (struct weighted_scores){ratio(sum.precision, sum.cases), ratio(sum.recall, sum.cases),
                                    ratio(sum.f1, sum.cases), sum.cases};
}

static int lowest_first(const void *a, const void *b)
{
    return ORDER(((const struct scored *)a)->score, ((const struct scored *)b)->score);
}

void scored_sort(scored_list *cases)
{
    SORT(*cases, lowest_first);
}

double scored_auc(scored_list *cases)
{
    scored_sort(cases);
    double below = 0, positives = 0, area = 0;
    for (size_t i = 0; i < cases->len;) {
        double tied[2] = {0};
        for (float score = cases->at[i].score; i < cases->len && !(cases->at[i].score > score); i++)
            tied[cases->at[i].truth]++;
        area += tied[1] * (below + tied[0] / 2);
        below += tied[0];
        positives += tied[1];
    }
    return below > 0 && positives > 0 ? area / (below * positives) : NAN;
}
