/* Ways to turn counts of words into features. A corpus is counts[documents, words]. */
#pragma once

#include "common/error.h"
#include "common/memory.h"

struct corpus {
    const float *counts;
    size_t documents, words;
};

/* Sets weights[words] to the smoothed inverse document frequency, as scikit-learn has it. */
void tfidf_fit(struct corpus corpus, float *weights);
/* Sets out[words] to one document's weighted counts, scaled to length 1. */
void tfidf_apply(const float *weights, const float *counts, size_t words, float *out);

/* Latent Dirichlet allocation, by expectation maximisation. Sets topics[count, words], each a distribution. */
void lda_fit(struct corpus corpus, size_t count, uint64_t seed, float *topics);
/* Sets shares[count] to one document's mix of the topics. */
void lda_apply(const float *topics, size_t count, const float *counts, size_t words, float *shares);

/* Infomap over the undirected graph weights[words, words]. Sets cluster[words], and *count. Not thread-safe. Without
 * igraph, *count is 0. */
bool infomap_fit(const float *weights, size_t words, uint64_t seed, uint32_t *cluster, size_t *count,
                 struct error *err);
