#include "risk/trial.h"

#include "risk/risk.h"

const usec warnings[WARNINGS] = {MINUTE, 5 * MINUTE, 30 * MINUTE};

struct results trial_run(const struct trial *trial, float threshold, id_list *raised)
{
    const struct examples *examples = trial->examples;
    struct results results = {0};
    AUTO(free) ARRAY(usec) stands_until = {0};
    EACH (failure, examples->failures)
        results.failures += failure->time >= trial->since && failure->time < trial->until;
    for (size_t i = examples_from(examples, trial->since), end = examples_from(examples, trial->until); i < end; i++) {
        const struct example *example = &examples->list.at[i];
        if (!(trial->scores[i] >= threshold))
            continue;
        EXTEND(stands_until, example->node + 1);
        if (example->time < stands_until.at[example->node])
            continue;
        usec lead = examples_lead(examples, example);
        stands_until.at[example->node] = example->time + MIN(lead, ALARM_STANDS);
        ++*(example->unknown ? &results.unknown : lead == FOREVER ? &results.wrong : &results.right);
        for (size_t w = 0; w < WARNINGS; w++)
            results.caught[w] += lead >= warnings[w] && example->time + lead < trial->until;
        if (raised)
            PUSH(*raised, (uint32_t)i);
    }
    return results;
}

float trial_best_threshold(const struct trial *trial)
{
    enum { STEPS = 120 };
    const double smoothing = 4; /* in steps */
    AUTO(free) float_list scores = {0};
    for (size_t i = examples_from(trial->examples, trial->since), end = examples_from(trial->examples, trial->until);
         i < end; i++)
        PUSH(scores, trial->scores[i]);
    if (!scores.len)
        return INFINITY;
    SORT(scores, floats_ascending);
    float low = scores.at[scores.len / 2], step = (LAST(scores) - low) / STEPS, best = LAST(scores);
    double f1[STEPS + 1], highest = 0;
    for (int i = 0; i <= STEPS; i++) {
        struct results results = trial_run(trial, low + step * (float)i, NULL);
        f1[i] = results_f1(&results);
    }
    for (int i = 0; i <= STEPS; i++) {
        double sum = 0, weights = 0;
        for (int j = 0; j <= STEPS; j++) {
            double weight = exp(-pow((i - j) / smoothing, 2) / 2);
            sum += weight * f1[j];
            weights += weight;
        }
        if (sum / weights > highest) {
            highest = sum / weights;
            best = low + step * (float)i;
        }
    }
    return best;
}

struct estimate results_precision(const struct results *results)
{
    return estimate_share(results->right, results->right + results->wrong);
}

struct estimate results_recall(const struct results *results, size_t warning)
{
    return estimate_share(results->caught[warning], results->failures);
}

double results_f1(const struct results *results)
{
    return f1_score(results_precision(results).value, results_recall(results, 0).value);
}
