/* What slurmctld said at one moment, as plain records. */
#pragma once

#include "base/map.h"
#include "base/records.h"

struct cluster_node {
    const char *name, *host;
    const char *state, *reason, *comment; /* "" if none */
    usec booted, reason_time;
    id_list partitions;
    id_list jobs; /* those running on it, as indices */
    bool drained; /* or draining */
    bool down;
    bool silent;   /* not responding */
    bool inactive; /* rebooting, powered down, in a MAINT reservation or not yet there */
};

struct cluster_job {
    struct job job;
    const char *comment, *admin_comment;
    const char *first_node;
    const char *pinned; /* the nodes that it asked for by name */
    uint32_t uid, restarts;
    uint32_t leader; /* of a heterogeneous job; else its own number */
    bool batch, requeueable, pending, completing;
};

struct cluster {
    usec read_at; /* just before asking */
    ARRAY(struct cluster_node) nodes;
    ARRAY(struct cluster_job) jobs; /* those that have started, or wait to start again */
    struct names partitions;
    const char *name;
    uint32_t slurmd_uid;
    bool accounting;    /* through slurmdbd */
    bool append_output; /* JobFileAppend */
    bool private_nodes; /* PrivateData */
    struct names text;
    struct map node_of_name, job_of_number;
};

void cluster_index(struct cluster *cluster);
/* NULL if there is none. */
const struct cluster_node *cluster_node(const struct cluster *cluster, const char *name);
const struct cluster_job *cluster_job(const struct cluster *cluster, uint32_t number);

/* Whether a node is drained with exactly this reason, apart from what Slurm itself appends. */
bool node_has_reason(const struct cluster_node *node, const char *reason);

static inline bool node_is_up(const struct cluster_node *node)
{
    return !node->down && !node->silent && !node->inactive;
}

static inline bool node_in_service(const struct cluster_node *node)
{
    return node_is_up(node) && !node->drained;
}

void cluster_free(struct cluster *cluster);
DEFINE_AUTO(cluster, struct cluster *, cluster_free)
