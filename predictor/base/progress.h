/* Shows on standard error how far a long job has come, and how long it has left. Any thread may advance it. */
#pragma once

#include "common/clock.h"

#include <pthread.h>

struct progress {
    const char *what;
    size_t total, done;
    usec started, shown;
    pthread_mutex_t lock;
};

void progress_start(struct progress *progress, const char *what, size_t total);
/* Takes off work that was done earlier. */
void progress_skip(struct progress *progress, size_t count);
/* `loss` is shown unless it is NaN. */
void progress_advance(struct progress *progress, double loss);
