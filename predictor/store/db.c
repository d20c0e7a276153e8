#include "store/db.h"

#include "base/map.h"
#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { BUSY_MILLISECONDS = 20000 };

struct db {
    sqlite3 *handle;
    const struct schema *schema;
    char *path;
    struct map statement_of_sql; /* by the address of its text */
    ARRAY(sqlite3_stmt *) statements;
    bool failed;
    struct error error;
};

void db_fail(struct db *db, const char *why)
{
    if (!db->failed)
        error_set(&db->error, "%s: %s", db->path, why);
    db->failed = true;
}

static bool succeeded(struct db *db, int status)
{
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        db_fail(db, "the file is damaged; restore it from a backup, or move it away and import again");
    else if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
        db_fail(db, sqlite3_errmsg(db->handle));
    return !db->failed;
}

sqlite3_stmt *db_query(struct db *db, const char *sql, const struct value *values)
{
    uint32_t number = map_number(&db->statement_of_sql, (uintptr_t)sql);
    EXTEND(db->statements, number + 1);
    sqlite3_stmt **query = &db->statements.at[number];
    if (db->failed || (!*query && !succeeded(db, sqlite3_prepare_v2(db->handle, sql, -1, query, NULL))))
        return NULL;
    sqlite3_reset(*query);
    for (int i = 1; values && values->type != VALUE_END; i++, values++) {
        struct span bytes = values->bytes;
        if (values->type == VALUE_INTEGER)
            succeeded(db, sqlite3_bind_int64(*query, i, values->integer));
        else if (values->type == VALUE_TEXT)
            succeeded(db, sqlite3_bind_text64(*query, i, bytes.at, bytes.len, SQLITE_STATIC, SQLITE_UTF8));
        else
            succeeded(db, sqlite3_bind_blob64(*query, i, bytes.at, bytes.len, SQLITE_STATIC));
    }
    return *query;
}

bool db_row(struct db *db, sqlite3_stmt *query)
{
    int status = db->failed ? SQLITE_DONE : sqlite3_step(query);
    if (succeeded(db, status) && status == SQLITE_ROW)
        return true;
    sqlite3_reset(query);
    return false;
}

int64_t db_run(struct db *db, const char *sql, const struct value *values)
{
    int64_t result = 0;
    for (sqlite3_stmt *query = db_query(db, sql, values); db_row(db, query);)
        result = sqlite3_column_int64(query, 0);
    return result;
}

int64_t db_insert(struct db *db, const char *sql, const struct value *values)
{
    sqlite3_set_last_insert_rowid(db->handle, 0);
    db_run(db, sql, values);
    return sqlite3_last_insert_rowid(db->handle);
}

size_t db_changes(const struct db *db)
{
    return (size_t)sqlite3_changes(db->handle);
}

const char *db_text(sqlite3_stmt *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text ? text : "";
}

struct span db_blob(sqlite3_stmt *query, int column)
{
    const char *bytes = sqlite3_column_blob(query, column);
    return (struct span){bytes ? bytes : "", (size_t)sqlite3_column_bytes(query, column)};
}

bool db_check(struct db *db, struct error *err)
{
    if (!db->failed)
        return true;
    *err = db->error;
    db->failed = false;
    return false;
}

void db_begin(struct db *db)
{
    db_run(db, "BEGIN IMMEDIATE", NULL);
}

bool db_commit(struct db *db, struct error *err)
{
    db_run(db, "COMMIT", NULL);
    if (db->failed)
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    return db_check(db, err);
}

static void run_script(struct db *db, const char *script)
{
    if (!db->failed)
        succeeded(db, sqlite3_exec(db->handle, script, NULL, NULL, NULL));
}

static bool migrate(struct db *db, struct error *err)
{
    const struct schema *schema = db->schema;
    int64_t version = db_run(db, "PRAGMA user_version", NULL), id = db_run(db, "PRAGMA application_id", NULL);
    if (id != schema->application_id && db_run(db, "SELECT count(*) FROM sqlite_schema", NULL))
        return FAIL(err, "%s is not a file of srisk's", db->path);
    if (version > schema->version)
        return FAIL(err, "%s has format version %lld, and this srisk reads up to %d; upgrade srisk", db->path,
                    (long long)version, schema->version);
    run_script(db, schema->durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    run_script(db, "PRAGMA journal_size_limit = 67108864");
    if (version == 0)
        run_script(db, "PRAGMA auto_vacuum = INCREMENTAL");
    run_script(db, "PRAGMA journal_mode = WAL");
    if (version == schema->version)
        return db_check(db, err);
    db_begin(db);
    /* Another process may have migrated it while this one waited for the lock. */
    for (version = db_run(db, "PRAGMA user_version", NULL); version < schema->version; version++)
        run_script(db, schema->steps[version]);
    AUTO(free) char *stamp =
        string_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", schema->application_id, schema->version);
    run_script(db, stamp);
    return db_commit(db, err);
}

/* Users may pass through the directory to reach the socket, but may read nothing in it. */
static bool create_private(const char *directory, const char *path, struct error *err)
{
    if (mkdir(directory, 0711) != 0 && errno != EEXIST)
        return FAIL(err, "cannot create the directory %s: %m", directory);
    AUTO(close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        file_adopt(fd, path);
    return fd >= 0 || errno == EEXIST || FAIL(err, "cannot create %s: %m", path);
}

struct db *db_open(const char *directory, const struct schema *schema, enum db_mode mode, struct error *err)
{
    AUTO(db) struct db *db = NEW(struct db, 1);
    db->schema = schema;
    db->path = string_printf("%s/%s", directory, schema->file);
    if (mode == DB_CREATE && !create_private(directory, db->path, err))
        return NULL;
    if (access(db->path, R_OK | W_OK) != 0)
        return FAIL_NULL(err, "cannot open %s: %m%s", db->path,
                         errno == ENOENT ? "; load some history first with `srisk import`" : "");
    succeeded(db, sqlite3_open_v2(db->path, &db->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    return migrate(db, err) ? TAKE(db) : NULL;
}

void db_close(struct db *db)
{
    EACH (query, db->statements)
        sqlite3_finalize(*query);
    sqlite3_close(db->handle);
    free(db->statements.at);
    map_clear(&db->statement_of_sql);
    free(db->path);
    free(db);
}

bool db_backup(struct db *db, const char *directory, struct error *err)
{
    AUTO(free) char *path = string_printf("%s/%s", directory, db->schema->file);
    if (access(path, F_OK) == 0)
        return FAIL(err, "%s exists already; choose a new directory", path);
    if (!create_private(directory, path, err))
        return false;
    db_run(db, "VACUUM INTO ?", WITH(TEXT(path)));
    return db_check(db, err);
}
