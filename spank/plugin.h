/* spank_srisk.so reports node and job context to sriskd, and warns a job that starts on a node at risk.
 *
 * It must never fail or hold up a job: on a node every callback succeeds, and sriskd gets PATIENCE to answer. */
#pragma once

#include "common/client.h"

#include <slurm/spank.h>

/* A job makes at most three calls in a row: prolog, step and epilog. */
#define PATIENCE (50 * MILLISECOND)

/* The words after the plugin's path in plugstack.conf. */
struct arguments {
    int count;
    char **words;
};

/* options.c */
void options_register(spank_t spank);
void options_add(spank_t spank, json_t *report); /* the job's own, as given */

/* report.c */
json_t *report_new(const char *event, const char *node); /* with the node's context */
void report_add_job(spank_t spank, json_t *report, uint32_t restarts);
/* Takes ownership of the report. Returns the reply if one is wanted and comes in time, else NULL. */
json_t *report_send(json_t *report, struct arguments arguments, bool wants_reply);
const char *report_config_path(struct arguments arguments); /* or NULL */

/* One file for each context. */
void slurmd_started(struct arguments arguments);
void job_script_ran(spank_t spank, struct arguments arguments, const char *event);
void step_starting(spank_t spank, struct arguments arguments);
void step_warn(spank_t spank, struct arguments arguments);
