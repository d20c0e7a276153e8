/* Continues a sequence, one token at a time on a key-value cache. */
#pragma once

#include "decoder/pass.h"

/* Zeroed, this is greedy decoding. */
struct decoding {
    size_t beams;       /* above 1: beam search */
    double temperature; /* above 0: sampling, limited by the next two where they are not 0 */
    size_t top_k;
    double top_p;
    uint64_t seed;
    /* [tokens, inputs]: the inputs that stand for each generated token. If NULL, the side inputs are 0. */
    const uint32_t *inputs_of_token;
};

struct generated {
    uint32_t token;
    float probability; /* by the model, given the tokens before it */
};

/* Writes `count` tokens after each of the prompts, which are equally long, to out[prompts, count]. A prompt and its
 * tokens but the last must fit the context. Beam search takes one prompt. */
void generate(struct pass *pass, const struct decoder *decoder, const struct sequences *prompts,
              const struct decoding *decoding, size_t count, struct generated *out);
