/* The store's rows, as opposed to its blocks of lines. */
#include "store/private.h"

#include <math.h>

void records_clear(struct records *records)
{
    free(records->marks.at);
    free(records->outages.at);
    free(records->jobs.at);
    free(records->positions.at);
    free(records->verdicts.at);
    names_clear(&records->text);
    *records = (struct records){0};
}

static void keep_text(struct records *records, const char **const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *texts[i] = names_keep(&records->text, span_of(*texts[i]));
}

static void keep_job(void *context, const struct job *job)
{
    struct records *records = context;
    PUSH(records->jobs, *job);
    const char **texts[JOB_TEXTS];
    job_texts(&LAST(records->jobs), texts);
    keep_text(records, texts, COUNT(texts));
}

static void keep_outage(void *context, const struct outage *outage)
{
    struct records *records = context;
    PUSH(records->outages, *outage);
    struct outage *kept = &LAST(records->outages);
    const char **const texts[] = {&kept->node, &kept->state, &kept->reason};
    keep_text(records, texts, COUNT(texts));
}

struct history_sink records_sink(struct records *records)
{
    return (struct history_sink){keep_job, keep_outage, records};
}

static const char *text_of(struct records *records, sqlite3_stmt *row, int column)
{
    return names_keep(&records->text, span_of(db_text(row, column)));
}

static uint32_t number_of(sqlite3_stmt *row, int column)
{
    return (uint32_t)sqlite3_column_int64(row, column);
}

void store_put_mark(struct store *store, const struct mark *mark)
{
    db_run(store->db,
           "INSERT INTO marks VALUES (?, ?, ?, ?, ?5) ON CONFLICT (time, host, kind, what)"
           " DO UPDATE SET proved = max(proved, ?5)",
           WITH(INTEGER(mark->time), TEXT(mark->host), INTEGER(mark->kind), TEXT(mark->what), INTEGER(mark->proved)));
}

void store_clear_rule_marks(struct store *store, usec since, usec until)
{
    db_run(store->db, "DELETE FROM marks WHERE time >= ? AND time < ? AND kind <= ?",
           WITH(INTEGER(since), INTEGER(until), INTEGER(MARK_SHUTDOWN)));
}

bool store_put_outage(struct store *store, const struct outage *outage)
{
    nodes_add(&store->nodes, span_of(outage->node));
    db_run(store->db,
           "INSERT INTO outages VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (start, node)"
           " DO UPDATE SET end = ?3, state = ?4, reason = ?5 WHERE ?3 > end",
           WITH(INTEGER(outage->start), TEXT(outage->node), INTEGER(outage->end), TEXT(outage->state),
                TEXT(outage->reason)));
    return db_changes(store->db);
}

bool store_put_job(struct store *store, const struct job *job)
{
    db_run(store->db,
           "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)"
           " ON CONFLICT (start, id) DO UPDATE SET end = ?11, state = ?16, nodes = iif(?9 = '', nodes, ?9)"
           " WHERE ?11 > 0 AND (end != ?11 OR state != ?16 OR (nodes = '' AND ?9 != ''))",
           WITH(INTEGER(job->start), TEXT(job->id), INTEGER(job->number), TEXT(job->name), TEXT(job->user),
                TEXT(job->account), TEXT(job->partition), TEXT(job->qos), TEXT(job->nodes), INTEGER(job->submit),
                INTEGER(job->end), INTEGER(job->limit), INTEGER(job->node_count), INTEGER(job->cpus),
                INTEGER(job->memory_mb), INTEGER(job->state)));
    return db_changes(store->db);
}

static bool read_jobs(struct store *store, sqlite3_stmt *row, struct records *records, struct error *err)
{
    while (db_row(store->db, row))
        PUSH(records->jobs, (struct job){.start = sqlite3_column_int64(row, 0),
                                         .id = text_of(records, row, 1),
                                         .number = number_of(row, 2),
                                         .name = text_of(records, row, 3),
                                         .user = text_of(records, row, 4),
                                         .account = text_of(records, row, 5),
                                         .partition = text_of(records, row, 6),
                                         .qos = text_of(records, row, 7),
                                         .nodes = text_of(records, row, 8),
                                         .submit = sqlite3_column_int64(row, 9),
                                         .end = sqlite3_column_int64(row, 10),
                                         .limit = sqlite3_column_int64(row, 11),
                                         .node_count = number_of(row, 12),
                                         .cpus = number_of(row, 13),
                                         .memory_mb = number_of(row, 14),
                                         .state = number_of(row, 15) % JOB_STATES});
    return db_check(store->db, err);
}

bool store_read_jobs(struct store *store, usec since, usec until, struct records *records, struct error *err)
{
    return read_jobs(store,
                     db_query(store->db, "SELECT * FROM jobs WHERE start < ? AND (end = 0 OR end >= ?) ORDER BY 1, 2",
                              WITH(INTEGER(until), INTEGER(since))),
                     records, err);
}

