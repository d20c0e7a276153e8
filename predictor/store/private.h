/* What the files of the store share. */
#pragma once

#include "store/block.h"
#include "store/db.h"
#include "store/store.h"

struct store {
    struct db *db;
    char *directory;
    struct nodes nodes;
    size_t spellings_stored;
    struct block_writer writer;
};

extern const struct schema store_schema;

enum stage { STAGE_SMALL, STAGE_WHOLE, STAGE_THINNED };
void store_put_block(struct store *store, struct block block, enum stage stage);
/* Stores lines that are in order of time. STAGE_SMALL applies only to a block that turns out small. */
void store_put_sorted(struct store *store, const line_list *lines, enum stage stage);
/* Adds a stored block's lines to the batch, and deletes the block. */
void store_take_block(struct store *store, int64_t id, struct batch *batch);

#define DAMAGED_BLOCK "a block of log lines is damaged; restore the file from a backup"
