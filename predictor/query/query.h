/* The answers to `srisk show`, from sriskd's state or, with no daemon, from the store's. */
#pragma once

#include "outcome/forecaster.h"
#include "pipeline/tracker.h"
#include "policy/policy.h"
#include "store/ledger.h"

struct outlook {
    usec now;
    const struct config *config;
    struct store *store;
    struct ledger *ledger;
    const struct memory *memory;
    struct pipeline *pipeline;
    const struct cluster *cluster; /* NULL if Slurm has not been asked */
    /* Whether a node's lines have stopped coming. */
    bool (*is_unknown)(const void *context, uint32_t node);
    const void *context;
    struct tracker *tracker;             /* or NULL */
    const struct forecaster *forecaster; /* or NULL */
};

/* Only an admin sees log lines, or the paths and errors of srisk's own workings. */
struct asker {
    bool admin;
    uint32_t uid;
};

/* The request has "what" and perhaps "name", "partitions", "users", "since" and "summarize". The answer has "rows".
 * Nodes are many, so if "fields" lists some keys, "rows" has just those values, one node's after another. */
json_t *query_answer(const struct outlook *outlook, const json_t *request, struct asker asker, struct error *err);

/* nodes.c */
json_t *query_nodes(const struct outlook *outlook, const json_t *request, bool in_full, struct asker asker,
                    struct error *err);
/* One node in full, for an admin. */
json_t *query_node(const struct outlook *outlook, uint32_t node, struct error *err);
/* The known nodes of a hostlist. It is an error if there is none, or with `every_one`, if any name is unknown. */
bool query_select_nodes(const struct nodes *nodes, const char *hostlist, bool every_one, id_list *ids,
                        struct error *err);
enum node_condition { NODE_UNKNOWN, NODE_OK, NODE_AT_RISK, NODE_FAILED, NODE_PLANNED, NODE_CONDITIONS };
extern const char *const node_condition_names[NODE_CONDITIONS];
enum node_condition query_condition(const struct outlook *outlook, uint32_t node);

/* NaN unless there is a model, and the node is ok or at risk. */
struct risk query_risk(const struct outlook *outlook, uint32_t node, enum node_condition condition);

/* jobs.c */
json_t *query_jobs(const struct outlook *outlook, const json_t *request, bool in_full, struct asker asker,
                   struct error *err);

/* The part of `show status` that needs no daemon. */
json_t *query_status(const struct outlook *outlook);

/* Whether a name is in a request's comma-separated list, or the request has no such list. */
bool query_selects(const json_t *request, const char *key, const char *name);
