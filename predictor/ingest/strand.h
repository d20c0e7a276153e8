/* One log's content, whatever files hold it, and how far it has been parsed. */
#pragma once

#include "ingest/parser.h"

enum { TAIL_BYTES = 64, HEAD_BYTES = 4096 };

struct strand {
    struct position position;
    struct tally tally;
    struct parser *parser; /* made when there is something to parse */
    bool moved;
};

/* The hash of the first line with any text, from the first HEAD_BYTES of a file; 0 if that line is not complete. */
uint64_t strand_head(struct span start);
/* Whether a plain file holds, just before the position, the bytes that were read there. */
bool strand_continues_in(const struct strand *strand, int fd);

/* Parses the complete lines of `bytes`, which start at the position, and moves past them. `before` is the TAIL_BYTES
 * before them, or all that there are, and adjoins them in memory. Returns how many bytes were used. */
size_t strand_feed(struct strand *strand, struct span before, struct span bytes, bool final);
/* Makes the parser if need be, and tells it what time it is. `written` is when the file last was. */
void strand_prepare(struct strand *strand, const struct reading *reading, const char *path, usec written, usec now);
void strand_free(struct strand *strand);
