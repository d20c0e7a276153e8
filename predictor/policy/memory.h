/* What the policy remembers between decisions, and across restarts. Every number is 64 bits wide, so that one table
 * can describe them all for saving. Empty when zeroed. */
#pragma once

#include "base/action.h"
#include "base/map.h"
#include "common/optin.h"

/* How far an action has come. These values are stored. */
enum progress_stage { UNDONE, INTENDED, ACHIEVED, UNDOING };

enum { ROUNDS_KEPT = 16 };

struct node_memory {
    char name[MAX_NAME_BYTES + 1];
    char reason[MAX_ACTION_TEXT];   /* of our drain, exactly as written */
    int64_t drain;                  /* enum progress_stage; UNDOING is a release */
    usec until;                     /* when the prediction behind it expires */
    usec fault;                     /* when a rule's evidence came, which only a new boot can answer; else 0 */
    usec rebooted, checked, passed; /* when we asked for a reboot, ran the health check, and saw it pass */
    usec rounds[ROUNDS_KEPT];       /* when we drained it, newest first */
    usec dismissed;                 /* evidence up to here is spent */
    usec noticed[2];                /* the alarms last recorded: the prediction, and the fault */
    int64_t ignored, stuck, release_asked;
    int64_t taken_over; /* an admin replaced our drain with their own */
    int64_t said;       /* identifies what was last recorded as held back, so that it is said once */
    usec settled;       /* only what Slurm says after this counts */
    usec retry;
    /* Not saved: */
    int64_t busy; /* an action is under way */
    uint64_t saved;
};

struct job_memory {
    int64_t number;
    usec seen;
    struct optin optin; /* from the plugin */
    int64_t culprit;    /* identifies the first node that raised an alarm under it */
    int64_t suspect;    /* another has since */
    int64_t requeue;    /* enum progress_stage; UNDOING once there is no more to do about it */
    usec settled, retry;
    /* Of the run that began at `start`: */
    usec start;
    int64_t checkpoint;  /* enum progress_stage; one that stays INTENDED may or may not have been sent */
    usec leaving;        /* when its grace began */
    int64_t saved_state; /* it has run checkpoint-done */
    int64_t told, warned, said;
    /* Not saved: */
    int64_t busy;
    uint64_t saved;
};

struct cluster_memory {
    usec paused_until;
    usec storm;     /* the last moment of the last storm that a person was told of */
    usec accounted; /* how far slurmdbd has been asked for what polling missed */
    uint64_t saved;
};

struct memory {
    ARRAY(struct node_memory) nodes;
    ARRAY(struct job_memory) jobs;
    struct cluster_memory cluster;
    struct map node_index, job_index;
};

/* These add an entry if there is none, which moves the others. */
struct node_memory *memory_node(struct memory *memory, const char *name);
struct job_memory *memory_job(struct memory *memory, uint32_t number);
/* NULL if there is none. */
struct node_memory *memory_find_node(const struct memory *memory, const char *name);
struct job_memory *memory_find_job(const struct memory *memory, uint32_t number);

/* Passes on each entry that has changed since it was last saved or restored; and with a value of NULL, each that no
 * longer matters at `now` and is dropped. */
typedef void memory_sink(void *context, const char *kind, const char *name, const json_t *value);
void memory_save(struct memory *memory, usec now, memory_sink *sink, void *context);
memory_sink memory_restore; /* its context is the memory */
/* Makes the next save pass on everything, as after one that was lost. */
void memory_unsave(struct memory *memory);

void memory_copy(struct memory *copy, const struct memory *memory);
void memory_clear(struct memory *memory);
DEFINE_AUTO_VALUE(memory, struct memory, memory_clear)

/* Drains this far apart are separate troubles. */
#define ROUNDS_SPAN (30 * DAY)
