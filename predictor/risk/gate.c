#include "risk/gate.h"

json_t *estimate_json(struct estimate estimate)
{
    return json_pack("{s:o, s:o, s:o}", "value", json_rounded(estimate.value), "low", json_rounded(estimate.low),
                     "high", json_rounded(estimate.high));
}

json_t *results_json(const struct results *results)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "failures", json_count(results->failures),
                     "alarms", json_count(results->right + results->wrong), "false_alarms", json_count(results->wrong),
                     "unknown_alarms", json_count(results->unknown), "precision",
                     estimate_json(results_precision(results)), "recall_1m", estimate_json(results_recall(results, 0)),
                     "recall_5m", estimate_json(results_recall(results, 1)), "recall_30m",
                     estimate_json(results_recall(results, 2)), "f1", json_rounded(results_f1(results)));
}

json_t *calibration_json(const scored_list *cases, const char *what)
{
    enum { BANDS = 5 };
    json_t *rows = json_array();
    for (int band = 0; band < BANDS; band++) {
        size_t count = 0, came_true = 0;
        double sum = 0;
        EACH (one, *cases)
            if (MIN((int)(one->score * BANDS), BANDS - 1) == band) {
                count++;
                came_true += one->truth;
                sum += one->score;
            }
        if (count)
            json_array_append_new(rows,
                                  json_pack("{s:o, s:o, s:o, s:o}", "band",
                                            json_sprintf("%.1f-%.1f", (double)band / BANDS, (band + 1.0) / BANDS), what,
                                            json_count(count), "mean_risk", json_rounded(sum / (double)count),
                                            "came_true", estimate_json(estimate_share(came_true, count))));
    }
    return rows;
}

float *history_scores(const struct examples *examples)
{
    float *scores = NEW(float, examples->list.len);
    for (size_t i = 0; i < examples->list.len; i++)
        scores[i] = examples->list.at[i].offences;
    return scores;
}

void gate_judge(const struct results *model, const struct results *history, double min_precision, json_t *report)
{
    size_t alarms = model->right + model->wrong;
    double least = results_precision(model).low, by_history = results_precision(history).value;
    bool open = alarms >= GATE_ALARMS && least > min_precision && least > by_history;
    AUTO(free) buffer why = {0};
    buffer_printf(&why, "on held-out time with %zu failures, %zu of %zu alarms came true", model->failures,
                  model->right, alarms);
    if (!model->failures)
        buffer_printf(&why, "; import Slurm's node events for the latest part of the logs, or train with --until");
    else if (alarms < GATE_ALARMS)
        buffer_printf(&why, ", and %d alarms are needed; %s", GATE_ALARMS,
                      model->failures < 2 * (size_t)GATE_ALARMS ? "import a longer history, with Slurm's node events"
                                                                : "few failures here give warning in these logs");
    else if (least <= min_precision)
        buffer_printf(
            &why, ", so precision may be as low as %.2f, and MinPrecision is %g; %s", least, min_precision,
            results_precision(model).value > min_precision
                ? "a longer history would narrow that"
                : "check that the kernel's lines are logged, and that planned outages are classed as planned");
    else
        buffer_printf(&why, ", so precision is at least %.2f, against %.2f for failure history alone%s", least,
                      by_history, open ? "" : "; repair the repeat offenders, and train again");
    json_object_set_new(report, "gate_open", json_boolean(open));
    json_object_set_new(report, "gate", json_string(why.at));
    json_object_set_new(report, "held_out", results_json(model));
}
