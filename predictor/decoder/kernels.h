/* The arithmetic of the decoder. kernels.c and products.c are written once and compiled for each vector width;
 * kernels_best picks the widest that this processor has. A row's result never depends on the other rows of a call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Element (i, j) is at[i * row + j * column]. One of the two strides is 1. */
struct view {
    const float *at;
    size_t row, column;
};

static inline struct view by_rows(const float *at, size_t stride)
{
    return (struct view){at, stride, 1};
}

static inline struct view transposed(const float *at, size_t stride)
{
    return (struct view){at, 1, stride};
}

/* c[m, n] = a[m, k] b[k, n] + bias[n] + addend[m, n], through ReLU if asked. */
struct product {
    size_t m, n, k;
    struct view a, b;
    float *c;
    size_t stride;       /* of c and of addend */
    const float *bias;   /* or NULL */
    const float *addend; /* or NULL; may be c */
    bool relu;
};

/* Row i becomes the softmax of scale * its first `visible + i * growth` values, times `total`, and zeros up to `width`.
 */
struct softmax {
    float *rows;
    size_t count, stride, width, visible, growth;
    float scale, total;
};

static inline struct softmax softmax_of_rows(float *rows, size_t count, size_t width, float total)
{
    return (struct softmax){rows, count, width, width, width, 0, 1, total};
}

struct adamw {
    float rate, decay, scale; /* scale multiplies the gradients */
    float first_debias, second_debias;
};
#define ADAM_BETA1 0.9F
#define ADAM_BETA2 0.98F

struct kernels {
    void (*multiply)(const struct product *product);
    /* With a matrix of narrow.h for b, and a by rows. */
    void (*multiply_narrow)(const struct product *product, const void *matrix);
    /* out[rows, width] = gain * (in - mean) / deviation + shift, with gain and shift side by side in `weights`.
     * Keeps each row's mean and reciprocal deviation in stats[rows, 2]. */
    void (*normalize)(float *out, float *stats, const float *in, const float *weights, size_t rows, size_t width);
    /* Adds to d_in and d_weights. */
    void (*normalize_back)(float *d_in, float *d_weights, const float *d_out, const float *stats, const float *in,
                           const float *weights, size_t rows, size_t width);
    void (*softmax)(const struct softmax *task);
    /* Turns the gradients of probabilities into those of the unscaled scores. */
    void (*softmax_back)(float *d, const float *probabilities, size_t count, size_t stride, size_t width, float scale);
    /* Zeroes d wherever `out` is not positive: ReLU's gradient, and with d as `out`, ReLU itself. */
    void (*keep_positive)(float *d, const float *out, size_t count);
    /* sums[width] += each row of values[rows, width] */
    void (*add_rows)(float *sums, const float *values, size_t rows, size_t width);
    /* sums[width] = the sum of rows that lie anywhere */
    void (*add_up)(float *sums, const float *const *rows, size_t count, size_t width);
    float (*dot)(const float *a, const float *b, size_t count);
    size_t (*place_of_largest)(const float *values, size_t count); /* the first, if several are */
    /* Also zeroes the gradients. */
    void (*adamw)(float *weights, float *gradients, float *first, float *second, size_t count,
                  const struct adamw *step);
};

const struct kernels *kernels_best(void);
/* Those that this processor can run, widest first, then NULL. */
const struct kernels *kernels_available(size_t rank);

/* Multiplies with whichever of the kernel and OpenBLAS suits the size. */
void multiply(const struct kernels *kernels, const struct product *product);
