/* Vectors of the widest kind that this compilation may use, for kernels.c and products.c. */
#pragma once

#include "common/memory.h"

#include <string.h>

#if defined __AVX512F__
enum { LANES = 16 };
#elif defined __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

/* Gives each compilation's functions names of their own. */
#define JOIN(a, b) a##_##b
#define JOINED(a, b) JOIN(a, b)
#define OWN(name) JOINED(KERNELS, name)

typedef float quad __attribute__((vector_size(4 * sizeof(float))));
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
#pragma omp simd
    for (size_t i = 0; i < LANES; i++)
        a[i] = a[i] > b[i] ? a[i] : b[i];
    return a;
}

INLINE mask first_lanes(size_t count)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    mask lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes < (int32_t)MIN(count, LANES);
}

INLINE quad load_quad(const float *at)
{
    quad q;
    memcpy(&q, at, sizeof q);
    return q;
}

/* Adds a vector's quads together. */
INLINE quad fold(vector v)
{
    quad sum = {v[0], v[1], v[2], v[3]};
    for (size_t i = 4; i < LANES; i += 4)
        sum += (quad){v[i], v[i + 1], v[i + 2], v[i + 3]};
    return sum;
}

INLINE float sum_lanes(vector v)
{
    quad q = fold(v);
    q += (quad){q[2], q[3], q[0], q[1]};
    return q[0] + q[1];
}

INLINE float largest_lane(vector v)
{
#pragma GCC unroll 4
    for (size_t step = LANES / 2; step; step /= 2) {
        float other[LANES];
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++)
            other[i] = v[i ^ step];
        v = larger(v, load(other));
    }
    return v[0];
}

INLINE void transpose(quad q[4])
{
    quad a = {q[0][0], q[1][0], q[0][1], q[1][1]}, b = {q[0][2], q[1][2], q[0][3], q[1][3]};
    quad c = {q[2][0], q[3][0], q[2][1], q[3][1]}, d = {q[2][2], q[3][2], q[2][3], q[3][3]};
    q[0] = (quad){a[0], a[1], c[0], c[1]};
    q[1] = (quad){a[2], a[3], c[2], c[3]};
    q[2] = (quad){b[0], b[1], d[0], d[1]};
    q[3] = (quad){b[2], b[3], d[2], d[3]};
}

/* Runs the statement with `at` at the start of each vector of `count` floats, and `lanes` as how many of it there are.
 * The whole ones get a loop of their own, where that is a constant. */
#define EACH_VECTOR(at, lanes, count, ...) \
    do { \
        size_t at = 0; \
        for (const size_t lanes = LANES; at + (lanes) <= (count); (at) += LANES) { \
            __VA_ARGS__; \
        } \
        if ((at) < (count)) { \
            const size_t lanes = (count) % LANES; \
            __VA_ARGS__; \
        } \
    } while (0)

INLINE vector products(const float *a, const float *b, size_t count)
{
    vector sum = {0};
    EACH_VECTOR(i, lanes, count, sum += load_some(a + i, lanes) * load_some(b + i, lanes));
    return sum;
}
