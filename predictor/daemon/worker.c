#include "daemon/worker.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

struct queue {
    struct task *first, *last;
};

struct worker {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct queue waiting, finished;
    int signal; /* an eventfd that wakes the loop */
    struct event *event;
    size_t load;
};

static void enqueue(struct worker *worker, struct queue *queue, struct task *task)
{
    pthread_mutex_lock(&worker->lock);
    task->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    pthread_mutex_unlock(&worker->lock);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (;;) {
        pthread_mutex_lock(&worker->lock);
        while (!worker->waiting.first)
            pthread_cond_wait(&worker->wake, &worker->lock);
        struct task *task = worker->waiting.first;
        worker->waiting.first = task->next;
        pthread_mutex_unlock(&worker->lock);
        task->work(task);
        enqueue(worker, &worker->finished, task);
        eventfd_write(worker->signal, 1);
    }
    return NULL;
}

static void collect(evutil_socket_t fd, short what, void *argument)
{
    struct worker *worker = argument;
    eventfd_read(fd, &(eventfd_t){0});
    pthread_mutex_lock(&worker->lock);
    struct task *task = TAKE(worker->finished.first);
    pthread_mutex_unlock(&worker->lock);
    for (struct task *next; task; task = next) {
        next = task->next;
        worker->load--;
        task->done(task);
    }
}

struct worker *worker_new(struct event_base *loop, unsigned threads, struct error *err)
{
    struct worker *worker = NEW(struct worker, 1);
    *worker = (struct worker){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                              .signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    worker->event = event_new(loop, worker->signal, EV_READ | EV_PERSIST, collect, worker);
    bool ok = worker->signal >= 0 && event_add(worker->event, NULL) == 0;
    /* Signals are the loop's, and would only cut a worker's calls short. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (pthread_t thread; ok && threads--;)
        ok = pthread_create(&thread, NULL, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok ? worker : FAIL_NULL(err, "cannot start a thread: %m");
}

void worker_submit(struct worker *worker, struct task *task)
{
    worker->load++;
    enqueue(worker, &worker->waiting, task);
    pthread_cond_signal(&worker->wake);
}

size_t worker_load(const struct worker *worker)
{
    return worker->load;
}
