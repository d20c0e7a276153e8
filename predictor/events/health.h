/* Which nodes have failed, from marks and Slurm's outages as they become known. These failures are the labels.
 *
 * A lockup and the DOWN that follows are one failure. Maintenance and planned reboots are none. Many nodes failing
 * together are an incident, and no node's fault. Empty when zeroed. */
#pragma once

#include "events/rules.h"

struct failure {
    usec time;
    uint32_t node;
    const char *kind; /* a rule's name, or "failure" if only Slurm saw it; lasts as long as the rules and records */
    bool incident;    /* may turn true in the minutes after */
    bool silent;      /* only Slurm saw it, which takes it some minutes */
};
typedef ARRAY(struct failure) failure_list;

/* A time when srisk held a node drained, so that what it would have done under load is unknown. */
struct hold {
    usec start, end;
    uint32_t node;
};

struct node_health {
    usec failing_until, planned_until;
    usec trouble;          /* the last sign of its last failure */
    usec fresh;            /* its last boot or repair */
    usec outage;           /* the start of its open outage, or 0 */
    bool down;             /* that outage is a fault */
    uint32_t last_failure; /* one more than its place in `failures`, or 0 */
    uint32_t failures;     /* of its own, in all history */
    double offences;       /* as of `offended`; see health_offences */
    usec offended;
};

struct health {
    ARRAY(struct node_health) nodes;
    failure_list failures; /* in order of time */
    ARRAY(struct hold) holds;
};

/* What a step did to the node. */
enum turn { TURN_NONE, TURN_FAILED, TURN_FRESH };

enum turn health_mark(struct health *health, uint32_t node, const struct mark *mark);
enum turn health_outage_start(struct health *health, uint32_t node, const struct outage *outage,
                              enum reason_class class);
enum turn health_outage_end(struct health *health, uint32_t node, const struct outage *outage);
/* A job ended as NODE_FAIL. Its nodes share the blame, unless one of them is known to have failed. */
void health_job_lost(struct health *health, const id_list *nodes, usec now);

const struct node_health *health_of(const struct health *health, uint32_t node);       /* never NULL */
const struct failure *health_last_failure(const struct health *health, uint32_t node); /* or NULL */
bool health_is_failing(const struct health *health, uint32_t node, usec now);
bool health_is_planned(const struct health *health, uint32_t node, usec now);
/* The repeat-offender score: 1 for each failure, less for a drain or a lost job, each fading over two months. */
double health_offences(const struct health *health, uint32_t node, usec now);

void health_clear(struct health *health);
