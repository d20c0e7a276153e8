/* Polls Slurm in a worker, and turns what it says into the same outages and jobs that a dump would give. */
#include "daemon/daemon.h"

#include "slurm/accounting.h"

#define HURRIED_POLL (500 * MILLISECOND)
/* Slurm forgets a job five minutes after its end. What polling missed is fetched from slurmdbd. */
#define ACCOUNTING_INTERVAL (10 * MINUTE)
#define ACCOUNTING_LOOK_BACK (7 * DAY)
/* slurmdbd hears of things a little after the controller does. */
#define ACCOUNTING_LAG (10 * SECOND)

struct poll {
    struct task task;
    struct daemon *daemon;
    bool started;
    struct cluster *cluster;
    struct error error;
};

static void ask_controller(struct task *task)
{
    struct poll *poll = (struct poll *)task;
    poll->started = poll->started || controller_start(&poll->error);
    poll->cluster = poll->started ? controller_read(&poll->error) : NULL;
}

static void take_snapshot(struct task *task)
{
    AUTO(free) struct poll *poll = (struct poll *)task;
    struct daemon *daemon = poll->daemon;
    daemon->link.started = poll->started;
    daemon->link.polling = false;
    daemon->undecided = true;
    if (!daemon_trouble(daemon, TROUBLE_SLURM, poll->cluster, &poll->error))
        return;
    auto_cluster(&daemon->cluster);
    daemon->cluster = poll->cluster;
    daemon->link.synced = false;
}

const struct cluster *link_current(const struct daemon *daemon, usec now)
{
    bool recent = daemon->cluster && now - daemon->cluster->read_at < 2 * daemon->config->poll_interval + MINUTE;
    return recent && !daemon->troubles[TROUBLE_SLURM].text[0] ? daemon->cluster : NULL;
}

static void step_outage(struct daemon *daemon, const struct outage *outage)
{
    uint32_t node = nodes_add(store_nodes(daemon->store), span_of(outage->node));
    store_put_outage(daemon->store, outage);
    if (node != NONE)
        intake_step(daemon, &(struct happening){outage->end ? HAPPENING_OUTAGE_END : HAPPENING_OUTAGE_START,
                                                outage->end ? outage->end : outage->start, node, .outage = outage});
}

static bool is_out(const struct cluster_node *node)
{
    return node->drained || node->down || node->inactive;
}

/* An outage lasts while the node is out and its class holds: a drain that goes down, say, is a new one. */
static void sync_outages(struct daemon *daemon, const struct records *open)
{
    const struct cluster *cluster = daemon->cluster;
    AUTO(free) usec *ended = NEW(usec, cluster->nodes.len); /* FOREVER where an outage goes on */
    EACH (outage, open->outages) {
        const struct cluster_node *node = cluster_node(cluster, outage->node);
        if (!node || outage->start > cluster->read_at)
            continue;
        struct outage current = {node->name, node->state, node->reason};
        bool lasts = is_out(node) && rules_classify(daemon->rules, &current) == rules_classify(daemon->rules, outage);
        ended[node - cluster->nodes.at] = lasts ? FOREVER : cluster->read_at;
        outage->end = cluster->read_at;
        if (!lasts)
            step_outage(daemon, outage);
    }
    EACH (node, cluster->nodes) {
        usec after = ended[node - cluster->nodes.at];
        bool reason_is_new = node->reason_time && !after && !node->inactive;
        if (is_out(node) && after != FOREVER)
            step_outage(daemon, &(struct outage){node->name, node->state, node->reason,
                                                 reason_is_new ? node->reason_time : cluster->read_at});
    }
}

static void take_job(struct daemon *daemon, const struct job *job)
{
    AUTO(free) id_list nodes = {0};
    bool news = store_put_job(daemon->store, job);
    if (daemon->tracker)
        tracker_put(daemon->tracker, job);
    if (!news || job->state != JOB_STATE_NODE_FAIL || daemon->intake.phase != INTAKE_LIVE)
        return;
    nodes_of_hostlist(store_nodes(daemon->store), job->nodes, &nodes);
    intake_step(daemon, &(struct happening){HAPPENING_JOB_LOST, job->end, NONE, .nodes = &nodes});
}

static void check_listed(void *context, struct run *run)
{
    struct daemon *daemon = context;
    const struct cluster_job *listed = cluster_job(daemon->cluster, run->job.number);
    if (!run->job.end && !run->tag && (!listed || listed->pending || listed->job.start != run->job.start)) {
        run->tag = true;
        daemon->link.missing_since = clock_now();
    }
}

