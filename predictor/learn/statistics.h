/* Scores and confidence intervals. A ratio with nothing to count is 0 unless stated. */
#pragma once

#include "common/memory.h"

#include <math.h>

static inline double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static inline double logit(double p)
{
    return log(p / (1 - p));
}

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static inline double f1_score(double precision, double recall)
{
    return ratio(2 * precision * recall, precision + recall);
}

/* An estimate, with its 95% interval. */
struct estimate {
    double value, low, high;
};
struct estimate estimate_share(size_t part, size_t whole);    /* Wilson's */
struct estimate estimate_rate(size_t count, double exposure); /* Poisson, by Byar's approximation */
struct estimate estimate_sum(const float_list *terms);        /* of independent terms, by a seeded bootstrap */
struct estimate estimate_median(float_list *values);          /* sorts them */

/* counts[truth][guess] */
struct confusion {
    double counts[2][2];
};
double confusion_precision(const struct confusion *confusion, bool class);
double confusion_recall(const struct confusion *confusion, bool class);
double confusion_mcc(const struct confusion *confusion);

/* Of several classes, each against the others, weighted by how many cases each has. */
struct weighted_scores {
    double precision, recall, f1, cases;
};
struct weighted_scores confusion_weighted(const struct confusion *by_class, size_t classes);

struct scored {
    float score;
    bool truth;
};
typedef ARRAY(struct scored) scored_list;
void scored_sort(scored_list *cases); /* lowest score first */
/* The area under the ROC curve, with ties as half; NaN if a class is missing. Sorts the cases. */
double scored_auc(scored_list *cases);
