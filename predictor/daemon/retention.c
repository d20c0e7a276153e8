/* Keeps the store within RetentionDays and MaxStoreMB, in a worker with a connection of its own. */
#include "daemon/daemon.h"

#include "store/retention.h"

#include <unistd.h>

#define TIDY_INTERVAL MINUTE
/* What is kept around a failure, when routine lines go. */
#define BEFORE_FAILURE DAY
#define AFTER_FAILURE HOUR

struct tidying {
    struct task task;
    struct daemon *daemon;
    char *state_dir, *rule_file;
    struct retention retention;
    struct map failure_hours; /* node and hour */
    struct error error;
};

static bool is_precious(void *context, const struct line *line)
{
    const struct tidying *tidying = context;
    return map_get(&tidying->failure_hours, hash_pair(line->node, (uint64_t)(line->time / HOUR))) != NONE;
}

static bool find_failures(struct tidying *tidying, struct store *store, struct error *err)
{
    AUTO(rules) struct rules *rules = rules_load(tidying->rule_file, err);
    AUTO(stream) struct stream stream = {{rules}};
    if (!rules || !stream_run(&stream, store, FOREVER, FOREVER, (struct visitor){0}, err))
        return false;
    EACH (failure, stream.health.failures)
        for (usec hour = (failure->time - BEFORE_FAILURE) / HOUR; hour <= (failure->time + AFTER_FAILURE) / HOUR;
             hour++)
            map_put(&tidying->failure_hours, hash_pair(failure->node, (uint64_t)hour), 0);
    return true;
}

static void tidy(struct task *task)
{
    struct tidying *tidying = (struct tidying *)task;
    struct error *err = &tidying->error;
    AUTO(store) struct store *store = store_open(tidying->state_dir, err);
    bool more = store && retention_is_due(store, &tidying->retention) && find_failures(tidying, store, err);
    while (more && retention_step(store, &tidying->retention, &more, err))
        usleep(10000); /* SQLite's lock is not fair, and the loop must get its turns */
}

static void tidied(struct task *task)
{
    AUTO(free) struct tidying *tidying = (struct tidying *)task;
    daemon_trouble(tidying->daemon, TROUBLE_RETENTION, !tidying->error.text[0], &tidying->error);
    map_clear(&tidying->failure_hours);
    free(tidying->state_dir);
    free(tidying->rule_file);
}

void retention_tick(struct daemon *daemon, usec now)
{
    const struct config *config = daemon->config;
    if (llabs(now - daemon->tidied) < TIDY_INTERVAL || worker_load(daemon->janitor))
        return;
    struct tidying *tidying = NEW(struct tidying, 1);
    *tidying = (struct tidying){
        {tidy, tidied},
        daemon,
        copy_string(config->state_dir),
        config->rule_file ? copy_string(config->rule_file) : NULL,
        {now - config->retention_days * DAY, (int64_t)config->max_store_mb << 20, is_precious, tidying}};
    daemon->tidied = now;
    worker_submit(daemon->janitor, &tidying->task);
}