/* A run that is no longer listed was requeued, or ended unseen; slurmdbd will say which. */
static void sync_jobs(struct daemon *daemon, struct map *stored)
{
    EACH (listed, daemon->cluster->jobs) {
        const struct job *job = &listed->job;
        uint64_t run = hash_pair(job->number, (uint64_t)job->start);
        if (listed->pending)
            continue;
        map_put(stored, run, job->state);
        if (map_get(&daemon->link.stored_jobs, run) != job->state)
            take_job(daemon, job);
    }
    jobs_polled(daemon);
    tracker_each_running(daemon->tracker, check_listed, daemon);
}

static bool sync_store(struct daemon *daemon, struct error *err)
{
    AUTO(records) struct records open = {0};
    AUTO(map) struct map stored = {0};
    if (!store_read_open_outages(daemon->store, &open, err))
        return false;
    store_begin(daemon->store);
    bool renamed = store_put_cluster(daemon->store, daemon->cluster);
    if (!renamed) {
        sync_outages(daemon, &open);
        sync_jobs(daemon, &stored);
    }
    if (!store_commit(daemon->store, err))
        return false;
    map_clear(&daemon->link.stored_jobs);
    daemon->link.stored_jobs = stored;
    stored = (struct map){0};
    daemon->link.synced = !renamed;
    /* Lines that were taken for another node's are read again. */
    if (renamed)
        intake_stop(daemon);
    return true;
}

struct catch_up {
    struct task task;
    struct daemon *daemon;
    char *cluster;
    usec since, until;
    struct records records;
    bool ok;
    struct error error;
};

static void ask_accounting(struct task *task)
{
    struct catch_up *catch_up = (struct catch_up *)task;
    struct history_sink sink = records_sink(&catch_up->records);
    catch_up->ok = accounting_read(catch_up->cluster, catch_up->since, catch_up->until, &sink, &catch_up->error);
}

static void take_accounting(struct task *task)
{
    AUTO(free) struct catch_up *catch_up = (struct catch_up *)task;
    AUTO(records) struct records records = catch_up->records;
    struct daemon *daemon = catch_up->daemon;
    free(catch_up->cluster);
    if (!daemon_trouble(daemon, TROUBLE_ACCOUNTING, catch_up->ok, &catch_up->error) || !daemon->store)
        return;
    store_begin(daemon->store);
    EACH (job, records.jobs)
        if (job->end)
            take_job(daemon, job);
    /* Polling sees the outages since the start. */
    EACH (outage, records.outages)
        if (outage->end && outage->end < daemon->started)
            store_put_outage(daemon->store, outage);
    if (store_commit(daemon->store, &catch_up->error))
        daemon->memory.cluster.accounted = catch_up->until;
}

static void poll_accounting(struct daemon *daemon, usec now)
{
    struct slurm_link *link = &daemon->link;
    usec interval =
        daemon->troubles[TROUBLE_ACCOUNTING].text[0] || link->accounted < link->missing_since + ACCOUNTING_LAG
            ? MAX(daemon->config->poll_interval, SECOND)
            : ACCOUNTING_INTERVAL;
    if (!daemon->cluster || !daemon->cluster->accounting || worker_load(link->accounting) ||
        llabs(now - link->accounted) < interval)
        return;
    usec last = daemon->memory.cluster.accounted;
    struct catch_up *catch_up = NEW(struct catch_up, 1);
    *catch_up =
        (struct catch_up){{ask_accounting, take_accounting},
                          daemon,
                          copy_string(daemon->cluster->name),
                          MAX((last ? last : daemon->started) - ACCOUNTING_INTERVAL, now - ACCOUNTING_LOOK_BACK),
                          now};
    link->accounted = now;
    worker_submit(link->accounting, &catch_up->task);
}

void link_tick(struct daemon *daemon, usec now)
{
    struct slurm_link *link = &daemon->link;
    struct error err;
    if (daemon->cluster && !link->synced && daemon->intake.phase == INTAKE_LIVE && !sync_store(daemon, &err)) {
        daemon_trouble(daemon, TROUBLE_STORE, false, &err);
        link->synced = true;
    }
    usec since = llabs(now - link->asked);
    bool hurried = since >= HURRIED_POLL && link_current(daemon, now) &&
                   (link->wanted || policy_is_waiting(&daemon->memory, daemon->cluster));
    if (!link->polling && (since >= daemon->config->poll_interval || hurried)) {
        struct poll *poll = NEW(struct poll, 1);
        *poll = (struct poll){{ask_controller, take_snapshot}, daemon, link->started};
        link->polling = true;
        link->wanted = false;
        link->asked = now;
        worker_submit(link->worker, &poll->task);
    }
    poll_accounting(daemon, now);
}

bool link_start(struct daemon *daemon, struct error *err)
{
    return (daemon->link.worker = worker_new(daemon->loop, 1, err)) &&
           (daemon->link.accounting = worker_new(daemon->loop, 1, err));
}
