#include "learn/text.h"

#include "base/random.h"

#include <string.h>

#ifdef HAVE_IGRAPH
#include <igraph.h>
#endif

enum { LDA_ROUNDS = 60, LDA_INNER_ROUNDS = 8 };
/* The Dirichlet priors, as counts added to each topic of a document and each word of a topic. */
#define TOPIC_PRIOR 0.05F
#define WORD_PRIOR 0.01F

void tfidf_fit(struct corpus corpus, float *weights)
{
    for (size_t word = 0; word < corpus.words; word++) {
        size_t documents = 0;
        for (size_t d = 0; d < corpus.documents; d++)
            documents += corpus.counts[d * corpus.words + word] > 0;
        weights[word] = 1 + logf((float)(1 + corpus.documents) / (float)(1 + documents));
    }
}

void tfidf_apply(const float *weights, const float *counts, size_t words, float *out)
{
    float squares = 0;
    for (size_t word = 0; word < words; word++) {
        out[word] = counts[word] * weights[word];
        squares += out[word] * out[word];
    }
    for (size_t word = 0; squares > 0 && word < words; word++)
        out[word] /= sqrtf(squares);
}

static void make_distribution(float *values, size_t count, float prior)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] += prior;
    for (size_t i = 0; i < count; i++)
        values[i] /= sum;
}

/* Shares each word of a document out among the topics. Updates `shares`, and adds to found[count, words] if not NULL.
 */
static void assign_words(const float *topics, size_t count, const float *counts, size_t words, float *shares,
                         float *found)
{
    AUTO(free) float *totals = NEW(float, count);
    for (size_t word = 0; word < words; word++) {
        float likelihood = 0;
        for (size_t t = 0; counts[word] > 0 && t < count; t++)
            likelihood += shares[t] * topics[t * words + word];
        for (size_t t = 0; likelihood > 0 && t < count; t++) {
            float part = counts[word] * shares[t] * topics[t * words + word] / likelihood;
            totals[t] += part;
            if (found)
                found[t * words + word] += part;
        }
    }
    memcpy(shares, totals, count * sizeof *shares);
    make_distribution(shares, count, TOPIC_PRIOR);
}

void lda_apply(const float *topics, size_t count, const float *counts, size_t words, float *shares)
{
    memset(shares, 0, count * sizeof *shares);
    make_distribution(shares, count, 1);
    for (int round = 0; round < LDA_INNER_ROUNDS; round++)
        assign_words(topics, count, counts, words, shares, NULL);
}

void lda_fit(struct corpus corpus, size_t count, uint64_t seed, float *topics)
{
    struct random random = {seed};
    size_t words = corpus.words;
    AUTO(free) float *shares = NEW(float, corpus.documents *count), *found = NEW(float, count *words);
    for (size_t i = 0; i < count * words; i++)
        found[i] = 1 + (float)random_unit(&random);
    for (size_t d = 0; d < corpus.documents; d++)
        make_distribution(shares + d * count, count, 1);
    for (int round = 0;; round++) {
        for (size_t t = 0; t < count; t++)
            make_distribution(found + t * words, words, WORD_PRIOR);
        memcpy(topics, found, count * words * sizeof *topics);
        if (round == LDA_ROUNDS)
            return;
        memset(found, 0, count * words * sizeof *found);
        for (size_t d = 0; d < corpus.documents; d++)
            assign_words(topics, count, corpus.counts + d * words, words, shares + d * count, found);
    }
}

#ifdef HAVE_IGRAPH
bool infomap_fit(const float *weights, size_t words, uint64_t seed, uint32_t *cluster, size_t *count, struct error *err)
{
    igraph_vector_int_t edges, membership;
    igraph_vector_t strengths;
    igraph_t graph;
    igraph_vector_int_init(&edges, 0);
    igraph_vector_int_init(&membership, 0);
    igraph_vector_init(&strengths, 0);
    for (size_t a = 0; a < words; a++)
        for (size_t b = a + 1; b < words; b++)
            if (weights[a * words + b] > 0) {
                igraph_vector_int_push_back(&edges, (igraph_integer_t)a);
                igraph_vector_int_push_back(&edges, (igraph_integer_t)b);
                igraph_vector_push_back(&strengths, weights[a * words + b]);
            }
    igraph_create(&graph, &edges, (igraph_integer_t)words, IGRAPH_UNDIRECTED);
    igraph_rng_seed(igraph_rng_default(), seed);
    igraph_error_handler_t *handler = igraph_set_error_handler(igraph_error_handler_ignore);
    igraph_error_t status = igraph_community_infomap(&graph, &strengths, NULL, 5, &membership, &(igraph_real_t){0});
    igraph_set_error_handler(handler);
    *count = 0;
    for (size_t word = 0; status == IGRAPH_SUCCESS && word < words; word++) {
        cluster[word] = (uint32_t)VECTOR(membership)[word];
        *count = MAX(*count, cluster[word] + (size_t)1);
    }
    igraph_destroy(&graph);
    igraph_vector_int_destroy(&edges);
    igraph_vector_int_destroy(&membership);
    igraph_vector_destroy(&strengths);
    return status == IGRAPH_SUCCESS || FAIL(err, "Infomap failed: %s", igraph_strerror(status));
}
#else
bool infomap_fit(const float *weights, size_t words, uint64_t seed, uint32_t *cluster, size_t *count, struct error *err)
{
    *count = 0;
    return true;
}
#endif
