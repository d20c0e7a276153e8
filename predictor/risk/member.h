/* Trains one member of a model on some of the examples. */
#pragma once

#include "base/progress.h"
#include "risk/bookmark.h"
#include "risk/model.h"

struct lesson {
    const struct config *config;
    const struct model *model; /* for its vocabulary and symbols */
    const struct examples *examples;
    id_list chosen; /* the indices of the examples to learn from */
    double failures_per_node_day;
    uint64_t seed;
    struct progress *progress; /* advanced once for each step */
    gradient_function *gradient;
    size_t number; /* of the member */
    usec until;    /* the end of the history, if the training keeps bookmarks; else 0 */
};

bool member_train(struct member *member, const struct lesson *lesson, struct learning_curve *curve, struct error *err);
