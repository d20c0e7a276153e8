/* An import's lines, sorted into a temporary file until every input has been read. So bad input leaves the store as it
 * was, files may come in any order, and memory does not follow their length. */
#pragma once

#include "store/store.h"

struct staging *staging_new(void);
void staging_free(struct staging *staging);
DEFINE_AUTO(staging, struct staging *, staging_free)

/* `file` numbers the inputs from 0. */
void staging_add(struct staging *staging, uint32_t file, const struct line *line);

struct staging_hooks {
    void (*added)(void *context, const struct line *line); /* gets each line that is new to the store */
    void (*commit)(void *context);                         /* may write within the transaction of the lines so far */
    void *context;
};

/* Stores the lines that the store does not have, in short transactions. */
bool staging_commit(struct staging *staging, struct store *store, const struct staging_hooks *hooks, struct error *err);
