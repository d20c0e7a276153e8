#include "outcome/sketch.h"

#include <math.h>

static float unless_zero(double value)
{
    return value > 0 ? (float)value : NAN;
}

void sketch_request(const struct job *job, usec age, float *features)
{
    features[FEATURE_NODES] = unless_zero(job->node_count);
    features[FEATURE_CPUS] = unless_zero(job->cpus);
    features[FEATURE_MEMORY] = unless_zero(job->memory_mb);
    features[FEATURE_LIMIT] = unless_zero(in_units(job->limit, SECOND));
    features[FEATURE_WAIT] = job->submit ? (float)in_units(job->start - job->submit, SECOND) : NAN;
    features[FEATURE_HOUR] = (float)in_units(job->start % DAY, HOUR);
    features[FEATURE_TASK] = strchr(job->id, '_') ? 1 : 0;
    features[FEATURE_AGE] = (float)in_units(age, SECOND);
    features[FEATURE_LIMIT_USED] = features[FEATURE_AGE] / features[FEATURE_LIMIT];
}

const char *sketch_topic(size_t feature)
{
    static const char *const own[FEATURE_HABITS] = {"its size",
                                                    "its size",
                                                    "its memory",
                                                    "its time limit",
                                                    "its wait",
                                                    "its time of day",
                                                    "being an array's task",
                                                    "its age",
                                                    "its age",
                                                    "its nodes' risk",
                                                    "its nodes' past",
                                                    "its nodes' logs"};
    static const char *const kin[KINS] = {"the user's recent jobs", "jobs with its name",     "jobs with its request",
                                          "jobs with its request",  "jobs submitted with it", "its account's jobs",
                                          "its partition's jobs"};
    return feature < FEATURE_HABITS ? own[feature]
           : feature < JOB_FEATURES ? kin[(feature - FEATURE_HABITS) / HABIT_FEATURES]
                                    : own[FEATURE_LINE_RATE];
}
