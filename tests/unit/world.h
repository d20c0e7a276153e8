/* A cluster, its admin and its luck, for trying the policy over long histories. Its executor asserts, at each write,
 * what must hold whatever has happened. */
#pragma once

#include "policy/policy.h"

enum { WORLD_NODES = 12, WORLD_HALF = WORLD_NODES / 2 };

struct world_node {
    struct label name;
    char reason[MAX_ACTION_TEXT];
    bool drained, down, inactive, admins, healthy, ignored;
    usec booted, drained_at, resumed_at;
    usec fault_at; /* of a rule's evidence under our drain */
    struct evidence evidence;
    /* Each node has one job. */
    struct label job_id, comment;
    usec job_start;
    uint32_t restarts, signals;
    bool pending, wants_signal, wants_requeue, appends;
};

struct world {
    usec now;
    struct config *config;
    struct world_node nodes[WORLD_NODES];
    struct cluster *snapshot;
    bool slurm_answers;
    struct memory memory;
    json_t *disk;
    action_list under_way, trail;
    ARRAY(usec) drains;
    size_t writes[ACTION_KINDS];
};

void world_start(struct world *world, const char *config);
void world_clear(struct world *world);
DEFINE_AUTO_VALUE(world, struct world, world_clear)

void world_alarm(struct world *world, size_t node, enum alarm_source source);
void world_new_job(struct world *world, size_t node, const char *comment);
void world_boot(struct world *world, size_t node);
void world_admin_drains(struct world *world, size_t node, const char *reason);
void world_admin_resumes(struct world *world, size_t node);

void world_poll(struct world *world);
void world_decide(struct world *world);
/* Carries out the oldest action under way. If it is `lost`, its answer never comes. */
void world_execute(struct world *world, bool lost);
void world_crash(struct world *world);
/* Lets time pass, and then polls, decides and executes until nothing more happens. */
void world_wait(struct world *world, usec duration);

/* How many actions in the trail have this kind and status, and a text that holds `part`. */
size_t world_count(const struct world *world, enum action_kind kind, enum action_status status, const char *part);
