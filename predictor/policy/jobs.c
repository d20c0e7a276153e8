/* Getting jobs off a node at risk. srisk signals or requeues only a job that asked for it. */
#include "policy/deciding.h"

#include "slurm/hostlist.h"

/* A job on a node with an alarm. A heterogeneous job is its leader. */
struct rescue {
    const struct deciding *deciding;
    const struct subject *subject; /* NULL if no node is the cause */
    const struct cluster_job *job;
    struct job_memory *memory;
};

static struct rescue rescue_of(const struct deciding *deciding, const struct subject *subject,
                               const struct cluster_job *part)
{
    const struct cluster_job *leader = cluster_job(deciding->cluster, part->leader), *job = leader ? leader : part;
    struct job_memory *memory = memory_job(deciding->memory, job->job.number);
    if (!memory->seen)
        memory->seen = deciding->now;
    /* What the job asked for, and where it has been, outlast a run. */
    if (!job->pending && memory->start != job->job.start && !memory->busy &&
        deciding->cluster->read_at > memory->settled) {
        memory->start = job->job.start;
        memory->requeue = memory->checkpoint = UNDONE;
        memory->leaving = memory->saved_state = memory->told = memory->warned = memory->said = 0;
    }
    return (struct rescue){deciding, subject, job, memory};
}

static struct action *about_job(const struct rescue *rescue, struct action *action)
{
    if (action) {
        SET_TEXT(action->job.text, "%s", rescue->job->job.id);
        action->job_number = rescue->job->job.number;
        action->job_start = rescue->job->job.start;
        rescue->memory->busy |= action->status == ACTION_INTENDED;
    }
    return action;
}

static struct action *intend(const struct rescue *rescue, enum action_kind kind, const char *text)
{
    return about_job(rescue, record(rescue->deciding, rescue->subject, kind, ACTION_INTENDED, text));
}

static bool is_ready(const struct rescue *rescue)
{
    return !rescue->memory->busy && rescue->deciding->now >= rescue->memory->retry &&
           rescue->deciding->cluster->read_at > rescue->memory->settled;
}

bool trace_jobs(const struct deciding *deciding, const struct subject *subject)
{
    int64_t here = (int64_t)(hash_span(span_of(subject->memory->name)) >> 1);
    bool travels = false;
    EACH (index, subject->node->jobs) {
        struct rescue rescue = rescue_of(deciding, subject, &deciding->cluster->jobs.at[*index]);
        struct job_memory *memory = rescue.memory;
        /* A job that came after the evidence cannot have caused it. */
        if (rescue.job->job.start > subject->alarm->renewed)
            continue;
        if (!memory->culprit)
            memory->culprit = here;
        if (memory->culprit != here && !memory->suspect) {
            memory->suspect = true;
            about_job(&rescue,
                      record(deciding, subject, ACTION_ALERT, ACTION_NOTED,
                             "trouble has followed this job to a second node, so srisk takes no more action for it"));
        }
        travels |= memory->culprit != here;
    }
    return travels;
}

static void send_checkpoint(const struct rescue *rescue, const struct optin *optin, const char *why)
{
    struct action *action = intend(rescue, ACTION_CHECKPOINT, why);
    action->signal = (int)optin->signal;
    action->batch_only = optin->batch_only;
    rescue->memory->checkpoint = INTENDED;
}

static void tell_once(const struct rescue *rescue, const char *what, const char *why)
{
    AUTO(free) char *text =
        string_printf("srisk: node %s is likely to fail, but %s: %s", rescue->subject->memory->name, what, why);
    if (!rescue->memory->told)
        intend(rescue, ACTION_TELL, text);
    rescue->memory->told = true;
}

static const char *objection_to_requeue(const struct rescue *rescue, const struct optin *optin)
{
    const struct cluster_job *job = rescue->job;
    if (!job->batch)
        return "only batch jobs can be";
    if (!job->requeueable)
        return "it was submitted with --no-requeue, or the cluster forbids it";
    if (optin->append < 0 || (!optin->append && !rescue->deciding->cluster->append_output))
        return "its output would be overwritten; submit it with --open-mode=append";
    if (job->restarts >= rescue->deciding->config->max_restarts)
        return "it has been restarted too often";
    return hostlist_has(job->pinned, rescue->subject->memory->name) ? "it asked for that node by name" : NULL;
}

static void consider_requeue(const struct rescue *rescue, const struct optin *optin)
{
    const struct deciding *deciding = rescue->deciding;
    struct job_memory *memory = rescue->memory;
    if (!memory->leaving && rescue->subject->alarm->risk.within[WITHIN_2_HOURS] < deciding->config->requeue_risk)
        return;
    const char *objection = objection_to_requeue(rescue, optin);
    if (objection) {
        tell_once(rescue, "this job will not be requeued", objection);
        return;
    }
    /* Otherwise the job could land on the same node again. */
    if (!rescue->subject->node->drained)
        return;
    if (!memory->leaving)
        memory->leaving = deciding->now;
    /* A job that may never have had its signal has no reason to have saved anything. */
    bool had_its_chance = deciding->now >= memory->leaving + optin->grace && memory->checkpoint != INTENDED;
    if (memory->saved_state || had_its_chance) {
        memory->requeue = INTENDED;
        intend(rescue, ACTION_REQUEUE, memory->saved_state ? "it has saved its state" : "its grace has ended");
    }
}

