/* What the files of the policy share. */
#pragma once

#include "policy/policy.h"

struct deciding {
    const struct situation *situation;
    usec now;
    const struct config *config;
    const struct cluster *cluster; /* or NULL */
    struct memory *memory;
    action_list *actions;
};

/* A node that there is something to decide about. */
struct subject {
    struct node_memory *memory;
    const struct cluster_node *node; /* NULL if Slurm has not answered, or has no such node */
    struct evidence evidence;
    const struct alarm *alarm; /* the strongest that still counts, or NULL; points into `evidence` */
};

/* These return the new action, which lasts until the next is added. */
struct action *record(const struct deciding *deciding, const struct subject *subject, enum action_kind kind,
                      enum action_status status, const char *text);
/* NULL if `said` shows that the same was recorded last time. */
struct action *record_once(const struct deciding *deciding, const struct subject *subject, int64_t *said,
                           enum action_kind kind, enum action_status status, const char *text);

/* Why an alarm may cause no write to Slurm, apart from the mode; or NULL. */
const char *objection_to_alarm(const struct deciding *deciding, const struct subject *subject);
enum mode mode_for_alarm(const struct deciding *deciding, const struct subject *subject);
enum mode mode_in(const unsigned *modes, enum actor actor); /* of one line of the configuration */
bool is_paused(const struct deciding *deciding);

/* drains.c */
void decide_drain(const struct deciding *deciding, const struct subject *subject);
void decide_release(const struct deciding *deciding, const struct subject *subject);
void reconcile_drain(const struct deciding *deciding, const struct subject *subject);
void settle_node(struct node_memory *node, const struct action *action, usec now);

/* jobs.c */
/* Notes which jobs are on a node with an alarm, and returns whether the trouble seems to travel with one of them. */
bool trace_jobs(const struct deciding *deciding, const struct subject *subject);
void rescue_jobs(const struct deciding *deciding, const struct subject *subject);
void follow_up_jobs(const struct deciding *deciding);
void settle_job(struct job_memory *job, const struct action *action, usec now);

/* After Slurm refuses something, or a hook fails. */
#define RETRY_AFTER MINUTE
