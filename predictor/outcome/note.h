/* srisk's words in Slurm's comments, among other people's. */
#pragma once

#include "base/records.h"
#include "common/json.h"

/* Why a job did not complete. These values are stored. */
enum cause { CAUSE_NONE, CAUSE_UNKNOWN, CAUSE_JOB, CAUSE_NODE, CAUSE_FLEET, CAUSES };
extern const char *const cause_names[CAUSES]; /* NULL for none */

/* Adds state, cause, cause_node and fault. */
void verdict_add_json(const struct verdict *verdict, enum job_state state, json_t *object);

/* Such as srisk:run=1768377600,p=0.12,did=checkpoint+requeue,cause=node,node=n1,fault=soft-lockup, for the caller to
 * free. `did` may be "". */
char *note_text(const struct verdict *verdict, const char *did);

/* The comment with our note in place of any earlier one, for the caller to free; NULL if that changes nothing. A
 * comment that is a JSON object gets the key "srisk", an array an item, and a string another word. */
char *note_merge(const void *note, const char *comment);
