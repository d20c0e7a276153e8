/* Prints JSON objects for people: many as a table like sinfo's, or one as Key=Value lines like scontrol's. */
#pragma once

#include "cli/command.h"

/* How a value reads. */
enum cell { CELL_PLAIN, CELL_TIME, CELL_DURATION, CELL_RISK, CELL_DECIMAL };

struct column {
    const char *key;
    enum cell cell;
    bool extra; /* in a table, shown only if --format asks */
};

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})

/* Obeys --json, --format, --sort, --noheader and --parsable2. `columns` ends with one that has no key. */
bool sheet_print(struct invocation *call, const struct column *columns, json_t *rows, struct error *err);

/* The keys that sheet_print would look at for a table. */
json_t *sheet_keys(const struct invocation *call, const struct column *columns);

/* A table with none of those options, as a table within a report. */
void sheet_print_plain(const struct column *columns, const json_t *rows, const char *indent);

/* Leaves out the keys that the object does not have. */
void record_print(const struct column *columns, const json_t *object);

/* A value as it would read in a table, for the caller to free. */
char *cell_text(const json_t *value, enum cell cell);
