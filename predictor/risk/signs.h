/* A window as a row for the trees. Signs are the tokens that came before failures more often than chance explains; the
 * row describes each one's part in the window. Empty when zeroed. */
#pragma once

#include "risk/examples.h"

struct signs {
    id_list tokens;
    id_list of_token; /* one more than its place in `tokens`, or 0; made by signs_index */
};

/* Learns from the examples whose indices are listed. */
void signs_choose(struct signs *signs, const struct examples *examples, const id_list *chosen,
                  const struct vocabulary *vocabulary, double failures_per_node_day);
void signs_index(struct signs *signs, const struct vocabulary *vocabulary);
void signs_clear(struct signs *signs);

bool signs_has(const struct signs *signs, const struct vocabulary *vocabulary, uint32_t token);
size_t signs_features(const struct signs *signs);
/* Sets row[signs_features]. The window must not be empty. */
void signs_describe(const struct signs *signs, const struct vocabulary *vocabulary, const window *events,
                    float offences, float *row);
