/* What a threshold on the examples' scores would have come to. An alarm stands for a day or until its node fails, and
 * is right if the node fails while it stands. */
#pragma once

#include "learn/statistics.h"
#include "risk/examples.h"

/* A failure counts as caught with this much warning. The first is the one that F1 uses. */
enum { WARNINGS = 3 };
extern const usec warnings[WARNINGS];

/* The examples in [since, until), with a score for every example. */
struct trial {
    const struct examples *examples;
    const float *scores;
    usec since, until;
};

struct results {
    size_t failures, right, wrong, unknown;
    size_t caught[WARNINGS];
};

/* If `raised` is not NULL, adds each alarm's example to it. */
struct results trial_run(const struct trial *trial, float threshold, id_list *raised);
/* The threshold with the best F1, taken from the middle of a plateau rather than a lucky peak. */
float trial_best_threshold(const struct trial *trial);

struct estimate results_precision(const struct results *results);
struct estimate results_recall(const struct results *results, size_t warning);
double results_f1(const struct results *results);
