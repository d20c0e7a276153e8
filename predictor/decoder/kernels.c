/* Compiled once for each vector width, with KERNELS naming the result. */
#include "decoder/products.h"

#include <math.h>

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
    return sum_lanes(products(a, b, count));
}

/* The lanes of v that lie among the first `lanes`; `others` elsewhere. */
INLINE vector only(vector v, size_t lanes, vector others)
{
    return lanes >= LANES ? v : pick(first_lanes(lanes), v, others);
}

/* Each pass goes over all the rows, so that one row's sums need not be waited for. */
static void normalize(float *out, float *stats, const float *in, const float *weights, size_t rows, size_t width)
{
    const float share = 1 / (float)width;
    for (size_t i = 0; i < rows; i++) {
        vector sum = {0};
        EACH_VECTOR(j, lanes, width, sum += load_some(in + i * width + j, lanes));
        stats[2 * i] = sum_lanes(sum) * share;
    }
    for (size_t i = 0; i < rows; i++) {
        vector squares = {0}, centred;
        EACH_VECTOR(j, lanes, width,
                    centred = only(load_some(in + i * width + j, lanes) - stats[2 * i], lanes, (vector){0});
                    squares += centred * centred);
        stats[2 * i + 1] = 1 / sqrtf(sum_lanes(squares) * share + 1e-5F);
    }
    for (; rows--; in += width, out += width, stats += 2) {
        const float mean = stats[0], scale = stats[1];
        EACH_VECTOR(j, lanes, width,
                    store_some(out + j,
                               (load_some(in + j, lanes) - mean) * scale * load_some(weights + j, lanes) +
                                   load_some(weights + width + j, lanes),
                               lanes));
    }
}

static void normalize_back(float *d_in, float *d_weights, const float *d_out, const float *stats, const float *in,
                           const float *weights, size_t rows, size_t width)
{
    const float share = 1 / (float)width;
    for (; rows--; in += width, d_in += width, d_out += width, stats += 2) {
        float mean = stats[0], scale = stats[1];
        vector levels = {0}, slopes = {0}, d;
        EACH_VECTOR(j, lanes, width, d = load_some(d_out + j, lanes) * load_some(weights + j, lanes); levels += d;
                    slopes += d * (load_some(in + j, lanes) - mean));
        float level = sum_lanes(levels) * share, slope = sum_lanes(slopes) * (scale * share);
#pragma omp simd
        for (size_t j = 0; j < width; j++) {
            float normal = (in[j] - mean) * scale;
            d_weights[j] += d_out[j] * normal;
            d_weights[width + j] += d_out[j];
            d_in[j] += (d_out[j] * weights[j] - level - normal * slope) * scale;
        }
    }
}

/* `readable` values can be loaded, of which the first `count` matter. */
INLINE float largest(const float *values, size_t count, size_t readable)
{
    vector tops = (vector){0} + values[0];
    EACH_VECTOR(j, lanes, count,
                tops = larger(tops, only(load_some(values + j, MAX(lanes, readable - j)), lanes, tops)));
    return largest_lane(tops);
}

static size_t place_of_largest(const float *values, size_t count)
{
    float top = largest(values, count, count);
    size_t place = 0;
    while (place + LANES < count && largest_lane(load(values + place)) < top)
        place += LANES;
    while (place + 1 < count && values[place] < top)
        place++;
    return place;
}

/* As in normalize, each pass goes over several rows. */
static void softmax(const struct softmax *task)
{
    enum { AT_ONCE = 8 };
    const struct softmax s = *task;
    for (size_t first = 0; first < s.count; first += AT_ONCE) {
        size_t count = MIN(AT_ONCE, s.count - first);
        float *rows = s.rows + first * s.stride, each[AT_ONCE];
        for (size_t i = 0; i < count; i++)
            each[i] = largest(rows + i * s.stride, s.visible + (first + i) * s.growth, s.width);
        for (size_t i = 0; i < count; i++) {
            float *row = rows + i * s.stride;
            size_t visible = s.visible + (first + i) * s.growth;
            vector sums = {0}, e;
            EACH_VECTOR(j, lanes, visible,
                        e = only(load_some(row + j, MAX(lanes, s.width - j)) - each[i], lanes, (vector){0});
                        e = only(exponential(e * s.scale), lanes, (vector){0}); sums += e;
                        store_some(row + j, e, MAX(lanes, s.width - j)));
            each[i] = s.total / sum_lanes(sums);
        }
        for (size_t i = 0; i < count; i++) {
            float *row = rows + i * s.stride;
            size_t visible = s.visible + (first + i) * s.growth;
            EACH_VECTOR(j, lanes, s.width,
                        store_some(row + j, j < visible ? load_some(row + j, lanes) * each[i] : (vector){0}, lanes));
        }
    }
}

static void softmax_back(float *d, const float *probabilities, size_t count, size_t stride, size_t width, float scale)
{
    for (; count--; d += stride, probabilities += stride) {
        float expected = sum_lanes(products(d, probabilities, width));
        EACH_VECTOR(j, lanes, width,
                    store_some(d + j,
                               (load_some(d + j, lanes) - expected) * load_some(probabilities + j, lanes) * scale,
                               lanes));
    }
}

static void keep_positive(float *d, const float *out, size_t count)
{
    EACH_VECTOR(i, lanes, count,
                store_some(d + i, pick(load_some(out + i, lanes) > 0, load_some(d + i, lanes), (vector){0}), lanes));
}

static void add_rows(float *sums, const float *values, size_t rows, size_t width)
{
    for (; rows >= 4; rows -= 4, values += 4 * width)
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            sums[j] += (values[j] + values[width + j]) + (values[2 * width + j] + values[3 * width + j]);
    for (; rows--; values += width)
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            sums[j] += values[j];
}

static void add_up(float *sums, const float *const *rows, size_t count, size_t width)
{
    vector sum;
    EACH_VECTOR(j, lanes, width, sum = (vector){0};
                for (size_t i = 0; i < count; i++) sum += load_some(rows[i] + j, lanes);
                store_some(sums + j, sum, lanes));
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

const struct kernels KERNELS = {OWN(multiply),    OWN(multiply_narrow),
                                normalize,        normalize_back,
                                softmax,          softmax_back,
                                keep_positive,    add_rows,
                                add_up,           dot,
                                place_of_largest, adamw};
