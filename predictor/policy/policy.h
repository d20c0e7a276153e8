/* What to do, and when to hold back. A decision depends only on its arguments: it reads no clock, file or socket, and
 * does nothing but change the memory and list actions. The caller saves the memory and the list, and only then carries
 * out those that are intended, and reports each result to policy_settle. */
#pragma once

#include "base/cluster.h"
#include "common/config.h"
#include "policy/memory.h"
#include "risk/alarm.h"

struct evidence {
    struct alarm prediction, fault; /* whether or not they still stand */
    bool unknown;                   /* the node's lines have stopped coming */
};

/* A running job that is likely to fail for reasons of its own. */
struct job_doubt {
    uint32_t number;
    float problem;
};

typedef ARRAY(struct job_doubt) job_doubts;

struct situation {
    usec now;
    const struct config *config;
    const struct cluster *cluster; /* NULL if Slurm has not answered lately */
    usec storm;                    /* when many nodes last showed the same sign, or failed, together */
    string_list alarmed;           /* the nodes with an alarm that stands */
    job_doubts doubts;
    struct evidence (*evidence_of)(const void *context, const char *node);
    const void *context;
};

void policy_decide(const struct situation *situation, struct memory *memory, action_list *actions);
/* `action` has its final status. */
void policy_settle(struct memory *memory, const struct action *action, usec now);

/* An admin says that the node is mended: its past is forgotten, and any drain of ours is to be lifted. */
void policy_repaired(struct node_memory *node, usec now);

/* What the configuration lets an actor do on a node. `node` and `cluster` may be NULL, for the cluster as a whole. */
enum mode policy_mode(const struct config *config, const struct cluster *cluster, const struct cluster_node *node,
                      enum actor actor);
/* Whether something is under way that needs news from Slurm sooner than the next poll. */
bool policy_is_waiting(const struct memory *memory, const struct cluster *cluster);
