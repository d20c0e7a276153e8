/* The gradient of a whole batch, or of one worker's share of it. */
#pragma once

#include "decoder/pass.h"

/* As pass_learn, but in slices whose activations stay in the cache, and whose memory is bounded. */
typedef struct loss gradient_function(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                                      struct loss weight, float *gradients);
gradient_function gradient_of_batch;

struct share {
    size_t part, parts;
};
struct loss gradient_of_share(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                              struct share share, struct loss weight, float *gradients);
