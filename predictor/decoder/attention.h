/* Masked attention for one head of one sequence, forward and backward. */
#pragma once

#include "decoder/kernels.h"

/* The queries are the last `queries` of `keys` positions; each sees itself and those before it. */
struct attention {
    const struct kernels *kernels;
    size_t queries, keys, size; /* size: of the head */
    const float *q, *k, *v;
    size_t q_stride, kv_stride;
    float *weights; /* [queries, attention_stride(keys)] */
};

static inline size_t attention_stride(size_t keys)
{
    return (keys + 15) / 16 * 16;
}

/* out[queries, size] */
void attention_forward(const struct attention *head, float *out, size_t out_stride);

/* For queries == keys. Adds to d_k and d_v, and sets d_q; all three have q's stride. `scratch` is as big as weights. */
struct attention_gradients {
    float *d_q, *d_k, *d_v, *scratch;
    const float *d_out;
    size_t out_stride;
};
void attention_backward(const struct attention *head, const struct attention_gradients *gradients);
