#include "decoder/attention.h"

#include "common/memory.h"

#include <math.h>

/* Queries go a band at a time, so that the keys that the mask hides from a whole band cost nothing. */
enum { BAND = 24 };

void attention_forward(const struct attention *h, float *out, size_t out_stride)
{
    size_t stride = attention_stride(h->keys), past = h->keys - h->queries;
    for (size_t from = 0; from < h->queries; from += BAND) {
        size_t rows = MIN(BAND, h->queries - from), keys = past + from + rows;
        float *weights = h->weights + from * stride;
        h->kernels->multiply(&(struct product){rows, keys, h->size, by_rows(h->q + from * h->q_stride, h->q_stride),
                                               transposed(h->k, h->kv_stride), weights, stride});
        h->kernels->softmax(&(struct softmax){weights, rows, stride, attention_stride(keys), past + from + 1, 1,
                                              1 / sqrtf((float)h->size), 1});
        h->kernels->multiply(&(struct product){rows, h->size, keys, by_rows(weights, stride),
                                               by_rows(h->v, h->kv_stride), out + from * out_stride, out_stride});
    }
}

void attention_backward(const struct attention *h, const struct attention_gradients *g)
{
    size_t stride = attention_stride(h->keys);
    for (size_t from = 0; from < h->queries; from += BAND) {
        size_t rows = MIN(BAND, h->queries - from), keys = from + rows;
        const float *weights = h->weights + from * stride;
        struct view d_out = by_rows(g->d_out + from * g->out_stride, g->out_stride);
        h->kernels->multiply(&(struct product){keys, h->size, rows, transposed(weights, stride), d_out, g->d_v,
                                               h->q_stride, .addend = g->d_v});
        h->kernels->multiply(
            &(struct product){rows, keys, h->size, d_out, transposed(h->v, h->kv_stride), g->scratch, stride});
        h->kernels->softmax_back(g->scratch, weights, rows, stride, keys, 1 / sqrtf((float)h->size));
        h->kernels->multiply(&(struct product){rows, h->size, keys, by_rows(g->scratch, stride),
                                               by_rows(h->k, h->kv_stride), g->d_q + from * h->q_stride, h->q_stride});
        h->kernels->multiply(&(struct product){keys, h->size, rows, transposed(g->scratch, stride),
                                               by_rows(h->q + from * h->q_stride, h->q_stride), g->d_k, h->q_stride,
                                               .addend = g->d_k});
    }
}
