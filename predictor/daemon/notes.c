/* Writes verdicts into jobs' AdminComment, and risks into nodes' Comment: one at a time, and at a gentle pace. The
 * queue of verdicts is in the store, and so outlasts sriskd and slurmdbd. */
#include "daemon/daemon.h"

#include "slurm/execute.h"

#define NOTE_INTERVAL (100 * MILLISECOND)
#define RETRY_NOTE_AFTER (2 * SECOND)
/* A run that slurmdbd still does not know by then never reached it. */
#define GIVE_UP_AFTER (8 * DAY)
enum { SKIPPED_AT_ONCE = 500, ACTIONS_READ = 100 };

struct writing {
    struct task task;
    struct daemon *daemon;
    char *cluster, *note;
    char *node;         /* or NULL, for a job */
    struct records run; /* one job, and its verdict */
    bool active, written;
    struct error error;
};

static void write_note(struct task *task)
{
    struct writing *writing = (struct writing *)task;
    struct comment_edit edit = {note_merge, writing->note};
    const struct job *job = writing->run.jobs.at;
    if (writing->node)
        execute_node_comment(writing->node, edit, &writing->error);
    else if (writing->active)
        writing->written = execute_job_comment(job->number, edit, &writing->error);
    else
        accounting_comment(writing->cluster, job->number, job->start, edit, &writing->written, &writing->error);
}

static void set_due(struct daemon *daemon, const struct verdict *verdict, usec due)
{
    store_begin(daemon->store);
    store_set_verdict_due(daemon->store, verdict, due);
    store_commit(daemon->store, &(struct error){0});
}

static void note_written(struct task *task)
{
    AUTO(free) struct writing *writing = (struct writing *)task;
    struct daemon *daemon = writing->daemon;
    usec now = clock_now();
    bool ok = daemon_trouble(daemon, TROUBLE_NOTES, !writing->error.text[0], &writing->error);
    daemon->notes.next = now + (ok ? NOTE_INTERVAL : RETRY_NOTE_AFTER);
    daemon->notes.busy = false;
    if (!writing->node && daemon->store) {
        usec waited = now - writing->run.jobs.at->end;
        set_due(daemon, writing->run.verdicts.at,
                writing->written || waited > GIVE_UP_AFTER ? 0 : now + CLAMP(waited / 4, SECOND, HOUR));
    }
    records_clear(&writing->run);
    free(writing->cluster);
    free(writing->note);
    free(writing->node);
}

static void submit(struct daemon *daemon, struct writing writing)
{
    writing.task = (struct task){write_note, note_written};
    writing.daemon = daemon;
    writing.cluster = copy_string(daemon->cluster->name);
    daemon->notes.busy = true;
    worker_submit(daemon->link.accounting, memcpy(NEW(struct writing, 1), &writing, sizeof writing));
}

/* What srisk did for a run, such as "checkpoint+requeue". */
static void add_deeds(struct daemon *daemon, const struct job *job, buffer *deeds)
{
    AUTO(json) json_t *actions = ledger_actions(
        daemon->ledger, &(struct ledger_filter){NULL, job->id, job->start, ACTIONS_READ}, &(struct error){0});
    const json_t *action;
    size_t i;
    json_array_foreach (actions, i, action) {
        const char *kind = json_get_text(action, "action");
        bool counts = strcmp(json_get_text(action, "status"), action_status_names[ACTION_DONE]) == 0 &&
                      strcmp(kind, action_kind_names[ACTION_RESTART]) != 0;
        if (counts && json_get_time(action, "time") < job->end + SECOND && !strstr(buffer_text(deeds), kind))
            buffer_printf(deeds, "%s%s", deeds->len ? "+" : "", kind);
    }
}

char *notes_for_requeue(struct daemon *daemon, const struct action *action)
{
    struct job job = {action->job.text, .start = action->job_start, .end = action->time};
    const struct run *run = tracker_find(daemon->tracker, &job);
    AUTO(free) buffer deeds = {0};
    add_deeds(daemon, &job, &deeds);
    buffer_printf(&deeds, "%s%s", deeds.len ? "+" : "", action_kind_names[ACTION_REQUEUE]);
    return note_text(&(struct verdict){job.id, job.start, run ? run->verdict.problem : NAN, .node = action->node},
                     deeds.at);
}

