/* Keeps the store within an age and a size. Routine lines go first; then the lines around failures; jobs go last. */
#pragma once

#include "store/store.h"

struct retention {
    usec before;   /* routine lines older than this go, whatever the size */
    int64_t bytes; /* the most that the store may hold */
    bool (*is_precious)(void *context, const struct line *line);
    void *context;
};

bool retention_is_due(struct store *store, const struct retention *retention);
/* Frees about a block's worth in one transaction, and sets `more` if it should be called again. */
bool retention_step(struct store *store, const struct retention *retention, bool *more, struct error *err);