bool store_read_next_jobs(struct store *store, usec since, usec until, struct records *records, struct error *err)
{
    return read_jobs(
        store,
        db_query(store->db,
                 "SELECT * FROM jobs WHERE start >= ?1 AND start < min(?2, coalesce((SELECT start + 1 FROM "
                 "jobs WHERE start >= ?1 ORDER BY start LIMIT 1 OFFSET 2000), ?2)) ORDER BY 1, 2",
                 WITH(INTEGER(since), INTEGER(until))),
        records, err);
}

void store_put_verdict(struct store *store, const struct verdict *verdict, bool due)
{
    db_run(store->db,
           "INSERT INTO verdicts VALUES (?1, ?2, nullif(?3, -1), ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id, start)"
           " DO UPDATE SET cause = ?4, node = ?5, fault = ?6, due = ?8"
           " WHERE ?6 != '' AND (cause != ?4 OR node != ?5 OR fault != ?6)",
           WITH(TEXT(verdict->id), INTEGER(verdict->start),
                INTEGER(isnan(verdict->problem) ? -1 : lround(verdict->problem * 1e6)), INTEGER(verdict->cause),
                TEXT(verdict->node), TEXT(verdict->fault), TEXT(verdict->first_node), INTEGER(due)));
}

void store_set_verdict_due(struct store *store, const struct verdict *verdict, usec due)
{
    db_run(
        store->db, "UPDATE verdicts SET due = ? WHERE id = ? AND start = ? AND cause = ? AND fault = ?",
        WITH(INTEGER(due), TEXT(verdict->id), INTEGER(verdict->start), INTEGER(verdict->cause), TEXT(verdict->fault)));
}

static void read_verdicts(struct store *store, sqlite3_stmt *row, struct records *records)
{
    while (db_row(store->db, row))
        PUSH(records->verdicts,
             (struct verdict){.id = text_of(records, row, 0),
                              .start = sqlite3_column_int64(row, 1),
                              .problem =
                                  sqlite3_column_type(row, 2) == SQLITE_NULL ? NAN : (float)number_of(row, 2) / 1e6F,
                              .cause = number_of(row, 3),
                              .node = text_of(records, row, 4),
                              .fault = text_of(records, row, 5),
                              .first_node = text_of(records, row, 6)});
}

bool store_read_due_verdict(struct store *store, usec now, struct records *records, bool *waiting, struct error *err)
{
    struct db *db = store->db;
    *waiting = db_run(db, "SELECT 1 FROM verdicts WHERE due > 0 LIMIT 1", NULL);
    read_verdicts(store,
                  db_query(db,
                           "SELECT * FROM verdicts v WHERE due > 0 AND due <= ?"
                           " AND EXISTS (SELECT 1 FROM jobs WHERE start = v.start AND id = v.id) ORDER BY due LIMIT 1",
                           WITH(INTEGER(now))),
                  records);
    const struct verdict *verdict = records->verdicts.at;
    if (!verdict)
        return db_check(db, err);
    return read_jobs(
        store,
        db_query(db, "SELECT * FROM jobs WHERE start = ? AND id = ?", WITH(INTEGER(verdict->start), TEXT(verdict->id))),
        records, err);
}

bool store_read_job(struct store *store, const char *id, struct records *records, struct error *err)
{
/* '`' follows '_' in ASCII, and ',' follows '+'. */
#define OF_JOB \
    " WHERE id = ?1 OR (id > ?1 || '_' AND id < ?1 || '`') OR (id > ?1 || '+' AND id < ?1 || ',') ORDER BY +start, id"
    read_verdicts(store, db_query(store->db, "SELECT * FROM verdicts" OF_JOB, WITH(TEXT(id))), records);
    return read_jobs(store, db_query(store->db, "SELECT * FROM jobs" OF_JOB, WITH(TEXT(id))), records, err);
}

static void read_outages(struct store *store, sqlite3_stmt *row, struct records *records)
{
    while (db_row(store->db, row))
        PUSH(records->outages, (struct outage){.start = sqlite3_column_int64(row, 0),
                                               .node = text_of(records, row, 1),
                                               .end = sqlite3_column_int64(row, 2),
                                               .state = text_of(records, row, 3),
                                               .reason = text_of(records, row, 4)});
}

bool store_read_open_outages(struct store *store, struct records *records, struct error *err)
{
    read_outages(store, db_query(store->db, "SELECT * FROM outages WHERE end = 0 ORDER BY 1, 2", NULL), records);
    return db_check(store->db, err);
}

