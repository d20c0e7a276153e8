/* Compiled once for each vector width, with KERNELS naming the result. */
#include "decoder/kernels.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

/* A tile of TILE_ROWS by TILE_VECTORS sums, and one row of b, fit the registers. */
#if defined __AVX512F__
enum { LANES = 16, TILE_VECTORS = 4 };
#elif defined __AVX2__
enum { LANES = 8, TILE_VECTORS = 2 };
#elif defined __aarch64__
enum { LANES = 4, TILE_VECTORS = 4 };
#else
enum { LANES = 4, TILE_VECTORS = 2 };
#endif
enum { TILE_ROWS = 6, PANEL = LANES * TILE_VECTORS, DEPTH = 128 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t mask __attribute__((vector_size(LANES * sizeof(float))));
#define INLINE static inline __attribute__((always_inline))

INLINE vector load(const float *at)
{
    vector v;
    memcpy(&v, at, sizeof v);
    return v;
}

INLINE void store(float *at, vector v)
{
    memcpy(at, &v, sizeof v);
}

/* The first `count` lanes; the rest are zero, and their memory is not touched. */
INLINE vector load_some(const float *at, size_t count)
{
    if (count >= LANES)
        return load(at);
    float lanes[LANES];
#pragma omp simd
    for (size_t i = 0; i < LANES; i++)
        lanes[i] = i < count ? at[i] : 0;
    return load(lanes);
}

INLINE void store_some(float *at, vector v, size_t count)
{
    if (count >= LANES) {
        store(at, v);
        return;
    }
    float lanes[LANES];
    store(lanes, v);
#pragma omp simd
    for (size_t i = 0; i < LANES; i++)
        if (i < count)
            at[i] = lanes[i];
}

INLINE vector pick(mask which, vector yes, vector no)
{
    return (vector)((which & (mask)yes) | (~which & (mask)no));
}

INLINE vector larger(vector a, vector b)
{
    return pick(a > b, a, b);
}

INLINE mask first_lanes(size_t count)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    mask lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes < (int32_t)MIN(count, LANES);
}

INLINE float sum_lanes(vector v)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < LANES; i++)
        sum += v[i];
    return sum;
}

/* e^x for x <= 0, to about one part in ten million: 2^n times a Taylor series in the remainder. */
INLINE vector exponential(vector x)
{
    const float rounder = 0x1.8p23F;
    x = larger(x, (vector){0} - 80);
    vector shifted = x * (float)M_LOG2E + rounder, n = shifted - rounder;
    vector r = x - n * 0.693359375F + n * 2.12194440e-4F;
    vector series = 1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720))))));
    return (vector)((mask)series + ((mask)shifted << 23));
}

static float dot(const float *a, const float *b, size_t count)
{
    vector sum = {0};
    for (size_t i = 0; i < count; i += LANES)
        sum += load_some(a + i, count - i) * load_some(b + i, count - i);
    return sum_lanes(sum);
}

/* Rows [i, i + rows) of a product that is at most `vectors` wide, and whose b is readable to that width. */
INLINE void tile(const struct product *p, size_t i, const size_t rows, const size_t vectors)
{
    vector sums[TILE_ROWS][TILE_VECTORS] = {0};
    const float *a = p->a.at + i * p->a.row, *b = p->b.at;
    const size_t a_row = p->a.row, a_column = p->a.column, b_row = p->b.row, n = p->n;
    for (size_t k = p->k; k--; a += a_column, b += b_row) {
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++)
#pragma GCC unroll 8
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] += a[r * a_row] * load(b + v * LANES);
    }
    const float *bias = p->bias, *addend = p->addend;
    float *c = p->c;
    const size_t stride = p->stride;
    const bool relu = p->relu;
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++) {
        size_t lanes = v + 1 < vectors ? LANES : n - v * LANES;
        vector base = bias ? load_some(bias + v * LANES, lanes) : (vector){0};
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++) {
            size_t at = (i + r) * stride + v * LANES;
            vector sum = sums[r][v] + base;
            if (addend)
                sum += load_some(addend + at, lanes);
            store_some(c + at, relu ? larger(sum, (vector){0}) : sum, lanes);
        }
    }
}

