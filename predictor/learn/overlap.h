/* BLEU and ROUGE-N over a corpus of token sequences, each with one reference. Empty when zeroed. */
#pragma once

#include "common/memory.h"

enum { MAX_GRAM = 4 };

/* By the length of the n-grams, less one. */
struct overlap {
    double matched[MAX_GRAM], in_candidates[MAX_GRAM], in_references[MAX_GRAM];
};

void overlap_add(struct overlap *overlap, const id_list *candidate, const id_list *reference);
/* With n-grams of up to n tokens, the brevity penalty, and no smoothing. */
double overlap_bleu(const struct overlap *overlap, size_t n);
/* The recall of n-grams. */
double overlap_rouge(const struct overlap *overlap, size_t n);
