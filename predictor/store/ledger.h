/* actions.db: the audit trail, and what the policy must remember. It is small, and each commit is synced, so that an
 * intent is on disk before anything is done about it. Writes go between ledger_begin and ledger_commit. */
#pragma once

#include "base/action.h"

#define LEDGER_FILE "actions.db"

struct ledger *ledger_open(const char *directory, struct error *err); /* creates it if need be */
void ledger_close(struct ledger *ledger);
DEFINE_AUTO(ledger, struct ledger *, ledger_close)
bool ledger_backup(struct ledger *ledger, const char *directory, struct error *err);

void ledger_begin(struct ledger *ledger);
bool ledger_commit(struct ledger *ledger, struct error *err);

/* Adds the action and sets its id; or if it has one, updates its status and text. */
void ledger_put(struct ledger *ledger, struct action *action);
/* After a crash: what was only intended may or may not have happened. */
void ledger_doubt_intents(struct ledger *ledger);
/* A value of NULL forgets. */
void ledger_remember(struct ledger *ledger, const char *kind, const char *name, const json_t *value);

bool ledger_recall(struct ledger *ledger,
                   void (*take)(void *context, const char *kind, const char *name, const json_t *value), void *context,
                   struct error *err);

/* The latest actions, oldest first, as action_json gives them. A `node` or `job` that is not NULL selects. */
struct ledger_filter {
    const char *node, *job;
    usec since;
    size_t most;
    usec until; /* 0 for no end */
};
json_t *ledger_actions(struct ledger *ledger, const struct ledger_filter *filter, struct error *err);
