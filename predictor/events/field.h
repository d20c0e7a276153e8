/* What one field of one shape holds, over many lines: a code, a measurement, or neither. Empty when zeroed. */
#pragma once

#include "events/vocabulary.h"

enum { MAX_CODES = 32, MAX_CODE_BYTES = 23 };

struct field_value {
    uint64_t lines;
    char text[MAX_CODE_BYTES + 1];
};

struct field {
    uint64_t lines, numbers;
    ARRAY(struct field_value) values; /* each distinct one, until there are too many */
    bool varied;                      /* there were too many */
    float_list sample;                /* of the numbers, drawn evenly */
    float highest;
    uint32_t records; /* how often `highest` rose */
};

/* `room` counts down the floats that the samples of all fields may still take. */
void field_add(struct field *field, struct span text, size_t *room);
void field_clear(struct field *field);

/* `before` is the shape's text up to the field's mask, whose last words may name it. */
bool field_is_code(const struct field *field, struct span before);
/* Fills in the range and deciles, and returns how far the values are from evenly spread; negative if the field is no
 * measurement. */
double field_measure(struct field *field, struct span before, struct measure *measure);

/* Whether some of these counts are clearly more likely than others. */
bool counts_are_skewed(const uint64_t *counts, size_t len);
