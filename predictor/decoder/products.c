/* The matrix products of kernels.h. Compiled once for each vector width, like kernels.c. */
#include "decoder/products.h"

#include <math.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

/* A tile of TILE_ROWS by TILE_VECTORS sums, and one row of b, fit the registers. */
#if defined __AVX512F__ || defined __aarch64__
enum { TILE_VECTORS = 4 };
#else
enum { TILE_VECTORS = 2 };
#endif
enum { TILE_ROWS = 6, PANEL = LANES * TILE_VECTORS, DEPTH = 256, NARROW_ROWS = 4 };

/* Completes and stores some lanes of c. */
INLINE void finish(const struct product *p, size_t row, size_t column, size_t lanes, vector sum)
{
    size_t at = row * p->stride + column;
    if (p->addend)
        sum += load_some(p->addend + at, lanes);
    store_some(p->c + at, p->relu ? larger(sum, (vector){0}) : sum, lanes);
}

INLINE vector bias_at(const struct product *p, size_t column, size_t lanes)
{
    return p->bias ? load_some(p->bias + column, lanes) : (vector){0};
}

/* Rows [i, i + rows) of a product that is at most `vectors` wide, and whose b is readable to that width. */
INLINE void tile(const struct product *p, size_t i, const size_t rows, const size_t vectors)
{
    vector sums[TILE_ROWS][TILE_VECTORS];
    const float *a = p->a.at + i * p->a.row, *b = p->b.at;
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++) {
        vector bias = bias_at(p, v * LANES, v + 1 < vectors ? LANES : p->n - v * LANES);
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++)
            sums[r][v] = bias;
    }
    for (size_t k = p->k; k--; a += p->a.column, b += p->b.row) {
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++)
#pragma GCC unroll 8
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] += a[r * p->a.row] * load(b + v * LANES);
    }
#pragma GCC unroll 8
    for (size_t r = 0; r < rows; r++)
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++)
            finish(p, i + r, v * LANES, v + 1 < vectors ? LANES : p->n - v * LANES, sums[r][v]);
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

/* The usual panel is whole, and gets code in which that is a constant. */
static void multiply_panel(const struct product *panel)
{
    struct product p = *panel;
    size_t vectors = (p.n + LANES - 1) / LANES;
    if (p.n == PANEL) {
        p.n = PANEL;
        tiles(&p, TILE_VECTORS);
    } else if (vectors == 1) {
        tiles(&p, 1);
    } else if (vectors == 2) {
        tiles(&p, 2);
    } else {
        vectors == TILE_VECTORS ? tiles(&p, TILE_VECTORS) : tiles(&p, TILE_VECTORS - 1);
    }
}

static void pack_transposed(float *packed, size_t width, struct view b, size_t k, size_t n)
{
    size_t whole_k = k / 4 * 4, whole_n = n / 4 * 4;
    for (size_t j = 0; j < whole_n; j += 4)
        for (size_t row = 0; row < whole_k; row += 4) {
            const float *from = b.at + row + j * b.column;
            quad block[] = {load_quad(from), load_quad(from + b.column), load_quad(from + 2 * b.column),
                            load_quad(from + 3 * b.column)};
            transpose(block);
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                memcpy(packed + (row + i) * width + j, &block[i], sizeof block[i]);
        }
    for (size_t j = whole_k < k ? 0 : whole_n; j < width; j++)
        for (size_t row = j < whole_n ? whole_k : 0; row < k; row++)
            packed[row * width + j] = j < n ? b.at[row + j * b.column] : 0;
}

