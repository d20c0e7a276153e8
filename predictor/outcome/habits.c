#include "outcome/habits.h"

#include <math.h>

/* Each mean follows about this many of the latest jobs. */
static const float spans[] = {2.5F, 10, 100, 10000};
enum { SPANS = COUNT(spans), MOST_COUNTED = 200 };

struct habit {
    uint32_t ended, running;
    int32_t streak; /* of problems, or negative, of okay jobs */
    float problems[SPANS], timeouts, cancellations;
    float log_elapsed[2]; /* of the last okay job, and the last problem; NaN if none */
    float mean_log_elapsed;
    usec last_end, last_problem, last_start, start_before;
    double starts; /* the sum of the running jobs' starts, in seconds */
};

static uint64_t with_text(uint64_t key, const char *text)
{
    return hash_bytes(text, strlen(text), key);
}

/* run_17 and run_18 are one name. */
static uint64_t with_stem(uint64_t key, const char *name)
{
    for (; *name; name++)
        key = is_digit(*name) ? key : hash_pair(key, (unsigned char)*name);
    return key;
}

struct kinship habits_start(struct habits *habits, const struct job *job)
{
    uint64_t user = with_text(0, job->user), size = hash_pair(job->cpus, job->node_count);
    const uint64_t keys[KINS] = {
        [KIN_USER] = user,
        [KIN_NAME] = with_stem(user, job->name),
        [KIN_REQUEST] = hash_pair(with_text(with_text(user, job->partition), job->qos),
                                  hash_pair(hash_pair(size, job->memory_mb), (uint64_t)job->limit)),
        [KIN_SIZE] = hash_pair(with_text(user, job->name), size),
        [KIN_BATCH] = hash_pair(user, (uint64_t)(job->submit / (10 * MINUTE))),
        [KIN_ACCOUNT] = with_text(0, job->account),
        [KIN_PARTITION] = with_text(0, job->partition),
    };
    struct kinship kinship;
    for (enum kin kin = 0; kin < KINS; kin++) {
        kinship.habit[kin] = map_number(&habits->index, hash_pair(keys[kin], kin));
        if (kinship.habit[kin] == habits->list.len)
            PUSH(habits->list, (struct habit){.log_elapsed = {NAN, NAN}});
        struct habit *habit = &habits->list.at[kinship.habit[kin]];
        habit->running++;
        habit->starts += in_units(job->start, SECOND);
        habit->start_before = habit->last_start;
        habit->last_start = job->start;
    }
    return kinship;
}

static void follow(float *mean, float value, float span, uint32_t count)
{
    *mean += (value - *mean) / fminf(span, (float)count);
}

static void take_outcome(struct habit *habit, const struct job *job)
{
    bool problem = is_problem(job->state);
    float log_elapsed = log1pf((float)in_units(job->end - job->start, SECOND));
    habit->ended++;
    habit->streak = problem ? CLAMP(habit->streak + 1, 1, MOST_COUNTED) : CLAMP(habit->streak - 1, -MOST_COUNTED, -1);
    for (size_t i = 0; i < SPANS; i++)
        follow(&habit->problems[i], problem, spans[i], habit->ended);
    follow(&habit->timeouts, (float)(job->state == JOB_STATE_TIMEOUT), spans[1], habit->ended);
    follow(&habit->mean_log_elapsed, log_elapsed, spans[1], habit->ended);
    habit->log_elapsed[problem] = log_elapsed;
    habit->last_end = job->end;
    habit->last_problem = problem ? job->end : habit->last_problem;
}

void habits_end(struct habits *habits, struct kinship kinship, const struct job *job)
{
    for (enum kin kin = 0; kin < KINS; kin++) {
        struct habit *habit = &habits->list.at[kinship.habit[kin]];
        habit->running--;
        habit->starts -= in_units(job->start, SECOND);
        follow(&habit->cancellations, (float)(job->state == JOB_STATE_CANCELLED), spans[0], UINT32_MAX);
        if (job->state < OUTCOMES)
            take_outcome(habit, job);
    }
}

static float since(usec then, usec now)
{
    return then ? (float)in_units(now - then, SECOND) : NAN;
}

void habits_describe(const struct habits *habits, struct kinship kinship, const struct job *job, usec now,
                     float *features)
{
    for (enum kin kin = 0; kin < KINS; kin++, features += HABIT_FEATURES) {
        const struct habit *h = &habits->list.at[kinship.habit[kin]];
        float known = h->ended ? 0 : NAN;
        /* That the others are still running says that they have not failed early. */
        float others_age =
            h->running > 1
                ? (float)(in_units(now, SECOND) - (h->starts - in_units(job->start, SECOND)) / (h->running - 1))
                : NAN;
        const float values[HABIT_FEATURES] = {known + (float)(h->streak > 0),
                                              (float)MIN(h->ended, MOST_COUNTED),
                                              known + (float)h->streak,
                                              known + h->problems[0],
                                              known + h->problems[1],
                                              known + h->problems[2],
                                              known + h->problems[3],
                                              known + h->timeouts,
                                              h->cancellations,
                                              h->log_elapsed[0],
                                              h->log_elapsed[1],
                                              known + h->mean_log_elapsed,
                                              since(h->last_end, now),
                                              since(h->last_problem, now),
                                              since(h->start_before, now),
                                              (float)h->running,
                                              others_age};
        memcpy(features, values, sizeof values);
    }
}

void habits_clear(struct habits *habits)
{
    map_clear(&habits->index);
    free(habits->list.at);
}
