/* Whether a model has earned the right to act, on time that it did not learn from. */
#pragma once

#include "common/json.h"
#include "risk/trial.h"

enum { GATE_ALARMS = 20 };

/* Adds to the report: gate_open, gate (why, and what would help), and held_out with the figures. `history` is what
 * failure history alone came to in the same trial. */
void gate_judge(const struct results *model, const struct results *history, double min_precision, json_t *report);

json_t *estimate_json(struct estimate estimate);
json_t *results_json(const struct results *results);
/* For each band of probability that has cases: how many, under the key `what`; their mean; and how many came true. */
json_t *calibration_json(const scored_list *cases, const char *what);

/* The examples' repeat-offender scores, for the caller to free. */
float *history_scores(const struct examples *examples);
