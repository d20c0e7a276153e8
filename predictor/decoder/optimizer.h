/* Trains a decoder with AdamW: a short warm-up, a cosine decay, and gradients clipped to a norm of 1. */
#pragma once

#include "decoder/pass.h"

struct schedule {
    size_t steps;
    double rate, decay;
    double next_weight; /* of the next-token loss, beside the risks' 1 */
};

/* The decoder must outlive it. */
struct optimizer *optimizer_new(struct decoder *decoder, const struct schedule *schedule);
void optimizer_free(struct optimizer *optimizer);
DEFINE_AUTO(optimizer, struct optimizer *, optimizer_free)

/* Takes one step, and returns the mean losses before it: for each next token, and for each sequence's risks. */
struct loss optimizer_step(struct optimizer *optimizer, const struct sequences *batch);
