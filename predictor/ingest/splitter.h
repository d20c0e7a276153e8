/* Cuts bytes into lines. A line ends at a newline or at NUL, since a crash leaves runs of NUL between a half-written
 * line and the next. A byte-order mark and a carriage return are dropped; so is what a line holds past `limit`. */
#pragma once

#include "ingest/input.h"

struct splitter {
    size_t limit;
    void (*take)(void *context, struct span line);
    void *context;
    /* Kept by the splitter: */
    size_t number;  /* of the line being taken, from 1 */
    size_t pending; /* bytes fed since the last line ended */
    size_t cut;     /* lines that passed the limit */
    bool stop;      /* `take` may set this to end splitter_run */
    buffer partial;
};

void splitter_feed(struct splitter *splitter, struct span bytes);
/* Feeds all of an input. A last line needs no newline. */
bool splitter_run(struct splitter *splitter, struct input *input, struct error *err);
void splitter_clear(struct splitter *splitter);
DEFINE_AUTO_VALUE(splitter, struct splitter, splitter_clear)
