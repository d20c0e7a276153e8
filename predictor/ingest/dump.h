/* Tables as Slurm's commands print them with -P or -p, and as spreadsheets save them again: any columns, order, letter
 * case or delimiter, with titles, quotes, and fields that span lines. Also jobcomp/filetxt's Key=Value lines. */
#pragma once

#include "ingest/input.h"
#include "ingest/tally.h"

enum { MAX_DUMP_COLUMNS = 32 };

struct dump_column {
    const char *names; /* separated by spaces; the first is the usual one, and each is preferred to those after it */
    bool needed;
    bool free_text; /* may hold the delimiter, since Slurm does not quote it */
};

enum row_result { ROW_READ, ROW_SKIPPED, ROW_UNREADABLE };

struct dump_kind {
    const struct dump_column *columns;
    size_t count;
    const char *command; /* that prints such a dump */
    /* Gets a trimmed field for each column, "" if absent. Sets *why to a constant unless the row is read. */
    enum row_result (*take)(void *context, const char *const *fields, const char **why);
};

bool dump_read(const struct dump_kind *kind, struct input *input, void *context, struct tally *tally,
               struct error *err);
