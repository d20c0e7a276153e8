/* Trains a decoder with AdamW: a short warm-up, a cosine decay, and gradients clipped to a norm of 1. */
#pragma once

#include "decoder/gradient.h"

struct schedule {
    size_t steps;
    double rate, decay;
    double next_weight;          /* of the next-token loss, beside the risks' 1 */
    gradient_function *gradient; /* or NULL, to work it out in this thread */
};

/* The decoder must outlive it. */
struct optimizer *optimizer_new(struct decoder *decoder, const struct schedule *schedule);
void optimizer_free(struct optimizer *optimizer);
DEFINE_AUTO(optimizer, struct optimizer *, optimizer_free)

/* Takes one step, and returns the mean losses before it: for each next token, and for each sequence's risks. */
struct loss optimizer_step(struct optimizer *optimizer, const struct sequences *batch);

/* The decoder's weights, and all else that the next step depends on. Unpacking returns how many steps were taken. */
void optimizer_pack(const struct optimizer *optimizer, buffer *out);
size_t optimizer_unpack(struct optimizer *optimizer, struct unpacker *in);
