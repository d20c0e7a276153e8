/* What became of the lines of an input, so that nothing is dropped in silence. Empty when zeroed. */
#pragma once

#include "common/text.h"

enum { TALLY_EXAMPLES = 3, EXAMPLE_BYTES = 120 };

struct specimen {
    size_t number;   /* of the line */
    const char *why; /* a constant */
    char text[EXAMPLE_BYTES + 1];
};

struct specimens {
    size_t count; /* of all such lines, of which the first few are kept */
    struct specimen first[TALLY_EXAMPLES];
};

struct tally {
    size_t read;
    size_t cut;                  /* read, but only up to the length limit */
    size_t restamped;            /* read, but with an impossible time replaced */
    struct specimens skipped;    /* holding no event: blank lines, banners, job steps */
    struct specimens unreadable; /* in no known form */
};

void specimens_add(struct specimens *specimens, size_t number, const char *why, struct span text);
