/* The commands that work on the state directory itself, and what they share. */
#pragma once

#include "cli/sheet.h"
#include "ingest/logfile.h"
#include "risk/train.h"

command_function command_import, command_parse, command_train, command_rollback, command_evaluate, command_replay,
    command_forecast, command_backup, command_report, command_show_stored, needs_client;
bool train_with(struct invocation *call, gradient_function *gradient, struct error *err);

/* The store and rules, opened. Empty when zeroed. */
struct site {
    struct store *store;
    struct rules *rules;
};
bool site_open(struct site *site, const struct config *config, struct error *err);
void site_close(struct site *site);
DEFINE_AUTO_VALUE(site, struct site, site_close)

enum subject { SUBJECT_NODES, SUBJECT_JOBS, SUBJECT_ANY };
/* From the first argument, if there is one. */
bool subject_of(struct invocation *call, enum subject *subject, struct error *err);

/* From --preset, --seed and --until. A preset changes the invocation's configuration. */
bool training_of(struct invocation *call, const struct site *site, struct training *training, struct error *err);

/* From --pattern, --node and --year, and the logs that the arguments name. */
struct logs {
    struct reading reading;
    struct names paths;
};
bool logs_of(struct invocation *call, struct logs *logs, struct error *err);
void logs_clear(struct logs *logs);
DEFINE_AUTO_VALUE(logs, struct logs, logs_clear)

/* The counts of a tally, and its examples with the file that each came from, added to an object. */
void tally_add_json(json_t *totals, const struct tally *tally, const char *file);
void tally_print(FILE *out, const json_t *totals, const char *what);