INLINE void tiles(const struct product *p, const size_t vectors)
{
    size_t i = 0;
    for (; i + TILE_ROWS <= p->m; i += TILE_ROWS)
        tile(p, i, TILE_ROWS, vectors);
    if (i + 4 <= p->m) {
        tile(p, i, 4, vectors);
        i += 4;
    }
    if (i + 2 <= p->m) {
        tile(p, i, 2, vectors);
        i += 2;
    }
    if (i < p->m)
        tile(p, i, 1, vectors);
}

static void multiply_panel(const struct product *p)
{
    size_t vectors = (p->n + LANES - 1) / LANES;
    if (vectors == 1)
        tiles(p, 1);
    else if (vectors == TILE_VECTORS)
        tiles(p, TILE_VECTORS);
    else if (vectors == 2)
        tiles(p, 2);
    else
        tiles(p, TILE_VECTORS - 1);
}

/* Copies b's panel into consecutive rows, padded with zeros to whole vectors. */
static struct view pack_panel(float *packed, struct view b, size_t k, size_t n)
{
    size_t width = (n + LANES - 1) / LANES * LANES;
    for (size_t row = 0; row < k; row++)
        for (size_t j = 0; j < n; j += LANES)
            store(packed + row * width + j, b.column == 1 ? load_some(b.at + row * b.row + j, n - j) : (vector){0});
    for (size_t j = 0; b.column != 1 && j < n; j++)
        for (size_t row = 0; row < k; row++)
            packed[row * width + j] = b.at[row + j * b.column];
    return by_rows(packed, width);
}

static void multiply_rows(const struct product *whole)
{
    _Alignas(vector) float packed[DEPTH * PANEL];
    for (size_t k = 0; k < whole->k; k += DEPTH)
        for (size_t j = 0; j < whole->n; j += PANEL) {
            struct product p = *whole;
            p.n = MIN(PANEL, whole->n - j);
            p.k = MIN(DEPTH, whole->k - k);
            p.a.at += k * p.a.column;
            p.b.at += k * p.b.row + j * p.b.column;
            p.c += j;
            p.bias = p.bias && !k ? p.bias + j : NULL;
            p.addend = k ? p.c : p.addend ? p.addend + j : NULL;
            p.relu &= k + p.k == whole->k;
            /* Rows far apart compete for the same cache sets, which matters once they are read many times. */
            bool scattered = p.b.row > 2 * (size_t)PANEL && p.m > 4 * (size_t)TILE_ROWS;
            if (p.b.column != 1 || p.n % LANES || scattered)
                p.b = pack_panel(packed, p.b, p.k, p.n);
            multiply_panel(&p);
        }
}

static void multiply_any(const struct product *p)
{
    /* One row against a transposed matrix, as when decoding from cached keys: packing would cost more than it saves. */
    if (p->m == 1 && p->a.column == 1 && p->b.row == 1 && !p->bias && !p->addend && !p->relu)
        for (size_t j = 0; j < p->n; j++)
            p->c[j] = dot(p->a.at, p->b.at + j * p->b.column, p->k);
    else
        multiply_rows(p);
}

static void normalize(float *out, float *stats, const float *in, const float *weights, size_t rows, size_t width)
{
    for (; rows--; in += width, out += width, stats += 2) {
        vector sum = {0}, squares = {0};
        for (size_t j = 0; j < width; j += LANES)
            sum += load_some(in + j, width - j);
        float mean = stats[0] = sum_lanes(sum) / (float)width;
        for (size_t j = 0; j < width; j += LANES) {
            vector centred = pick(first_lanes(width - j), load_some(in + j, width - j) - mean, (vector){0});
            squares += centred * centred;
        }
        float scale = stats[1] = 1 / sqrtf(sum_lanes(squares) / (float)width + 1e-5F);
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            out[j] = (in[j] - mean) * scale * weights[j] + weights[width + j];
    }
}