bool store_read_health(struct store *store, usec until, struct records *records, struct error *err)
{
    _Static_assert(JOB_STATE_NODE_FAIL == 3, "as the index jobs_lost has it");
    struct db *db = store->db;
    const struct value *before = WITH(INTEGER(until));
    for (sqlite3_stmt *row = db_query(db, "SELECT * FROM marks WHERE time < ? ORDER BY 1, 2, 3", before);
         db_row(db, row);)
        PUSH(records->marks, (struct mark){.time = sqlite3_column_int64(row, 0),
                                           .host = text_of(records, row, 1),
                                           .kind = number_of(row, 2) % MARK_KINDS,
                                           .what = text_of(records, row, 3),
                                           .proved = number_of(row, 4)});
    read_outages(store, db_query(db, "SELECT * FROM outages WHERE start < ? ORDER BY 1, 2", before), records);
    return read_jobs(store, db_query(db, "SELECT * FROM jobs WHERE state = 3 AND end < ? ORDER BY end, id", before),
                     records, err);
}

void store_put_position(struct store *store, struct position *position)
{
    position->source =
        (uint32_t)db_insert(store->db, "REPLACE INTO sources VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)",
                            WITH(INTEGER(position->source), TEXT(position->log), INTEGER(position->head),
                                 INTEGER(position->tail), INTEGER(position->offset), INTEGER(position->last_time),
                                 INTEGER(position->saved), TEXT(position->cursor)));
}

bool store_read_positions(struct store *store, const char *log, usec stale, struct records *records, struct error *err)
{
    struct db *db = store->db;
    for (sqlite3_stmt *row = db_query(db, "SELECT * FROM sources WHERE log = ? AND saved >= ? ORDER BY id",
                                      WITH(TEXT(log), INTEGER(stale)));
         db_row(db, row);)
        PUSH(records->positions, (struct position){.source = number_of(row, 0),
                                                   .log = text_of(records, row, 1),
                                                   .head = (uint64_t)sqlite3_column_int64(row, 2),
                                                   .tail = (uint64_t)sqlite3_column_int64(row, 3),
                                                   .offset = sqlite3_column_int64(row, 4),
                                                   .last_time = sqlite3_column_int64(row, 5),
                                                   .saved = sqlite3_column_int64(row, 6),
                                                   .cursor = text_of(records, row, 7)});
    return db_check(db, err);
}

bool store_put_node_report(struct store *store, const char *node, usec time, const char *boot_id, const char *kernel)
{
    bool rebooted =
        db_run(store->db, "SELECT boot_id != ? FROM node_reports WHERE node = ?", WITH(TEXT(boot_id), TEXT(node)));
    db_run(store->db, "REPLACE INTO node_reports VALUES (?, ?, ?, ?)",
           WITH(TEXT(node), INTEGER(time), TEXT(boot_id), TEXT(kernel)));
    return rebooted;
}

void store_put_job_report(struct store *store, const struct job_report *report)
{
    db_run(
        store->db,
        "INSERT INTO job_reports VALUES (?1, ?2, ?3, ?4, ?5, ?6, nullif(?7, -1))"
        " ON CONFLICT (number, restarts, node) DO UPDATE SET"
        " start = iif(start > 0, start, ?5), end = max(end, ?6), exit_status = coalesce(nullif(?7, -1), exit_status)",
        WITH(INTEGER(report->number), INTEGER(report->restarts), TEXT(report->node), INTEGER(report->uid),
             INTEGER(report->start), INTEGER(report->end), INTEGER(report->exit_status)));
}

bool store_read_reports(struct store *store, const char *node, json_t *object, struct error *err)
{
    struct db *db = store->db;
    const struct value *named = WITH(TEXT(node));
    for (sqlite3_stmt *row = db_query(db, "SELECT boot_id, kernel FROM node_reports WHERE node = ?", named);
         db_row(db, row);) {
        json_object_set_new(object, "boot_id", json_text(db_blob(row, 0)));
        json_object_set_new(object, "kernel", json_text(db_blob(row, 1)));
    }
    json_t *jobs = json_array();
    for (sqlite3_stmt *row = db_query(db,
                                      "SELECT number, uid, start, end, coalesce(exit_status, -1) FROM job_reports"
                                      " WHERE node = ? ORDER BY start DESC LIMIT 5",
                                      named);
         db_row(db, row);) {
        int status = sqlite3_column_int(row, 4);
        json_array_append_new(
            jobs, json_pack("{s:I, s:I, s:o, s:o, s:o}", "job", sqlite3_column_int64(row, 0), "uid",
                            sqlite3_column_int64(row, 1), "start", json_time(sqlite3_column_int64(row, 2)), "end",
                            json_time(sqlite3_column_int64(row, 3)), "exit_code",
                            status < 0 ? json_null() : json_sprintf("%d:%d", WEXITSTATUS(status), WTERMSIG(status))));
    }
    json_object_set_new(object, "jobs", jobs);
    return db_check(db, err);
}
