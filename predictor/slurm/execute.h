/* Every write to slurmctld. Each reads its node or job again first, and leaves it alone if it is no longer as the
 * policy saw it. Each may block. */
#pragma once

#include "base/action.h"
#include "common/config.h"
#include "slurm/accounting.h"

/* Carries out an intended action, and returns how that went. `err` explains all but ACTION_DONE. Before a requeue,
 * `note` edits the job's AdminComment: once the run has ended, nothing can reach its row in sacct. */
enum action_status execute(const struct action *action, const char *checkpoint_program, struct comment_edit note,
                           struct error *err);

/* These rewrite the AdminComment of a job, and the Comment of a node. The first fails, with no message, if it has
 * ended. */
bool execute_job_comment(uint32_t number, struct comment_edit edit, struct error *err);
bool execute_node_comment(const char *node, struct comment_edit edit, struct error *err);
