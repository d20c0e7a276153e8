/* Slurm's values as srisk's, for both the controller's records and the database's. */
#pragma once

#include "base/records.h"
#include "slurm/compat.h"

static inline const char *or_empty(const char *text)
{
    return text ? text : "";
}

static inline usec from_time(time_t time)
{
    return (usec)time * SECOND;
}

static inline usec from_minutes(uint32_t minutes)
{
    return minutes >= NO_VAL ? 0 : minutes * MINUTE;
}

enum job_state from_job_state(uint32_t state);

/* A job's id as sacct shows it. */
struct label job_label(uint32_t number, uint32_t array, uint32_t task, uint32_t leader, uint32_t component);

/* The amount after `key` in a list such as "cpu=4,mem=2G" or "1=4,2=2048", with memory in MB. */
uint32_t tres_amount(const char *list, const char *key);