/* Copies b's panel into consecutive rows, padded with zeros to whole vectors. */
static struct view pack_panel(float *packed, struct view b, size_t k, size_t n)
{
    size_t width = (n + LANES - 1) / LANES * LANES;
    if (b.column != 1)
        pack_transposed(packed, width, b, k, n);
    for (size_t row = 0; b.column == 1 && row < k; row++)
        EACH_VECTOR(j, lanes, n, store(packed + row * width + j, load_some(b.at + row * b.row + j, lanes)));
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

/* One row against a transposed matrix, as when decoding from cached keys: packing would cost more than it saves. */
static void multiply_row(const float *a, struct view b, float *c, size_t n, size_t k)
{
    size_t j = 0;
    for (; j + 4 <= n; j += 4) {
        quad sums[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            sums[i] = fold(products(a, b.at + (j + i) * b.column, k));
        transpose(sums);
        sums[0] = (sums[0] + sums[2]) + (sums[1] + sums[3]);
        memcpy(c + j, sums, sizeof *sums);
    }
    for (; j < n; j++)
        c[j] = sum_lanes(products(a, b.at + j * b.column, k));
}

void OWN(multiply)(const struct product *p)
{
    if (p->m == 1 && p->a.column == 1 && p->b.row == 1 && !p->bias && !p->addend && !p->relu)
        multiply_row(p->a.at, p->b, p->c, p->n, p->k);
    else
        multiply_rows(p);
}

enum { WHOLES = 8 };
typedef int32_t wholes __attribute__((vector_size(WHOLES * sizeof(int32_t))));

/* Adds to each sum the products of its two weights with the two values. Vector extensions cannot say this. */
INLINE void add_pairs(wholes *sums, const int8_t *weights, const int16_t *values)
{
#ifdef __AVX2__
    int32_t pair;
    memcpy(&pair, values, sizeof pair);
    *sums += (wholes)_mm256_madd_epi16(_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)weights)),
                                       _mm256_set1_epi32(pair));
#else
#pragma omp simd
    for (size_t i = 0; i < WHOLES; i++)
        (*sums)[i] += weights[2 * i] * values[0] + weights[2 * i + 1] * values[1];
#endif
}

/* Turns a row into 16-bit steps, as fine as lets no sum overflow, and returns the size of one. */
INLINE float narrow_row(int16_t *steps, const float *row, size_t k)
{
    vector tops = (vector){0} + 1e-20F;
    EACH_VECTOR(j, lanes, k, tops = larger(tops, (vector)((mask)load_some(row + j, lanes) & INT32_MAX)));
    size_t most = MIN(INT16_MAX, INT32_MAX / (INT8_MAX * k)) - 1;
    float top = largest_lane(tops), scale = (float)most / top;
#pragma omp simd
    for (size_t j = 0; j < k; j++)
        steps[j] = (int16_t)(row[j] * scale);
    steps[k] = 0;
    return top / (float)most;
}

INLINE void narrow_tile(const struct product *p, size_t i, const size_t rows, const struct narrow_panel *panel,
                        size_t j, const size_t n, const int16_t *steps, const float *sizes)
{
    wholes sums[NARROW_ROWS][NARROW_COLUMNS / WHOLES] = {0};
    for (size_t k = 0; k < p->k; k += 2) {
        const int8_t *weights = panel->pairs[k / 2][0];
        __builtin_prefetch(weights + 2048);
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++)
#pragma GCC unroll 8
            for (size_t v = 0; v < NARROW_COLUMNS / WHOLES; v++)
                add_pairs(&sums[r][v], weights + 2 * v * WHOLES, steps + r * (p->k + 1) + k);
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < NARROW_COLUMNS; v += LANES)
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++) {
            mask sum;
            memcpy(&sum, (const char *)sums[r] + v * sizeof(int32_t), sizeof sum);
            if (v < n)
                finish(p, i + r, j + v, n - v,
                       __builtin_convertvector(sum, vector) * (load(panel->steps + v) * sizes[r]) +
                           bias_at(p, j + v, n - v));
        }
}

INLINE void narrow_rows(const struct product *p, size_t i, const size_t rows, const char *matrix, int16_t *steps)
{
    float sizes[NARROW_ROWS];
    size_t j = 0;
    for (size_t r = 0; r < rows; r++)
        sizes[r] = narrow_row(steps + r * (p->k + 1), p->a.at + (i + r) * p->a.row, p->k);
    for (; j + NARROW_COLUMNS <= p->n; j += NARROW_COLUMNS, matrix += narrow_bytes(p->k, 1))
        narrow_tile(p, i, rows, (const void *)matrix, j, NARROW_COLUMNS, steps, sizes);
    if (j < p->n)
        narrow_tile(p, i, rows, (const void *)matrix, j, p->n - j, steps, sizes);
}

void OWN(multiply_narrow)(const struct product *product, const void *matrix)
{
    const struct product p = *product;
    int16_t steps[NARROW_ROWS * (p.k + 1)];
    size_t i = 0;
    for (; i + NARROW_ROWS <= p.m; i += NARROW_ROWS)
        narrow_rows(&p, i, NARROW_ROWS, matrix, steps);
    for (; i < p.m; i++)
        narrow_rows(&p, i, 1, matrix, steps);
}
