/* Learns a vocabulary from the shapes of many lines, in bounded memory. */
#pragma once

#include "events/vocabulary.h"

/* Past the first, the rarest shapes so far are forgotten; past the second, the rarest templates count as unseen. */
enum { MAX_SHAPES = 100000, MAX_TEMPLATES = 20000 };

struct miner *miner_new(void);
void miner_free(struct miner *miner);
DEFINE_AUTO(miner, struct miner *, miner_free)

void miner_add(struct miner *miner, const struct shape *shape);
struct vocabulary *miner_finish(struct miner *miner);
