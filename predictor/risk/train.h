/* Trains a node model: learns the vocabulary, trains a member for each fold of time, then calibrates, picks the
 * threshold and judges the gate on what each member did not see. */
#pragma once

#include "risk/bookmark.h"
#include "risk/scorer.h"
#include "risk/trial.h"

struct training {
    const struct config *config;
    const struct rules *rules;
    usec until;
    uint64_t seed;
    size_t trials; /* of the job paper's protocol */
    bool single;   /* one member only, for a decoder too large to train several of */
    bool bookmarks;
    gradient_function *gradient; /* or NULL; with one, the members take turns */
};

/* Thresholds for the baselines, chosen as the model's was. */
struct baselines {
    float trees, decoders, history;
};

struct model *train_nodes(struct store *store, const struct training *training, struct baselines *baselines,
                          struct error *err);

/* Collects the model's examples in [since, until), and returns its opinion of each, for the caller to free. */
struct opinion *model_consult(const struct model *model, struct store *store, const struct training *training,
                              usec since, usec until, struct examples *examples, struct error *err);

/* Windows are full after one day, and paces after two. */
#define WARM_UP (2 * DAY)
