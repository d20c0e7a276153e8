#include "store/private.h"

enum { JOIN_AT_BLOCKS = 256 };

static const char *const steps[] = {
#include "sql/store-1.sql.inc"
};
const struct schema store_schema = {"store.db", 0x73726b53, false, steps, COUNT(steps)};

static struct store *open_as(const char *directory, enum db_mode mode, struct error *err)
{
    AUTO(store) struct store *store = NEW(struct store, 1);
    struct db *db = store->db = db_open(directory, &store_schema, mode, err);
    if (!db)
        return NULL;
    store->directory = copy_string(directory);
    /* A node's own name comes before any alias that is spelled the same. */
    for (sqlite3_stmt *row = db_query(db, "SELECT host, node FROM aliases ORDER BY host != node, node", NULL);
         db_row(db, row);)
        nodes_alias(&store->nodes, db_text(row, 0), db_text(row, 1));
    for (sqlite3_stmt *row = db_query(db, "SELECT name FROM hosts ORDER BY name", NULL); db_row(db, row);)
        nodes_add(&store->nodes, db_blob(row, 0));
    store->spellings_stored = store->nodes.spellings.list.len;
    return db_check(db, err) ? TAKE(store) : NULL;
}

struct store *store_open(const char *directory, struct error *err)
{
    return open_as(directory, DB_EXISTING, err);
}

struct store *store_create(const char *directory, struct error *err)
{
    return open_as(directory, DB_CREATE, err);
}

void store_close(struct store *store)
{
    auto_db(&store->db);
    nodes_clear(&store->nodes);
    block_writer_clear(&store->writer);
    free(store->directory);
    free(store);
}

struct nodes *store_nodes(struct store *store)
{
    return &store->nodes;
}

bool store_backup(struct store *store, const char *directory, struct error *err)
{
    return db_backup(store->db, directory, err);
}

void store_begin(struct store *store)
{
    db_begin(store->db);
}

bool store_commit(struct store *store, struct error *err)
{
    const struct names *spellings = &store->nodes.spellings;
    for (size_t i = store->spellings_stored; i < spellings->list.len; i++)
        db_run(store->db, "INSERT OR IGNORE INTO hosts VALUES (?)", WITH(TEXT(spellings->list.at[i].at)));
    if (!db_commit(store->db, err))
        return false;
    store->spellings_stored = spellings->list.len;
    return true;
}

void store_put_block(struct store *store, struct block block, enum stage stage)
{
    if (stage == STAGE_SMALL && !block.small)
        stage = STAGE_WHOLE;
    db_run(store->db, "INSERT INTO blocks (first, last, lines, stage, data) VALUES (?, ?, ?, ?, ?)",
           WITH(INTEGER(block.first), INTEGER(block.last), INTEGER(block.lines), INTEGER(stage), BLOB(block.data)));
}

void store_put_sorted(struct store *store, const line_list *lines, enum stage stage)
{
    EACH (line, *lines) {
        block_add(&store->writer, line);
        if (block_is_full(&store->writer) || line == &LAST(*lines))
            store_put_block(store, block_finish(&store->writer, BLOCK_COMPACT), stage);
    }
}

void store_take_block(struct store *store, int64_t id, struct batch *batch)
{
    for (sqlite3_stmt *row = db_query(store->db, "SELECT data FROM blocks WHERE id = ?", WITH(INTEGER(id)));
         db_row(store->db, row);) {
        struct block_reader reader;
        for (block_open(&reader, db_blob(row, 0)); block_next(&reader);)
            batch_add(batch, &reader.line);
        if (reader.damaged)
            db_fail(store->db, DAMAGED_BLOCK);
        block_close(&reader);
    }
    db_run(store->db, "DELETE FROM blocks WHERE id = ?", WITH(INTEGER(id)));
}

/* A followed log arrives a few lines at a time, which would not compress. */
static void join_small_blocks(struct store *store)
{
    if (db_run(store->db, "SELECT count(*) FROM blocks WHERE stage = 0", NULL) < JOIN_AT_BLOCKS)
        return;
    AUTO(batch) struct batch batch = {0};
    for (int64_t id; (id = db_run(store->db, "SELECT id FROM blocks WHERE stage = 0 LIMIT 1", NULL));)
        store_take_block(store, id, &batch);
    lines_sort_by_time(&batch.lines);
    store_put_sorted(store, &batch.lines, STAGE_WHOLE);
}

void store_put_lines(struct store *store, line_list *lines)
{
    lines_sort_by_time(lines);
    EACH (line, *lines)
        line->node = nodes_add(&store->nodes, line->host);
    store_put_sorted(store, lines, STAGE_SMALL);
    if (lines->len)
        join_small_blocks(store);
}

/* Returns whether the host goes by another name in this process. */
static bool put_alias(struct store *store, const char *host, const char *name)
{
    db_run(store->db, "INSERT INTO aliases VALUES (?1, ?2) ON CONFLICT (host) DO UPDATE SET node = ?2 WHERE node != ?2",
           WITH(TEXT(host), TEXT(name)));
    nodes_alias(&store->nodes, host, name);
    return strcasecmp(store->nodes.names.at[nodes_find(&store->nodes, span_of(host))], name) != 0;
}

bool store_put_cluster(struct store *store, const struct cluster *cluster)
{
    /* A host that is a node's name is that node. One that several nodes share is none of them. */
    AUTO(nodes) struct nodes claimed = {0};
    AUTO(free) id_list claims = {0};
    bool changed = false;
    EACH (node, cluster->nodes) {
        changed |= put_alias(store, node->name, node->name);
        nodes_alias(&claimed, node->name, node->name);
    }
    EACH (node, cluster->nodes) {
        uint32_t host = nodes_add(&claimed, span_of(node->host));
        EXTEND(claims, claimed.names.len);
        if (host != NONE && host >= cluster->nodes.len)
            claims.at[host]++;
    }
    EACH (node, cluster->nodes) {
        uint32_t host = nodes_find(&claimed, span_of(node->host));
        if (host != NONE && claims.at[host] == 1)
            changed |= put_alias(store, claimed.names.at[host], node->name);
    }
    return changed;
}

static struct extent read_extent(struct store *store, const char *sql, const struct value *values)
{
    struct extent extent = {0};
    for (sqlite3_stmt *row = db_query(store->db, sql, values); db_row(store->db, row);)
        extent = (struct extent){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                 (size_t)sqlite3_column_int64(row, 2)};
    return extent;
}

bool store_extent(struct store *store, usec until, struct extent *extent, struct error *err)
{
    usec thinned = db_run(store->db, "SELECT max(last) FROM blocks WHERE stage = 2", NULL);
    *extent = read_extent(store,
                          "SELECT max(min(first), ?1 + 1), min(max(last), ?2 - 1), sum(lines) FROM blocks"
                          " WHERE last > ?1 AND first < ?2",
                          WITH(INTEGER(thinned), INTEGER(until)));
    return db_check(store->db, err);
}

bool store_history_extents(struct store *store, struct extent *jobs, struct extent *outages, struct error *err)
{
    *jobs = read_extent(store, "SELECT min(start), max(max(start, end)), count(*) FROM jobs", NULL);
    *outages = read_extent(store, "SELECT min(start), max(start), count(*) FROM outages", NULL);
    return db_check(store->db, err);
}
