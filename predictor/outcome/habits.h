/* How jobs like a given one have fared: its user's, those with its name, and so on. It is told of starts and ends in
 * order of time, so it knows only of jobs that have already ended. Empty when zeroed. */
#pragma once

#include "base/map.h"
#include "base/records.h"

enum kin { KIN_USER, KIN_NAME, KIN_REQUEST, KIN_SIZE, KIN_BATCH, KIN_ACCOUNT, KIN_PARTITION, KINS };
enum { HABIT_FEATURES = 17 };

struct habits {
    struct map index;
    ARRAY(struct habit) list;
};

/* A job's place among each kind of its kin. */
struct kinship {
    uint32_t habit[KINS];
};

struct kinship habits_start(struct habits *habits, const struct job *job);
void habits_end(struct habits *habits, struct kinship kinship, const struct job *job);
/* Sets features[KINS, HABIT_FEATURES]. */
void habits_describe(const struct habits *habits, struct kinship kinship, const struct job *job, usec now,
                     float *features);
void habits_clear(struct habits *habits);

/* As in the paper, a timeout is okay. */
static inline bool is_problem(enum job_state state)
{
    return state == JOB_STATE_FAILED || state == JOB_STATE_NODE_FAIL || state == JOB_STATE_OUT_OF_MEMORY;
}

/* Of the features of KIN_USER: the user's last outcome, 1 for a problem. */
enum { HABIT_LAST_PROBLEM };