static void normalize_back(float *d_in, float *d_weights, const float *d_out, const float *stats, const float *in,
                           const float *weights, size_t rows, size_t width)
{
    for (; rows--; in += width, d_in += width, d_out += width, stats += 2) {
        float mean = stats[0], scale = stats[1];
        float level = dot(d_out, weights, width) / (float)width;
        vector slopes = {0};
        for (size_t j = 0; j < width; j += LANES) {
            size_t n = width - j;
            slopes += load_some(d_out + j, n) * load_some(weights + j, n) * (load_some(in + j, n) - mean);
        }
        float slope = sum_lanes(slopes) * scale / (float)width;
#pragma omp simd
        for (size_t j = 0; j < width; j++) {
            float normal = (in[j] - mean) * scale;
            d_weights[j] += d_out[j] * normal;
            d_weights[width + j] += d_out[j];
            d_in[j] += (d_out[j] * weights[j] - level - normal * slope) * scale;
        }
    }
}

static void softmax(float *row, size_t count, size_t stride, size_t width, size_t visible, size_t growth, float scale)
{
    for (; count--; row += stride, visible += growth) {
        vector tops = (vector){0} + row[0], sums = {0};
        for (size_t j = 0; j < visible; j += LANES)
            tops = larger(tops, pick(first_lanes(visible - j), load_some(row + j, width - j), tops));
        float top = row[0];
#pragma omp simd reduction(max : top)
        for (size_t j = 0; j < LANES; j++)
            top = tops[j] > top ? tops[j] : top;
        size_t j = 0;
        for (; j < visible; j += LANES) {
            mask seen = first_lanes(visible - j);
            vector below = pick(seen, load_some(row + j, width - j) - top, (vector){0});
            vector e = pick(seen, exponential(below * scale), (vector){0});
            store_some(row + j, e, width - j);
            sums += e;
        }
        for (; j < width; j += LANES)
            store_some(row + j, (vector){0}, width - j);
        float share = 1 / sum_lanes(sums);
        for (j = 0; j < visible; j += LANES)
            store_some(row + j, load_some(row + j, width - j) * share, width - j);
    }
}

static void softmax_back(float *d, const float *probabilities, size_t count, size_t stride, size_t width, float scale)
{
    for (; count--; d += stride, probabilities += stride) {
        float expected = dot(d, probabilities, width);
        for (size_t j = 0; j < width; j += LANES) {
            size_t n = width - j;
            store_some(d + j, (load_some(d + j, n) - expected) * load_some(probabilities + j, n) * scale, n);
        }
    }
}

static void relu_back(float *d, const float *out, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_some(d + i, pick(load_some(out + i, count - i) > 0, load_some(d + i, count - i), (vector){0}), count - i);
}

static void add_rows(float *sums, const float *values, size_t rows, size_t width)
{
    for (; rows--; values += width)
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            sums[j] += values[j];
}

static void adamw(float *weights, float *gradients, float *first, float *second, size_t count, const struct adamw *step)
{
    const struct adamw s = *step;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        /* The tiny terms keep the moments of an unused weight out of the subnormal range, which is very slow. */
        float gradient = gradients[i] * s.scale;
        first[i] = ADAM_BETA1 * first[i] + (1 - ADAM_BETA1) * gradient + 1e-30F;
        second[i] = ADAM_BETA2 * second[i] + (1 - ADAM_BETA2) * gradient * gradient + 1e-30F;
        float move = first[i] * s.first_debias / (sqrtf(second[i] * s.second_debias) + 1e-8F);
        weights[i] -= s.rate * (move + s.decay * weights[i]);
        gradients[i] = 0;
    }
}

#define QUOTE(name) #name
#define NAME(name) QUOTE(name)
const struct kernels KERNELS = {NAME(KERNELS), multiply_any, normalize, normalize_back, softmax, softmax_back,
                                relu_back,     add_rows,     dot,       adamw};
