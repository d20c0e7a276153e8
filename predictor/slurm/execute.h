/* Every write to slurmctld. Each reads its node or job again first, and leaves it alone if it is no longer as the
 * policy saw it. Each may block. */
#pragma once

#include "base/action.h"
#include "common/config.h"
#include "slurm/accounting.h"

/* Carries out an intended action, and returns how that went. `err` explains all but ACTION_DONE. */
enum action_status execute(const struct action *action, const char *checkpoint_program, struct error *err);

/* Rewrites the Comment of a node. */
bool execute_node_comment(const char *node, struct comment_edit edit, struct error *err);
