/* Data-parallel gradients over MPI. Rank 0 leads: it alone has the store, the batches and the optimiser. The others
 * keep nothing between steps, so they need no shared file system. Any MPI error ends every rank; one that is
 * killed is noticed only by srun --kill-on-bad-exit. */
#pragma once

#include "decoder/gradient.h"

/* Returns in rank 0. Any other rank works for it, and exits when it leaves. */
void ranks_join(void);
void ranks_leave(void);

/* For one thread of rank 0 at a time. */
gradient_function ranks_gradient;
