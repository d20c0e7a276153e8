/* Keeps the job model and the tracker beside the pipeline, and stores each job's verdict. */
#include "daemon/daemon.h"

#include "risk/train.h"
#include "store/shelf.h"

/* How far back jobs are read, for their users' habits; and how far back one that ended unseen still gets a verdict. */
#define HABITS_REACH (60 * DAY)
#define VERDICT_REACH (7 * DAY)

static void forecast_at_start(void *context, struct run *run, usec now)
{
    const struct daemon *daemon = context;
    struct sketch sketch;
    if (!daemon->forecaster || (run->job.end && run->job.end < daemon->started - VERDICT_REACH))
        return;
    tracker_sketch(daemon->tracker, run, now, &sketch);
    run->verdict.problem = forecaster_predict(daemon->forecaster, &sketch).problem;
}

static void keep_verdict(void *context, struct run *run, bool final)
{
    struct daemon *daemon = context;
    if (run->job.end < daemon->started - VERDICT_REACH)
        return;
    uint32_t first = run->nodes.len ? run->nodes.at[0] : NONE;
    struct verdict verdict = run->verdict;
    verdict.id = names_keep(&daemon->verdicts.text, span_of(verdict.id));
    verdict.fault = names_keep(&daemon->verdicts.text, span_of(verdict.fault));
    verdict.node = names_keep(&daemon->verdicts.text, span_of(verdict.node));
    verdict.first_node =
        names_keep(&daemon->verdicts.text, span_of(first == NONE ? "" : store_nodes(daemon->store)->names.at[first]));
    PUSH(daemon->verdicts.verdicts, verdict);
}

static void load_forecaster(struct daemon *daemon)
{
    struct forecaster *forecaster;
    struct error err;
    daemon->forecaster_stamp = shelf_stamp(daemon->config, JOB_MODEL_FILE);
    if (daemon_trouble(daemon, TROUBLE_JOB_MODEL, forecaster_load(daemon->config, &forecaster, &err), &err)) {
        auto_forecaster(&daemon->forecaster);
        daemon->forecaster = forecaster;
    }
}

bool jobs_start(struct daemon *daemon, struct error *err)
{
    load_forecaster(daemon);
    daemon->tracker =
        tracker_new(daemon->pipeline, store_nodes(daemon->store),
                    (struct tracker_hooks){.probe = forecast_at_start, .judge = keep_verdict, .context = daemon});
    return tracker_load(daemon->tracker, daemon->store, clock_now() - HABITS_REACH, FOREVER, err);
}

static void note_doubt(void *context, struct run *run)
{
    struct daemon *daemon = context;
    struct sketch sketch;
    tracker_sketch(daemon->tracker, run, clock_now(), &sketch);
    float problem = forecaster_predict(daemon->forecaster, &sketch).problem;
    if (problem >= daemon->config->job_warning_risk)
        PUSH(daemon->doubts, (struct job_doubt){run->job.number, problem});
}

void jobs_polled(struct daemon *daemon)
{
    daemon->doubts.len = 0;
    tracker_advance(daemon->tracker, clock_now());
    if (daemon->forecaster && daemon->config->job_warning)
        tracker_each_running(daemon->tracker, note_doubt, daemon);
}

void jobs_tick(struct daemon *daemon, usec now)
{
    struct error err;
    /* Whether a verdict is for Slurm's eyes depends on the partition, which only Slurm knows. */
    if (daemon->intake.phase != INTAKE_LIVE || !daemon->cluster)
        return;
    if (daemon->forecaster_stamp != shelf_stamp(daemon->config, JOB_MODEL_FILE))
        load_forecaster(daemon);
    tracker_advance(daemon->tracker, now);
    if (!daemon->verdicts.verdicts.len)
        return;
    store_begin(daemon->store);
    EACH (verdict, daemon->verdicts.verdicts) {
        const struct cluster_node *node = cluster_node(daemon->cluster, verdict->first_node);
        store_put_verdict(daemon->store, verdict,
                          node && policy_mode(daemon->config, daemon->cluster, node, ACTOR_JOB) >= MODE_ANNOTATE);
    }
    if (daemon_trouble(daemon, TROUBLE_STORE, store_commit(daemon->store, &err), &err))
        records_clear(&daemon->verdicts);
    daemon->notes.waiting = true;
}
