/* Reads the store's lines in order of time, settled as batch.h describes, from a snapshot that later writes do not
 * disturb. Memory follows the number of blocks that overlap, not the length of the log. */
#pragma once

#include "store/store.h"

/* The lines in [since, until). */
struct cursor *cursor_open(struct store *store, usec since, usec until, struct error *err);
void cursor_close(struct cursor *cursor);
DEFINE_AUTO(cursor, struct cursor *, cursor_close)

/* The next line, valid until the next call, or NULL at the end or on failure; cursor_check tells which. */
const struct line *cursor_next(struct cursor *cursor);
bool cursor_check(struct cursor *cursor, struct error *err);

/* A block in a file rather than the store. Merge these in before the first cursor_next. */
struct loose_block {
    usec first;
    int fd;
    int64_t offset;
    size_t len;
};
void cursor_merge(struct cursor *cursor, const struct loose_block *block);
