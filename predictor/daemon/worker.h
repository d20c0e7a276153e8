/* Threads for whatever may block, so that the loop never does. */
#pragma once

#include "common/error.h"
#include "common/memory.h"

#include <event2/event.h>

/* Make this the first member of a struct that holds the task's inputs and results. */
struct task {
    void (*work)(struct task *task); /* in a worker's thread */
    void (*done)(struct task *task); /* then in the loop's, where it must free the task */
    struct task *next;
};

/* With one thread, tasks are done in order. Workers last as long as the process. */
struct worker *worker_new(struct event_base *loop, unsigned threads, struct error *err);
void worker_submit(struct worker *worker, struct task *task);
/* Tasks submitted and not yet done. */
size_t worker_load(const struct worker *worker);
