/* slurmdbd. Each call connects afresh, and may block. controller_start must have succeeded. */
#pragma once

#include "slurm/controller.h"

/* Passes on every run of a job, and every node event, from a stretch of time. */
bool accounting_read(const char *cluster, usec since, usec until, const struct history_sink *sink, struct error *err);

/* Rewrites the AdminComment of a job's last run, if that is the one that began at `start`. `edit` returns the new text
 * for the caller to free, or NULL to leave it. Sets *ready to false if slurmdbd does not know yet that the run has
 * ended. */
struct comment_edit {
    char *(*edit)(const void *context, const char *old);
    const void *context;
};
bool accounting_comment(const char *cluster, uint32_t number, usec start, struct comment_edit edit, bool *ready,
                        struct error *err);