static bool is_enforced(const struct rescue *rescue, const struct cluster_node *node, const struct optin *optin)
{
    const struct deciding *deciding = rescue->deciding;
    bool enforced = policy_mode(deciding->config, deciding->cluster, node, ACTOR_JOB) == MODE_ENFORCE &&
                    (!rescue->subject || mode_for_alarm(deciding, rescue->subject) == MODE_ENFORCE);
    if (!enforced && (optin->signal || optin->grace))
        about_job(rescue,
                  record_once(deciding, NULL, &rescue->memory->said, optin->signal ? ACTION_CHECKPOINT : ACTION_REQUEUE,
                              ACTION_OBSERVED, "Mode is not enforce"));
    return enforced;
}

void rescue_jobs(const struct deciding *deciding, const struct subject *subject)
{
    EACH (index, subject->node->jobs) {
        struct rescue rescue = rescue_of(deciding, subject, &deciding->cluster->jobs.at[*index]);
        struct optin optin = rescue.memory->optin;
        struct error mistake;
        bool understood = optin_comment(&optin, rescue.job->comment, &mistake);
        if (!is_ready(&rescue) || rescue.memory->suspect || rescue.memory->requeue == ACHIEVED ||
            !is_enforced(&rescue, subject->node, &optin))
            continue;
        if (optin.signal && !rescue.memory->checkpoint)
            send_checkpoint(&rescue, &optin, alarm_reason(subject->alarm).text);
        else if (optin.grace)
            consider_requeue(&rescue, &optin);
        else if (!understood)
            tell_once(&rescue, "the srisk: token in this job's comment is not understood", "see spank_srisk(8)");
    }
}

/* A forecast of a job's own failure leads to a word or a checkpoint, and never to more. */
static void warn_job(const struct deciding *deciding, const struct job_doubt *doubt)
{
    const struct cluster_job *job = cluster_job(deciding->cluster, doubt->number);
    if (!job || job->job.state != JOB_STATE_RUNNING || !deciding->config->job_warning || is_paused(deciding))
        return;
    const struct job_memory *known = memory_find_job(deciding->memory, job->leader);
    struct optin optin = known ? known->optin : (struct optin){0};
    optin_comment(&optin, job->comment, &(struct error){0});
    if (!optin.signal && !optin.grace)
        return;
    struct rescue rescue = rescue_of(deciding, NULL, job);
    if (!is_ready(&rescue) || rescue.memory->warned ||
        !is_enforced(&rescue, cluster_node(deciding->cluster, job->first_node), &optin))
        return;
    AUTO(free) char *text = string_printf("srisk: jobs like this one mostly fail (p=%.2f); see `srisk show job %s`",
                                          doubt->problem, job->job.id);
    rescue.memory->warned = true;
    if (deciding->config->job_warning == WARNING_CHECKPOINT && optin.signal && !rescue.memory->checkpoint)
        send_checkpoint(&rescue, &optin, text);
    else
        intend(&rescue, ACTION_TELL, text);
}

/* A job that waits has no node to take its mode from. */
static bool enforces_any_job(const struct config *config)
{
    bool enforced = mode_in(config->mode, ACTOR_JOB) == MODE_ENFORCE;
    EACH (scope, config->scopes)
        enforced |= mode_in(scope->mode, ACTOR_JOB) == MODE_ENFORCE;
    return enforced;
}

static bool any_part_is_completing(const struct cluster *cluster, const struct cluster_job *job)
{
    EACH (part, cluster->jobs)
        if (part->leader == job->leader && part->completing)
            return true;
    return false;
}

void follow_up_jobs(const struct deciding *deciding)
{
    EACH (doubt, deciding->situation->doubts)
        warn_job(deciding, doubt);
    EACH (memory, deciding->memory->jobs) {
        const struct cluster_job *job = cluster_job(deciding->cluster, (uint32_t)memory->number);
        struct rescue rescue = {deciding, NULL, job, memory};
        /* Kept coarse, so that it need not be saved again and again. */
        if (job && memory->seen < deciding->now - DAY)
            memory->seen = deciding->now;
        if (!memory->requeue || memory->requeue == UNDOING || !is_ready(&rescue))
            continue;
        bool running = job && job->job.state == JOB_STATE_RUNNING && job->job.start == memory->start;
        if (memory->requeue == INTENDED && job && job->pending)
            about_job(&rescue, record(deciding, NULL, ACTION_REQUEUE, ACTION_DONE, "confirmed by Slurm"));
        memory->requeue = running ? UNDONE : job && (job->pending || job->completing) ? ACHIEVED : UNDOING;
        /* Slurm sets its two-minute delay when the old run has been cleaned up, so ours must come after. */
        if (memory->requeue == ACHIEVED && job->pending && !any_part_is_completing(deciding->cluster, job) &&
            !is_paused(deciding) && enforces_any_job(deciding->config))
            intend(&rescue, ACTION_RESTART, "it need not wait for Slurm's requeue delay")->quiet = true;
    }
}

void settle_job(struct job_memory *job, const struct action *action, usec now)
{
    bool done = action->status == ACTION_DONE, certain = action->status != ACTION_UNCERTAIN;
    job->busy = false;
    job->settled = now;
    if (action->status == ACTION_FAILED)
        job->retry = now + RETRY_AFTER;
    if (action->kind == ACTION_CHECKPOINT && certain)
        job->checkpoint = done ? ACHIEVED : UNDONE;
    else if (action->kind == ACTION_REQUEUE && certain)
        job->requeue = done ? ACHIEVED : UNDONE;
    else if (action->kind == ACTION_RESTART)
        job->requeue = UNDOING;
}
