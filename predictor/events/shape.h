/* A line's shape: its tag and message with whatever looks variable masked. It depends on that line alone. */
#pragma once

#include "common/text.h"

enum { MAX_WORDS = 64, MAX_FIELDS = 24, MAX_SHAPE_BYTES = 1024 };

/* Stands for a field in a shape's text. */
#define MASK '\1'

struct shape {
    uint64_t hash;
    size_t len, fields;
    struct span field[MAX_FIELDS];   /* the masked text, in the line */
    uint16_t mask_at[MAX_FIELDS];    /* where in `text`; the fields of a list share one mask */
    char text[MAX_SHAPE_BYTES + 32]; /* words, each followed by one space; the first is the tag and a colon */
};

void shape_of(struct span tag, struct span message, struct shape *shape);

/* Reads a field such as 42, +38.0, 22s or CPU#3 as a quantity. */
bool field_number(struct span field, float *number);