/* Returns whether to look at another at once. */
static bool take_verdict(struct daemon *daemon, usec now)
{
    AUTO(records) struct records run = {0};
    AUTO(free) buffer deeds = {0};
    if (!store_read_due_verdict(daemon->store, now, &run, &daemon->notes.waiting, &(struct error){0}) ||
        !run.verdicts.len)
        return false;
    const struct job *job = run.jobs.at;
    const struct cluster_job *listed = cluster_job(daemon->cluster, job->number);
    const struct cluster_node *node = cluster_node(daemon->cluster, run.verdicts.at->first_node);
    add_deeds(daemon, job, &deeds);
    bool notable = deeds.len || job->state != JOB_STATE_COMPLETED || daemon->config->annotate == ANNOTATE_ALL;
    /* slurmdbd can change only a job's last run. An earlier one's note goes to the controller, for the next to carry.
     */
    bool active = listed && (listed->pending || listed->job.state == JOB_STATE_RUNNING) &&
                  (listed->pending || listed->job.start != job->start);
    /* A run that srisk requeued was given its note beforehand. */
    if (!notable || strstr(buffer_text(&deeds), action_kind_names[ACTION_REQUEUE]) || !job->number ||
        (!active && !daemon->cluster->accounting) ||
        policy_mode(daemon->config, daemon->cluster, node, ACTOR_JOB) < MODE_ANNOTATE) {
        set_due(daemon, run.verdicts.at, 0);
        return true;
    }
    submit(daemon,
           (struct writing){.note = note_text(run.verdicts.at, buffer_text(&deeds)), .run = run, .active = active});
    run = (struct records){0};
    return false;
}

/* To one decimal, so that a node's comment seldom changes. */
static char *node_note(const struct outlook *outlook, uint32_t node)
{
    enum node_condition condition = query_condition(outlook, node);
    float risk = query_risk(outlook, node, condition).within[WITHIN_A_DAY];
    return isnan(risk) ? string_printf("srisk:risk=%s", node_condition_names[condition])
                       : string_printf("srisk:risk=%.1f", risk);
}

/* Goes once round the nodes for each snapshot that is newer than the end of the last round. */
static void take_node(struct daemon *daemon)
{
    struct outlook outlook = daemon_outlook(daemon);
    const struct cluster *cluster = daemon->cluster;
    if (cluster->read_at <= daemon->notes.round_ended)
        return;
    while (daemon->notes.next_node < cluster->nodes.len) {
        const struct cluster_node *node = &cluster->nodes.at[daemon->notes.next_node++];
        AUTO(free) char *note = node_note(&outlook, nodes_find(store_nodes(daemon->store), span_of(node->name)));
        AUTO(free) char *changed = note_merge(note, node->comment);
        if (changed && node_is_up(node) && policy_mode(daemon->config, cluster, node, ACTOR_ANY) >= MODE_ANNOTATE) {
            submit(daemon, (struct writing){.note = TAKE(note), .node = copy_string(node->name)});
            return;
        }
    }
    daemon->notes.next_node = 0;
    daemon->notes.round_ended = outlook.now;
}

void notes_tick(struct daemon *daemon, usec now)
{
    struct notes *notes = &daemon->notes;
    if (notes->busy || now < notes->next || daemon->intake.phase != INTAKE_LIVE || !link_current(daemon, now) ||
        now < daemon->memory.cluster.paused_until)
        return;
    /* They take turns, so that neither can keep the other waiting. */
    notes->nodes_first = !notes->nodes_first;
    if (notes->nodes_first && daemon->config->node_comments)
        take_node(daemon);
    for (int i = 0; !notes->busy && notes->waiting && i < SKIPPED_AT_ONCE && take_verdict(daemon, now); i++)
        continue;
}
