/* The job model on the last of the jobs, beside the user's last outcome. */
#include "backtest/backtest.h"

#include "pipeline/cases.h"
#include "risk/gate.h"

#define TRAINING_SHARE 0.8

static json_t *result_row(const char *forecast, scored_list *scored)
{
    struct confusion confusion = {0};
    double brier = 0;
    EACH (one, *scored) {
        confusion.counts[one->truth][one->score >= 0.5]++;
        brier += pow((double)one->score - one->truth, 2);
    }
    double precision = confusion_precision(&confusion, true), recall = confusion_recall(&confusion, true);
    json_t *row = json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "forecast", forecast, "jobs",
                            json_count(scored->len), "auc", json_rounded(scored_auc(scored)), "brier",
                            json_rounded(ratio(brier, (double)scored->len)), "precision", json_rounded(precision),
                            "recall", json_rounded(recall), "f1", json_rounded(f1_score(precision, recall)));
    free(scored->at);
    return row;
}

static json_t *compare(const struct forecaster *forecaster, const case_list *cases, usec split)
{
    AUTO(free) bool *tested = cases_after(cases, split);
    scored_list at_start = {0}, last_outcome = {0}, survivors = {0}, later = {0}, without_logs = {0};
    for (size_t i = 0; i < cases->len; i++) {
        const struct case_history *one = &cases->at[i];
        float age = one->sketch.features[FEATURE_AGE], last = one->sketch.features[FEATURE_HABITS + HABIT_LAST_PROBLEM];
        if (!tested[i] || (age > 0 && age != (float)in_units(EARLY_AGE, SECOND)))
            continue;
        struct scored scored = {forecaster_predict(forecaster, &one->sketch).problem, is_problem(one->state)};
        PUSH(*(age > 0 ? &later : &at_start), scored);
        if (age > 0) {
            struct sketch blind = one->sketch;
            blind.shapes.len = 0;
            blind.features[FEATURE_LINE_RATE] = NAN;
            PUSH(without_logs, (struct scored){forecaster_predict(forecaster, &blind).problem, scored.truth});
            continue;
        }
        PUSH(last_outcome, (struct scored){isnan(last) ? 0 : last, scored.truth});
        if (one->end - one->start > EARLY_AGE)
            PUSH(survivors, scored);
    }
    json_t *report = json_pack(
        "{s:o, s:O, s:O, s:o}", "since", json_time(split), "trained_on", json_object_get(forecaster->report, "jobs"),
        "method", json_object_get(forecaster->report, "method"), "calibration", calibration_json(&at_start, "jobs"));
    json_object_set_new(report, "forecasts",
                        json_pack("[o, o, o, o, o]", result_row("at start", &at_start),
                                  result_row("the user's last outcome", &last_outcome),
                                  result_row("at start, of jobs that ran 5 minutes", &survivors),
                                  result_row("at 5 minutes", &later),
                                  result_row("at 5 minutes, with the logs hidden", &without_logs)));
    return report;
}

/* The installed node model has seen the time of the test, so the nodes' risk is left out; their history is not. */
json_t *backtest_jobs(struct store *store, const struct training *training, usec split, struct error *err)
{
    AUTO(cases) case_list cases = {0};
    if (!cases_collect(store, training, NULL, &cases, err))
        return NULL;
    split = split ? split : cases_quantile(&cases, FOREVER, TRAINING_SHARE);
    AUTO(forecaster) struct forecaster *forecaster =
        forecaster_fit(&cases, split, training->seed, training->config->threads, err);
    return forecaster ? compare(forecaster, &cases, split) : NULL;
}
