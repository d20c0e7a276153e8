#include "base/parallel.h"

#include "common/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct work {
    atomic_size_t next;
    size_t tasks;
    void (*task)(void *context, size_t index);
    void *context;
};

static void *take_tasks(void *argument)
{
    struct work *work = argument;
    for (size_t index; (index = atomic_fetch_add(&work->next, 1)) < work->tasks;)
        work->task(work->context, index);
    return NULL;
}

static unsigned parallel_threads(unsigned threads)
{
    cpu_set_t allowed;
    if (threads)
        return threads;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

void parallel_for(size_t tasks, unsigned threads, void (*task)(void *context, size_t index), void *context)
{
    struct work work = {0, tasks, task, context};
    AUTO(free) ARRAY(pthread_t) helpers = {0};
    size_t wanted = MIN(tasks, parallel_threads(threads));
    for (pthread_t thread; helpers.len + 1 < wanted && pthread_create(&thread, NULL, take_tasks, &work) == 0;)
        PUSH(helpers, thread);
    take_tasks(&work);
    EACH (thread, helpers)
        pthread_join(*thread, NULL);
}
