/* Grows trees with XGBoost. */
#pragma once

#include "learn/trees.h"

/* Labelled rows. Only the values that are not NaN take room. Empty when zeroed. */
struct table {
    size_t features;
    ARRAY(size_t) starts;
    id_list columns;
    float_list values, labels, weights;
};

void table_add(struct table *table, const float *row, unsigned label, float weight);
void table_clear(struct table *table);
DEFINE_AUTO_VALUE(table, struct table, table_clear)

struct growing {
    unsigned classes; /* with 2, there is one output: the logit of class 1 */
    unsigned rounds, depth;
    unsigned forest; /* trees in each round; a random forest is one round of many at a rate of 1 */
    double rate, row_share, feature_share, least_weight, shrinkage;
    uint64_t seed;
    unsigned threads;
};

/* If `gains` is not NULL, adds to gains[features] how much each feature's splits lowered the loss. */
bool boost(const struct table *table, const struct growing *growing, struct trees *trees, double *gains,
           struct error *err);
