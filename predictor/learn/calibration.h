/* Turns a score into the probability that held-out cases gave it: isotonic regression, joined by straight lines. */
#pragma once

#include "base/pack.h"
#include "learn/statistics.h"

struct calibration {
    float_list scores, probabilities; /* both rising */
};

/* Sorts the cases. With too few, the scores are taken to be logits already. */
void calibration_fit(struct calibration *calibration, scored_list *cases);
float calibration_apply(const struct calibration *calibration, float score);

void calibration_pack(const struct calibration *calibration, buffer *out);
void calibration_unpack(struct unpacker *in, struct calibration *calibration);
void calibration_clear(struct calibration *calibration);

/* For scores that are nearly logits already, and whose order must be kept: the probability is
 * sigmoid(slope * score + shift). With few cases it stays near a slope of 1 and no shift. */
struct scaling {
    float slope, shift;
};
struct scaling scaling_fit(const scored_list *cases);
