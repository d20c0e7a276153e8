/* One SQLite connection, with cached statements, migrations and a sticky error: after the first failure statements do
 * nothing, until db_check or db_commit reports it. */
#pragma once

#include "common/error.h"
#include "common/text.h"

#include <sqlite3.h>

struct schema {
    const char *file; /* within the state directory */
    int application_id;
    bool durable; /* sync each commit, not only each checkpoint */
    /* steps[n] takes format version n to n + 1. */
    const char *const *steps;
    int version;
};

enum db_mode { DB_EXISTING, DB_CREATE };
struct db *db_open(const char *directory, const struct schema *schema, enum db_mode mode, struct error *err);
void db_close(struct db *db);
DEFINE_AUTO(db, struct db *, db_close)

/* A bound parameter. A list of them, as made by WITH, ends with VALUE_END. */
struct value {
    enum { VALUE_END, VALUE_INTEGER, VALUE_TEXT, VALUE_BLOB } type;
    int64_t integer;
    struct span bytes;
};
#define INTEGER(x) ((struct value){VALUE_INTEGER, .integer = (int64_t)(x)})
#define TEXT(x) ((struct value){VALUE_TEXT, .bytes = span_of(x)})
#define BLOB(x) ((struct value){VALUE_BLOB, .bytes = (x)})
#define WITH(...) ((const struct value[]){__VA_ARGS__, {VALUE_END}})

/* `sql` must be a constant, and `values` may be NULL. Step the result with db_row until that returns false. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const struct value *values);
bool db_row(struct db *db, sqlite3_stmt *query);
/* Runs a statement to its end, and returns the first column of its last row, or 0. */
int64_t db_run(struct db *db, const char *sql, const struct value *values);
/* Returns the id of the new row, or 0. RHEL 9 has SQLite 3.34, which lacks RETURNING. */
int64_t db_insert(struct db *db, const char *sql, const struct value *values);
size_t db_changes(const struct db *db);

/* Valid until the next row. Never NULL. */
const char *db_text(sqlite3_stmt *query, int column);
struct span db_blob(sqlite3_stmt *query, int column);

void db_fail(struct db *db, const char *why);
bool db_check(struct db *db, struct error *err);
void db_begin(struct db *db);
/* Commits, or rolls back if anything has failed. */
bool db_commit(struct db *db, struct error *err);

/* Writes a consistent copy into another directory, while others go on writing. */
bool db_backup(struct db *db, const char *directory, struct error *err);
