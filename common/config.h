/* srisk.conf: Slurm-style Key=Value words, in any letter case. config_keys.c declares each key once, with its
 * default and its bounds; srisk.conf(5) explains them. */
#pragma once

#include "common/json.h"

/* In order of how much srisk may do. MODE_UNSET defers to a more general setting. */
enum mode { MODE_UNSET, MODE_OBSERVE, MODE_ANNOTATE, MODE_ENFORCE };
extern const char *const mode_names[];

/* What may act: Mode, and the three keys that override it. */
enum actor { ACTOR_ANY, ACTOR_RULE, ACTOR_MODEL, ACTOR_JOB, ACTORS };

enum trust { TRUST_NO, TRUST_YES, TRUST_ORIGIN };
enum annotate { ANNOTATE_NOTABLE, ANNOTATE_ALL };
enum warning { WARNING_NONE, WARNING_NOTIFY, WARNING_CHECKPOINT };

/* A Log= or Journal= line. */
struct config_source {
    char *log, *journal, *pattern, *node;
    unsigned trust; /* enum trust */
};

/* A PartitionName= or NodeName= line. */
struct config_scope {
    char *partition, *nodes;
    unsigned mode[ACTORS]; /* enum mode */
};

/* Text values are NULL when unset. */
struct config {
    char *path; /* NULL when there is no file */
    char *state_dir, *server, *metrics, *munge_socket, *slurm_user, *admin_group;
    ARRAY(struct config_source) sources;
    char *rule_file;
    usec fold_window, stale_after, poll_interval;
    unsigned retention_days, max_store_mb, max_memory_mb;

    unsigned layers, heads, width, feed_forward, context, steps, batch, threads;
    double learning_rate, min_precision;

    unsigned mode[ACTORS]; /* enum mode */
    ARRAY(struct config_scope) scopes;
    double max_drain_percent, max_out_percent, requeue_risk, job_warning_risk;
    unsigned max_drains_per_hour, max_rounds, max_restarts;
    unsigned reboot, node_comments, annotate, job_warning;
    char *notify_program, *checkpoint_program, *health_program;
};

/* Reads `path`; if that is NULL, $SRISK_CONF; if that is unset, the installed file, which need not exist.
 * A `state_dir` that is not NULL overrides StateDir. */
struct config *config_load(const char *path, const char *state_dir, struct error *err);
/* `name` is for messages. */
struct config *config_parse(struct span text, const char *name, struct error *err);
void config_free(struct config *config);
DEFINE_AUTO(config, struct config *, config_free)

/* Every key with its value in force. Sources and scopes are arrays of objects. */
json_t *config_json(const struct config *config);
