/* Independent tasks on a few threads. */
#pragma once

#include <stddef.h>

/* Calls task(context, i) for each i below `tasks`, and returns when all are done. `threads` includes the caller; 0
 * means one for each processor that the process may use. */
void parallel_for(size_t tasks, unsigned threads, void (*task)(void *context, size_t index), void *context);
