/* Runs a decoder forward and backward. A pass is the working memory for that: it grows to fit the largest batch, serves
 * any decoder, and belongs to one thread. Its results last until its next use. */
#pragma once

#include "decoder/decoder.h"
#include "decoder/sequences.h"

struct pass *pass_new(void);
void pass_free(struct pass *pass);
DEFINE_AUTO(pass, struct pass *, pass_free)

/* The logits of the risks at the end of each sequence: [sequences, risks]. */
const float *pass_risks(struct pass *pass, const struct decoder *decoder, const struct sequences *batch);

/* The logits of the next token at every row: [rows, tokens]. */
const float *pass_all_next(struct pass *pass, const struct decoder *decoder, const struct sequences *batch);

/* The keys and values of sequences that have all been read to the same length. */
struct cache {
    float *at; /* [sequences, layers, heads, room, key and value] */
    size_t room, len;
};

/* Reads equally many more rows of each sequence into the cache, and returns the logits of the token after the last:
 * [sequences, tokens]. */
float *pass_continue(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                     struct cache *cache);

/* The loss is the sum of each cross-entropy times its weight. */
struct loss {
    double next, risk;
};

/* Returns the batch's loss, and adds its gradient to gradients[decoder->count]. The decoder must not be frozen. */
struct loss pass_learn(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                       struct loss weight, float *gradients);
