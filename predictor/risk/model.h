/* The node model: a few members, each a decoder and boosted trees that learned from all but one stretch of history. */
#pragma once

#include "learn/calibration.h"
#include "learn/trees.h"
#include "risk/risk.h"
#include "risk/signs.h"
#include "risk/symbols.h"

/* A decoder's risk for the last horizon is the logit of failing within it. Each other is the logit of failing within
 * its horizon given failure within the next, so longer horizons never have the lower risk. */
struct member {
    struct decoder *decoder;
    float shift; /* undoes the oversampling of failures */
    struct signs signs;
    struct trees trees;
};

/* A past failure, and the signs that came before it. */
struct precedent {
    const char *node, *kind;
    usec time;
    id_list tokens; /* ascending */
};

struct model {
    struct vocabulary *vocabulary;
    struct symbols symbols;
    usec fold_window;
    ARRAY(struct member) members;
    struct calibration calibrations[HORIZONS];
    float threshold;
    ARRAY(struct precedent) precedents;
    struct names text;
    /* How it was trained and how it did: since, until, gate_open, gate, alarms_per_day, unseen_share and more. */
    json_t *report;
};

void model_free(struct model *model);
DEFINE_AUTO(model, struct model *, model_free)

bool model_may_act(const struct model *model);
struct stream_settings model_stream(const struct model *model, const struct rules *rules);

void model_pack(const struct model *model, buffer *out);

/* Sets *model to the installed model, or to NULL if there is none. */
bool model_load(const struct config *config, struct model **model, struct error *err);
#define NODE_MODEL_FILE "nodes.model"
