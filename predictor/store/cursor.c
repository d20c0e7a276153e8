#include "store/cursor.h"

#include "store/private.h"

#include <unistd.h>

struct waiting {
    struct loose_block loose; /* only `first` is set for a stored block */
    int64_t id;               /* 0 for a loose block */
};

struct cursor {
    struct db *db;
    struct nodes *nodes;
    usec since, until;
    ARRAY(struct waiting) waiting; /* latest first, once started */
    ARRAY(struct block_reader *) heap, spent;
    line_list moment; /* the lines that share the current time */
    size_t next;
    bool started, failed;
};

struct cursor *cursor_open(struct store *store, usec since, usec until, struct error *err)
{
    AUTO(cursor) struct cursor *cursor = NEW(struct cursor, 1);
    *cursor = (struct cursor){db_open(store->directory, &store_schema, DB_EXISTING, err), &store->nodes, since, until};
    if (!cursor->db)
        return NULL;
    db_run(cursor->db, "BEGIN", NULL);
    for (sqlite3_stmt *row = db_query(cursor->db, "SELECT first, id FROM blocks WHERE last >= ? AND first < ?",
                                      WITH(INTEGER(since), INTEGER(until)));
         db_row(cursor->db, row);)
        PUSH(cursor->waiting, (struct waiting){{.first = sqlite3_column_int64(row, 0)}, sqlite3_column_int64(row, 1)});
    return db_check(cursor->db, err) ? TAKE(cursor) : NULL;
}

void cursor_merge(struct cursor *cursor, const struct loose_block *block)
{
    PUSH(cursor->waiting, (struct waiting){*block, 0});
}

static void release_spent(struct cursor *cursor)
{
    for (; cursor->spent.len; cursor->spent.len--) {
        block_close(LAST(cursor->spent));
        free(LAST(cursor->spent));
    }
}

void cursor_close(struct cursor *cursor)
{
    EACH (reader, cursor->heap)
        PUSH(cursor->spent, *reader);
    release_spent(cursor);
    auto_db(&cursor->db);
    free(cursor->waiting.at);
    free(cursor->heap.at);
    free(cursor->spent.at);
    free(cursor->moment.at);
    free(cursor);
}

/* Restores the heap, whose top has the earliest line, after the reader at `i` has changed. */
static void sift(struct cursor *cursor, size_t i)
{
    struct block_reader **heap = cursor->heap.at, *moved = heap[i];
    for (; i && moved->line.time < heap[(i - 1) / 2]->line.time; i = (i - 1) / 2)
        heap[i] = heap[(i - 1) / 2];
    for (size_t child; (child = 2 * i + 1) < cursor->heap.len; i = child) {
        child += child + 1 < cursor->heap.len && heap[child + 1]->line.time < heap[child]->line.time;
        if (moved->line.time <= heap[child]->line.time)
            break;
        heap[i] = heap[child];
    }
    heap[i] = moved;
}

/* Steps a reader to its next line in range. A spent one is kept until the current moment's lines have been used. */
static bool advance(struct cursor *cursor, struct block_reader *reader)
{
    while (block_next(reader) && reader->line.time < cursor->until)
        if (reader->line.time >= cursor->since)
            return true;
    if (reader->damaged)
        db_fail(cursor->db, DAMAGED_BLOCK);
    cursor->failed |= reader->damaged;
    PUSH(cursor->spent, reader);
    return false;
}

static void open_block(struct cursor *cursor, const struct waiting *block)
{
    struct block_reader *reader = NEW(struct block_reader, 1);
    reader->damaged = true;
    if (block->id) {
        for (sqlite3_stmt *row = db_query(cursor->db, "SELECT data FROM blocks WHERE id = ?", WITH(INTEGER(block->id)));
             db_row(cursor->db, row);)
            block_open(reader, db_blob(row, 0));
    } else {
        AUTO(free) char *data = NEW(char, block->loose.len);
        if (pread(block->loose.fd, data, block->loose.len, block->loose.offset) > 0)
            block_open(reader, (struct span){data, block->loose.len});
    }
    if (advance(cursor, reader)) {
        PUSH(cursor->heap, reader);
        sift(cursor, cursor->heap.len - 1);
    }
}

static int latest_first(const void *a, const void *b)
{
    return ORDER(((const struct waiting *)b)->loose.first, ((const struct waiting *)a)->loose.first);
}

static void gather_moment(struct cursor *cursor)
{
    if (!cursor->started)
        SORT(cursor->waiting, latest_first);
    cursor->started = true;
    cursor->moment.len = cursor->next = 0;
    release_spent(cursor);
    while (cursor->waiting.len &&
           (!cursor->heap.len || LAST(cursor->waiting).loose.first <= cursor->heap.at[0]->line.time))
        open_block(cursor, &cursor->waiting.at[--cursor->waiting.len]);
    while (cursor->heap.len && (!cursor->moment.len || cursor->heap.at[0]->line.time == cursor->moment.at[0].time)) {
        struct block_reader *top = cursor->heap.at[0];
        top->line.node = nodes_add(cursor->nodes, top->line.host);
        PUSH(cursor->moment, top->line);
        if (!advance(cursor, top))
            cursor->heap.at[0] = cursor->heap.at[--cursor->heap.len];
        if (cursor->heap.len > 1)
            sift(cursor, 0);
    }
    if (cursor->moment.len > 1)
        lines_settle(&cursor->moment);
}

const struct line *cursor_next(struct cursor *cursor)
{
    if (cursor->next == cursor->moment.len)
        gather_moment(cursor);
    return cursor->moment.len && !cursor->failed ? &cursor->moment.at[cursor->next++] : NULL;
}

bool cursor_check(struct cursor *cursor, struct error *err)
{
    return db_check(cursor->db, err);
}
