#include "ingest/tally.h"

#include <stdio.h>

void specimens_add(struct specimens *specimens, size_t number, const char *why, struct span text)
{
    if (specimens->count++ >= TALLY_EXAMPLES)
        return;
    struct specimen *example = &specimens->first[specimens->count - 1];
    *example = (struct specimen){.number = number, .why = why};
    snprintf(example->text, sizeof example->text, "%.*s", SHOWN(text));
}
