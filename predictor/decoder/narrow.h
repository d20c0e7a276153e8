/* A matrix in 8 bits a weight, for a decoder that has finished learning. It is read in a quarter of the time, and
 * multiplied in half. Its layout suits any vector width: one panel after another, each of a few columns. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NARROW_COLUMNS = 16 };

struct narrow_panel {
    float steps[NARROW_COLUMNS];       /* what 1 stands for in each column */
    int8_t pairs[][NARROW_COLUMNS][2]; /* [rows / 2], padded with zeros */
};

static inline size_t narrow_bytes(size_t rows, size_t columns)
{
    return (columns + NARROW_COLUMNS - 1) / NARROW_COLUMNS *
           (sizeof(struct narrow_panel) + (rows + 1) / 2 * 2 * NARROW_COLUMNS);
}

/* `narrow` is narrow_bytes of zeros. */
void narrow_pack(void *narrow, const float *matrix, size_t rows, size_t columns);
