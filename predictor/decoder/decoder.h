/* A transformer decoder: its shape and its weights. It knows nothing of logs.
 *
 * Each position is a token and a few side inputs, whose embeddings are summed with a sinusoid of the position. Each
 * layer is masked multi-head attention and a ReLU feed-forward, each after a layer norm and added to its input. Two
 * heads read the result: one gives the next token at every position, the other a few binary risks at the last.
 *
 * pass.h runs it, optimizer.h trains it and generate.h continues a sequence. */
#pragma once

#include "base/pack.h"
#include "decoder/kernels.h"

enum { MAX_INPUTS = 8, MAX_RISKS = 16 };

struct decoder_shape {
    size_t layers, heads, width, hidden, context, risks;
    size_t inputs;
    size_t sizes[MAX_INPUTS]; /* how many values each input has; input 0 is the token */
};

/* Offsets into the one block of weights, or into the gradients, which are laid out alike. */
struct linear {
    size_t matrix, bias; /* [in, out] and [out] */
    size_t in, out;
    size_t narrow; /* in bytes, into a frozen decoder's `narrow` */
};
struct layer {
    size_t attention_norm, forward_norm; /* [2, width]: gain, then shift */
    struct linear qkv, mix, expand, contract;
};

struct decoder {
    struct decoder_shape shape;
    const struct kernels *kernels;
    float *weights;
    size_t count, decayed; /* the first `decayed` are matrices, which weight decay applies to */
    size_t embeddings[MAX_INPUTS], final_norm;
    struct layer *layers;
    struct linear next, risk;
    float *positions; /* [context, width]; fixed */
    char *narrow;     /* its matrices as narrow.h has them, once it is frozen */
    size_t narrow_bytes;
};

/* How many weights a shape has. */
size_t decoder_size(const struct decoder_shape *shape);
struct decoder *decoder_new(const struct decoder_shape *shape, uint64_t seed);
/* Ends its learning. From here on it multiplies by weights that are rounded to 8 bits. */
void decoder_freeze(struct decoder *decoder);
void decoder_free(struct decoder *decoder);
DEFINE_AUTO(decoder, struct decoder *, decoder_free)

void decoder_pack(const struct decoder *decoder, buffer *out);
struct decoder *decoder_unpack(struct unpacker *in); /* frozen; NULL if damaged */

/* Zeroed floats that start on a cache line; release with free. */
float *floats_new(size_t count);
