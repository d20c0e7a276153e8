#include "decoder/narrow.h"

#include "common/memory.h"

#include <math.h>

void narrow_pack(void *narrow, const float *matrix, size_t rows, size_t columns)
{
    AUTO(free) float *tops = NEW(float, columns);
    for (const float *row = matrix; row < matrix + rows * columns; row += columns)
        for (size_t j = 0; j < columns; j++)
            tops[j] = MAX(tops[j], fabsf(row[j]));
    for (size_t first = 0; first < columns; first += NARROW_COLUMNS) {
        struct narrow_panel *panel = (void *)((char *)narrow + narrow_bytes(rows, first));
        size_t width = MIN(NARROW_COLUMNS, columns - first);
        for (size_t j = 0; j < width; j++)
            panel->steps[j] = MAX(tops[first + j], 1e-20F) / INT8_MAX;
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < width; j++)
                panel->pairs[i / 2][j][i % 2] = (int8_t)lrintf(matrix[i * columns + first + j] / panel->steps[j]);
    }
}
