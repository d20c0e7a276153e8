#include "learn/overlap.h"

#include "base/map.h"
#include "learn/statistics.h"

void overlap_add(struct overlap *overlap, const id_list *candidate, const id_list *reference)
{
    for (size_t n = 1; n <= MAX_GRAM; n++) {
        AUTO(map) struct map unmatched = {0};
        for (size_t i = 0; i + n <= reference->len; i++) {
            uint64_t gram = hash_bytes(reference->at + i, n * sizeof *reference->at, 0);
            map_put(&unmatched, gram, map_get(&unmatched, gram) == NONE ? 1 : map_get(&unmatched, gram) + 1);
            overlap->in_references[n - 1]++;
        }
        for (size_t i = 0; i + n <= candidate->len; i++) {
            uint64_t gram = hash_bytes(candidate->at + i, n * sizeof *candidate->at, 0);
            uint32_t left = map_get(&unmatched, gram);
            overlap->in_candidates[n - 1]++;
            if (left && left != NONE) {
                map_put(&unmatched, gram, left - 1);
                overlap->matched[n - 1]++;
            }
        }
    }
}

double overlap_bleu(const struct overlap *overlap, size_t n)
{
    double product = 1;
    for (size_t i = 0; i < n; i++)
        product *= ratio(overlap->matched[i], overlap->in_candidates[i]);
    return exp(fmin(1 - ratio(overlap->in_references[0], overlap->in_candidates[0]), 0)) * pow(product, 1 / (double)n);
}

double overlap_rouge(const struct overlap *overlap, size_t n)
{
    return ratio(overlap->matched[n - 1], overlap->in_references[n - 1]);
}
