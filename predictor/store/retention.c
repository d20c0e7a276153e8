#include "store/retention.h"

#include "store/private.h"

static void thin(struct store *store, int64_t id, const struct retention *retention)
{
    AUTO(batch) struct batch batch = {0};
    store_take_block(store, id, &batch);
    EACH (line, batch.lines)
        line->node = nodes_add(&store->nodes, line->host);
    /* The last line stays, so that the thinned block still shows how far history is incomplete. */
    const struct line *last = batch.lines.len ? &LAST(batch.lines) : NULL;
    FILTER(line, batch.lines, line == last || retention->is_precious(retention->context, line));
    store_put_sorted(store, &batch.lines, STAGE_THINNED);
}

static bool deleted(struct db *db, const char *sql, const struct value *values)
{
    db_run(db, sql, values);
    return db_changes(db);
}

static bool is_full(struct db *db, const struct retention *retention)
{
    return db_run(db,
                  "SELECT (page_count - freelist_count) * page_size"
                  " FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                  NULL) > retention->bytes;
}

static int64_t oldest_whole_block(struct db *db, usec before)
{
    return db_run(db, "SELECT id FROM blocks WHERE stage = 1 AND last < ? ORDER BY last LIMIT 1",
                  WITH(INTEGER(before)));
}

bool retention_is_due(struct store *store, const struct retention *retention)
{
    return is_full(store->db, retention) || oldest_whole_block(store->db, retention->before);
}

static bool free_some(struct store *store, const struct retention *retention)
{
    struct db *db = store->db;
    bool full = is_full(db, retention);
    usec before = full ? FOREVER : retention->before;
    int64_t id = oldest_whole_block(db, before);
    if (id) {
        thin(store, id, retention);
        return true;
    }
    if (deleted(db,
                "DELETE FROM job_reports WHERE (number, restarts, node) IN"
                " (SELECT number, restarts, node FROM job_reports WHERE max(start, end) < ? LIMIT 5000)",
                WITH(INTEGER(before))))
        return true;
    return full &&
           (deleted(db, "DELETE FROM blocks WHERE id = (SELECT id FROM blocks ORDER BY last LIMIT 1)", NULL) ||
            deleted(db,
                    "DELETE FROM verdicts WHERE (id, start) IN (SELECT id, start FROM verdicts ORDER BY 2 LIMIT 5000)",
                    NULL) ||
            deleted(db, "DELETE FROM jobs WHERE (start, id) IN (SELECT start, id FROM jobs ORDER BY 1 LIMIT 1000)",
                    NULL));
}

bool retention_step(struct store *store, const struct retention *retention, bool *more, struct error *err)
{
    store_begin(store);
    *more = free_some(store, retention);
    db_run(store->db, "PRAGMA incremental_vacuum(256)", NULL);
    return store_commit(store, err);
}
