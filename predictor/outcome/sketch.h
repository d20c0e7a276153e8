/* All that is known of a running job at one moment, as a model sees it. */
#pragma once

#include "outcome/habits.h"

enum {
    FEATURE_NODES,
    FEATURE_CPUS,
    FEATURE_MEMORY,
    FEATURE_LIMIT,
    FEATURE_WAIT,
    FEATURE_HOUR,
    FEATURE_TASK,
    FEATURE_AGE,
    FEATURE_LIMIT_USED,
    FEATURE_NODE_RISK,
    FEATURE_OFFENCES,
    FEATURE_LINE_RATE,
    FEATURE_HABITS,
    JOB_FEATURES = FEATURE_HABITS + KINS * HABIT_FEATURES
};

/* How often the job's nodes have logged lines of one shape. */
struct tally_of_shape {
    uint32_t shape, lines;
};
typedef ARRAY(struct tally_of_shape) shape_tallies;

struct sketch {
    float features[JOB_FEATURES];
    shape_tallies shapes;
};

/* Sets the features that the job's own record gives at an age. It never looks at the end or the state. */
void sketch_request(const struct job *job, usec age, float *features);
/* What a feature is about, for a job's user. Those past JOB_FEATURES are log lines. */
const char *sketch_topic(size_t feature);
