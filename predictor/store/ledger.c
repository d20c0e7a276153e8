#include "store/ledger.h"

#include "store/db.h"

#include <math.h>

static const char *const steps[] = {
#include "sql/actions-1.sql.inc"
};
static const struct schema schema = {LEDGER_FILE, 0x73726b41, true, steps, COUNT(steps)};

struct ledger {
    struct db *db;
};

struct ledger *ledger_open(const char *directory, struct error *err)
{
    AUTO(ledger) struct ledger *ledger = NEW(struct ledger, 1);
    ledger->db = db_open(directory, &schema, DB_CREATE, err);
    return ledger->db ? TAKE(ledger) : NULL;
}

void ledger_close(struct ledger *ledger)
{
    auto_db(&ledger->db);
    free(ledger);
}

bool ledger_backup(struct ledger *ledger, const char *directory, struct error *err)
{
    return db_backup(ledger->db, directory, err);
}

void ledger_begin(struct ledger *ledger)
{
    db_begin(ledger->db);
}

bool ledger_commit(struct ledger *ledger, struct error *err)
{
    return db_commit(ledger->db, err);
}

void ledger_put(struct ledger *ledger, struct action *action)
{
    action->id = db_insert(ledger->db, "REPLACE INTO actions VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?)",
                           WITH(INTEGER(action->id), INTEGER(action->time), TEXT(action_kind_names[action->kind]),
                                TEXT(action_status_names[action->status]), TEXT(action->node), TEXT(action->job.text),
                                TEXT(action->source), INTEGER(lround(action->risk * 1e6)), TEXT(action->text)));
}

void ledger_doubt_intents(struct ledger *ledger)
{
    db_run(ledger->db, "UPDATE actions SET status = ? WHERE status = ?",
           WITH(TEXT(action_status_names[ACTION_UNCERTAIN]), TEXT(action_status_names[ACTION_INTENDED])));
}

void ledger_remember(struct ledger *ledger, const char *kind, const char *name, const json_t *value)
{
    AUTO(free) char *text = value ? json_dumps(value, JSON_STYLE) : NULL;
    if (text)
        db_run(ledger->db, "REPLACE INTO memory VALUES (?, ?, ?)", WITH(TEXT(kind), TEXT(name), TEXT(text)));
    else
        db_run(ledger->db, "DELETE FROM memory WHERE kind = ? AND name = ?", WITH(TEXT(kind), TEXT(name)));
}

bool ledger_recall(struct ledger *ledger,
                   void (*take)(void *context, const char *kind, const char *name, const json_t *value), void *context,
                   struct error *err)
{
    for (sqlite3_stmt *row = db_query(ledger->db, "SELECT * FROM memory", NULL); db_row(ledger->db, row);) {
        AUTO(json) json_t *value = json_loads(db_text(row, 2), 0, NULL);
        if (json_is_object(value))
            take(context, db_text(row, 0), db_text(row, 1), value);
        else
            db_fail(ledger->db, "a record is damaged; restore the file from a backup");
    }
    return db_check(ledger->db, err);
}

static unsigned number_of_name(const char *name, const char *const *names, unsigned count)
{
    while (--count && strcmp(name, names[count]) != 0)
        continue;
    return count;
}

json_t *ledger_actions(struct ledger *ledger, const struct ledger_filter *filter, struct error *err)
{
#define LATEST(condition) \
    "SELECT * FROM (SELECT * FROM actions WHERE " condition \
    " AND time BETWEEN ?2 AND ?4 ORDER BY id DESC LIMIT ?3) ORDER BY id"
    const char *sql = filter->node ? LATEST("node = ?1") : filter->job ? LATEST("job = ?1") : LATEST("?1 = ''");
    const char *name = filter->node ? filter->node : filter->job ? filter->job : "";
    AUTO(json) json_t *list = json_array();
    for (sqlite3_stmt *row = db_query(ledger->db, sql,
                                      WITH(TEXT(name), INTEGER(filter->since), INTEGER(filter->most),
                                           INTEGER(filter->until ? filter->until : FOREVER)));
         db_row(ledger->db, row);) {
        struct action action = {.time = sqlite3_column_int64(row, 1),
                                .kind = number_of_name(db_text(row, 2), action_kind_names, ACTION_KINDS),
                                .status = number_of_name(db_text(row, 3), action_status_names, ACTION_STATUSES),
                                .source = db_text(row, 6),
                                .risk = (float)sqlite3_column_int64(row, 7) / 1e6F};
        SET_TEXT(action.node, "%s", db_text(row, 4));
        SET_TEXT(action.job.text, "%s", db_text(row, 5));
        SET_TEXT(action.text, "%s", db_text(row, 8));
        json_array_append_new(list, action_json(&action));
    }
    return db_check(ledger->db, err) ? TAKE(list) : NULL;
}
