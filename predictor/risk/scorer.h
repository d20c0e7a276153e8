/* Scores windows with a model. A scorer is the working memory for that, and belongs to one thread. */
#pragma once

#include "risk/model.h"

struct scorer *scorer_new(const struct model *model);
void scorer_free(struct scorer *scorer);
DEFINE_AUTO(scorer, struct scorer *, scorer_free)

/* What the parts say, as logits, before calibration. */
struct opinion {
    float trees;
    float decoder[HORIZONS];
};
float opinion_score(const struct opinion *opinion);

/* The mean opinion of members [first, first + count), or of as few as show the window to be harmless. The window must
 * not be empty. */
struct opinion scorer_consult(struct scorer *scorer, size_t first, size_t count, const window *events, float offences);

struct risk scorer_calibrate(const struct model *model, const struct opinion *opinion);

/* The whole model's risk. An empty window has the least. */
struct risk scorer_score(struct scorer *scorer, const window *events, float offences);
