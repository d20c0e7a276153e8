#include "common/config_keys.h"

const char *const mode_names[] = {"", "observe", "annotate", "enforce", NULL};
static const char *const no_yes[] = {"no", "yes", NULL};
static const char *const trusts[] = {"no", "yes", "origin", NULL};
static const char *const annotations[] = {"notable", "all", NULL};
static const char *const warnings[] = {"none", "notify", "checkpoint", NULL};

#define AT(member) .offset = offsetof(struct config, member)
const struct key config_keys[] = {
    {"StateDir", KEY_TEXT, AT(state_dir), LOCALSTATEDIR "/lib/srisk"},
    {"Server", KEY_TEXT, AT(server)},
    {"Metrics", KEY_TEXT, AT(metrics), "127.0.0.1:9830"},
    {"MungeSocket", KEY_TEXT, AT(munge_socket)},
    {"SlurmUser", KEY_TEXT, AT(slurm_user), "slurm"},
    {"AdminGroup", KEY_TEXT, AT(admin_group)},

    {"RuleFile", KEY_TEXT, AT(rule_file)},
    {"FoldWindow", KEY_SECONDS, AT(fold_window), "5", 0, 3600},
    {"StaleAfter", KEY_SECONDS, AT(stale_after), "900", 1, 604800},
    {"PollInterval", KEY_SECONDS, AT(poll_interval), "15", 0.1, 600},
    {"RetentionDays", KEY_COUNT, AT(retention_days), "730", 2, 36500},
    {"MaxStoreMB", KEY_COUNT, AT(max_store_mb), "20480", 1, 1e9},
    {"MaxMemoryMB", KEY_COUNT, AT(max_memory_mb), "1024", 1, 1e9},

    {"Layers", KEY_COUNT, AT(layers), "2", 1, 96},
    {"Heads", KEY_COUNT, AT(heads), "3", 1, 128},
    {"Width", KEY_COUNT, AT(width), "48", 2, 8192},
    {"FeedForward", KEY_COUNT, AT(feed_forward), "96", 1, 32768},
    {"Context", KEY_COUNT, AT(context), "24", 2, 8192},
    {"Steps", KEY_COUNT, AT(steps), "1200", 1, 1e9},
    {"BatchSize", KEY_COUNT, AT(batch), "64", 1, 65536},
    {"LearningRate", KEY_REAL, AT(learning_rate), "0.006", 1e-7, 1},
    {"Threads", KEY_COUNT, AT(threads), "0", 0, 1024},
    {"MinPrecision", KEY_REAL, AT(min_precision), "0.5", 0, 1},

    {"Mode", KEY_CHOICE, AT(mode[ACTOR_ANY]), "observe", .choices = mode_names},
    {"RuleMode", KEY_CHOICE, AT(mode[ACTOR_RULE]), .choices = mode_names},
    {"ModelMode", KEY_CHOICE, AT(mode[ACTOR_MODEL]), .choices = mode_names},
    {"JobMode", KEY_CHOICE, AT(mode[ACTOR_JOB]), .choices = mode_names},
    {"MaxDrainPercent", KEY_REAL, AT(max_drain_percent), "1", 0, 100},
    {"MaxDrainsPerHour", KEY_COUNT, AT(max_drains_per_hour), "5", 0, 1e6},
    {"MaxOutPercent", KEY_REAL, AT(max_out_percent), "20", 0, 100},
    {"MaxRounds", KEY_COUNT, AT(max_rounds), "3", 1, 16},
    {"RequeueRisk", KEY_REAL, AT(requeue_risk), "0.7", 0, 1},
    {"MaxRestarts", KEY_COUNT, AT(max_restarts), "3", 0, 1000},
    {"Reboot", KEY_CHOICE, AT(reboot), "no", .choices = no_yes},
    {"NotifyProgram", KEY_TEXT, AT(notify_program)},
    {"CheckpointProgram", KEY_TEXT, AT(checkpoint_program)},
    {"HealthCheckProgram", KEY_TEXT, AT(health_program)},
    {"Annotate", KEY_CHOICE, AT(annotate), "notable", .choices = annotations},
    {"NodeComments", KEY_CHOICE, AT(node_comments), "no", .choices = no_yes},
    {"JobWarning", KEY_CHOICE, AT(job_warning), "none", .choices = warnings},
    {"JobWarningRisk", KEY_REAL, AT(job_warning_risk), "0.9", 0, 1},
    {0},
};
#undef AT

#define AT(member) .offset = offsetof(struct config_source, member)
const struct key source_keys[] = {
    {"Log", KEY_TEXT, AT(log)},
    {"Journal", KEY_TEXT, AT(journal)},
    {"Trust", KEY_CHOICE, AT(trust), .choices = trusts},
    {"Pattern", KEY_TEXT, AT(pattern)},
    {"Node", KEY_TEXT, AT(node)},
    {0},
};
#undef AT

#define AT(member) .offset = offsetof(struct config_scope, member)
const struct key scope_keys[] = {
    {"PartitionName", KEY_TEXT, AT(partition)},
    {"NodeName", KEY_TEXT, AT(nodes)},
    {"Mode", KEY_CHOICE, AT(mode[ACTOR_ANY]), .choices = mode_names},
    {"RuleMode", KEY_CHOICE, AT(mode[ACTOR_RULE]), .choices = mode_names},
    {"ModelMode", KEY_CHOICE, AT(mode[ACTOR_MODEL]), .choices = mode_names},
    {"JobMode", KEY_CHOICE, AT(mode[ACTOR_JOB]), .choices = mode_names},
    {0},
};
