/* A sum of decision trees, in a form of srisk's own: XGBoost grows them (boost.h), but a model file outlives any one
 * release of it. NaN is a missing value. Empty when zeroed. */
#pragma once

#include "base/pack.h"

struct tree_node {
    float threshold; /* go left below it */
    float value;     /* of a leaf; for a branch, the mean of its leaves */
    uint32_t left;   /* 0 in a leaf; the right child follows the left */
    uint32_t feature : 31, missing_left : 1;
};

struct trees {
    size_t features, outputs;
    float bias;
    ARRAY(struct tree_node) nodes;
    id_list roots, output_of_root;
};

/* Sets margins[outputs]. */
void trees_predict(const struct trees *trees, const float *row, float *margins);
/* Adds to effects[features] how far each feature moved one output along the row's paths, times `weight`. */
void trees_explain(const struct trees *trees, const float *row, size_t output, float weight, float *effects);

void trees_pack(const struct trees *trees, buffer *out);
void trees_unpack(struct unpacker *in, struct trees *trees);
void trees_clear(struct trees *trees);
DEFINE_AUTO_VALUE(trees, struct trees, trees_clear)
