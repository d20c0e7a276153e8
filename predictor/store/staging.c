#include "store/staging.h"

#include "common/file.h"
#include "store/cursor.h"
#include "store/private.h"

/* Above every stored source, so that a stored copy of a line wins a tie. */
#define FIRST_STAGED_SOURCE (1U << 31)
enum { RUN_BYTES = 32 << 20, RUN_LINES = 400000 };

struct staging {
    /* Lines that come in order go straight into blocks. The others wait here to be sorted. */
    struct batch unsorted;
    struct block_writer in_order, sorted;
    usec in_order_until, first, last;
    FILE *file;
    int64_t written;
    struct error failure;
    ARRAY(struct loose_block) blocks;
};

struct staging *staging_new(void)
{
    struct staging *staging = NEW(struct staging, 1);
    staging->first = FOREVER;
    AUTO(free) char *path = NULL;
    staging->file = file_temporary(&path, &staging->failure);
    unlink(path);
    return staging;
}

void staging_free(struct staging *staging)
{
    batch_clear(&staging->unsorted);
    block_writer_clear(&staging->in_order);
    block_writer_clear(&staging->sorted);
    auto_file(&staging->file);
    free(staging->blocks.at);
    free(staging);
}

static void spill_block(struct staging *staging, struct block_writer *writer)
{
    if (!writer->lines)
        return;
    struct block block = block_finish(writer, BLOCK_FAST);
    if (staging->failure.text[0])
        return;
    if (fwrite(block.data.at, block.data.len, 1, staging->file) != 1 || fflush(staging->file))
        error_set(&staging->failure, "cannot write a temporary file: %m; set TMPDIR to somewhere with room");
    PUSH(staging->blocks, (struct loose_block){block.first, fileno(staging->file), staging->written, block.data.len});
    staging->written += (int64_t)block.data.len;
}

static void spill_unsorted(struct staging *staging)
{
    lines_sort_by_time(&staging->unsorted.lines);
    EACH (line, staging->unsorted.lines) {
        block_add(&staging->sorted, line);
        if (block_is_full(&staging->sorted))
            spill_block(staging, &staging->sorted);
    }
    spill_block(staging, &staging->sorted);
    batch_clear(&staging->unsorted);
}

void staging_add(struct staging *staging, uint32_t file, const struct line *line)
{
    struct line staged = *line;
    staged.source = FIRST_STAGED_SOURCE + file;
    staging->first = MIN(staging->first, line->time);
    staging->last = MAX(staging->last, line->time);
    if (line->time >= staging->in_order_until) {
        staging->in_order_until = line->time;
        block_add(&staging->in_order, &staged);
        if (block_is_full(&staging->in_order))
            spill_block(staging, &staging->in_order);
        return;
    }
    batch_add(&staging->unsorted, &staged);
    if (staging->unsorted.bytes >= RUN_BYTES || staging->unsorted.lines.len >= RUN_LINES)
        spill_unsorted(staging);
}

/* The write lock is held only to insert a finished block, so that sriskd gets its turns. */
static bool commit_block(struct store *store, const struct staging_hooks *hooks, struct error *err)
{
    struct block block = block_finish(&store->writer, BLOCK_COMPACT);
    store_begin(store);
    store_put_block(store, block, STAGE_WHOLE);
    hooks->commit(hooks->context);
    return store_commit(store, err);
}

bool staging_commit(struct staging *staging, struct store *store, const struct staging_hooks *hooks, struct error *err)
{
    spill_unsorted(staging);
    spill_block(staging, &staging->in_order);
    if (staging->failure.text[0])
        return FAIL(err, "%s", staging->failure.text);
    AUTO(cursor) struct cursor *cursor = cursor_open(store, staging->first, staging->last + 1, err);
    if (!cursor)
        return false;
    EACH (block, staging->blocks)
        cursor_merge(cursor, block);
    uint32_t source = 0;
    for (const struct line *line; (line = cursor_next(cursor));) {
        if (line->source < FIRST_STAGED_SOURCE)
            continue;
        if (!source && !(source = (uint32_t)db_insert(store->db, "INSERT INTO sources DEFAULT VALUES", NULL)))
            return db_check(store->db, err);
        struct line stored = *line;
        stored.source = source;
        block_add(&store->writer, &stored);
        hooks->added(hooks->context, &stored);
        if (block_is_full(&store->writer) && !commit_block(store, hooks, err))
            return false;
    }
    return cursor_check(cursor, err) && (!store->writer.lines || commit_block(store, hooks, err));
}
