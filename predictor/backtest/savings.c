#include "backtest/savings.h"

#include "policy/policy.h"

/* How near a job's end must be to a failure to be its doing. Slurm takes some minutes to notice a dead node. */
#define KILLED_WITHIN (15 * MINUTE)
#define POLICY_INTERVAL (10 * MINUTE)

struct change {
    enum { FAULT, DOWN, BACK } kind;
    usec time;
    uint32_t node;
    struct alarm alarm;
};

struct period {
    usec since, until;
    struct nodes *nodes;
    struct pipeline *pipeline; /* with no model */
    ARRAY(struct change) changes;
    struct records records;
    ARRAY(id_list) jobs_of_node;
    id_list sizes; /* of each job */
};

static void note_change(void *context, const struct happening *happening, const struct step *step,
                        const struct alarm *alarm)
{
    struct period *period = context;
    const struct node_health *health = health_of(&period->pipeline->stream.health, happening->node);
    if (alarm)
        PUSH(period->changes, (struct change){FAULT, happening->time, happening->node, *alarm});
    else if (happening->kind == HAPPENING_OUTAGE_START && health->outage == happening->time)
        PUSH(period->changes, (struct change){DOWN, happening->time, happening->node});
    else if (step->turn == TURN_FRESH && !health->outage)
        PUSH(period->changes, (struct change){BACK, happening->time, happening->node});
}

struct period *period_new(struct store *store, const struct rules *rules, usec since, usec until, struct error *err)
{
    AUTO(period) struct period *period = NEW(struct period, 1);
    AUTO(free) id_list ids = {0};
    *period = (struct period){since, until, store_nodes(store), pipeline_new(rules, NULL)};
    if (!pipeline_replay(period->pipeline, store, since, until, (struct observer){note_change, period}, err) ||
        !store_read_jobs(store, since, until, &period->records, err))
        return NULL;
    EACH (job, period->records.jobs) {
        job->end = job->end ? job->end : until;
        nodes_of_hostlist(period->nodes, job->nodes, &ids);
        EXTEND(period->jobs_of_node, period->nodes->names.len);
        EACH (node, ids)
            PUSH(period->jobs_of_node.at[*node], (uint32_t)period->sizes.len);
        PUSH(period->sizes, (uint32_t)ids.len);
    }
    EXTEND(period->jobs_of_node, period->nodes->names.len);
    return TAKE(period);
}

void period_free(struct period *period)
{
    EACH (jobs, period->jobs_of_node)
        free(jobs->at);
    free(period->jobs_of_node.at);
    free(period->changes.at);
    free(period->sizes.at);
    records_clear(&period->records);
    pipeline_free(period->pipeline);
    free(period);
}

bool period_has_jobs(const struct period *period)
{
    EACH (size, period->sizes)
        if (*size)
            return true;
    return false;
}

struct replay {
    const struct period *period;
    struct config config;
    struct cluster *cluster; /* its nodes are in the order of the store's */
    struct evidence *evidence;
    usec *drained_at;
    id_list alarmed;
    struct memory memory;
    struct map counted_jobs;
    struct savings savings;
    float_list nets;
};

static const struct failure *killer_of(const struct period *period, const struct job *job, uint32_t node)
{
    if (job->state == JOB_STATE_COMPLETED || job->state == JOB_STATE_RUNNING)
        return NULL;
    EACH (failure, period->pipeline->stream.health.failures)
        if (failure->node == node && llabs(failure->time - job->end) <= KILLED_WITHIN)
            return failure;
    return NULL;
}

static void account_drain(struct replay *replay, uint32_t node, usec end)
{
    const struct period *period = replay->period;
    usec start = replay->drained_at[node], empty_from = start;
    double saved = 0;
    if (!start)
        return;
    EACH (index, period->jobs_of_node.at[node]) {
        const struct job *job = &period->records.jobs.at[*index];
        if (job->end <= start || job->start >= end)
            continue;
        if (job->start <= start)
            empty_from = MAX(empty_from, job->end);
        const struct failure *killer = killer_of(period, job, node);
        if (!killer || killer->time > end || map_get(&replay->counted_jobs, *index) != NONE)
            continue;
        map_put(&replay->counted_jobs, *index, 0);
        if (job->start > start)
            saved += period->sizes.at[*index] * in_units(job->end - job->start, HOUR);
        else if (killer->time - start >= MINUTE)
            replay->savings.checkpointing += period->sizes.at[*index] * in_units(start - job->start, HOUR);
    }
    double lost = in_units(MAX(end - empty_from, 0), HOUR);
    replay->savings.drains++;
    replay->savings.saved += saved;
    replay->savings.lost += lost;
    PUSH(replay->nets, (float)(saved - lost));
    replay->drained_at[node] = 0;
}

static void resume(struct replay *replay, uint32_t node, usec now)
{
    account_drain(replay, node, now);
    replay->cluster->nodes.at[node].drained = replay->cluster->nodes.at[node].down = false;
    replay->cluster->nodes.at[node].reason = "";
}

static struct evidence evidence_of(const void *context, const char *name)
{
    const struct replay *replay = context;
    return replay->evidence[cluster_node(replay->cluster, name) - replay->cluster->nodes.at];
}

static void forget(void *context, const char *kind, const char *name, const json_t *value)
{
}

static void decide(struct replay *replay, usec now)
{
    struct cluster *cluster = replay->cluster;
    struct situation situation = {now, &replay->config, cluster, .evidence_of = evidence_of, replay};
    AUTO(free) action_list actions = {0};
    cluster->read_at = now;
    FILTER(node, replay->alarmed,
           alarm_stands(&replay->evidence[*node].prediction, now) || alarm_stands(&replay->evidence[*node].fault, now));
    EACH (node, replay->alarmed)
        PUSH(situation.alarmed, cluster->nodes.at[*node].name);
    policy_decide(&situation, &replay->memory, &actions);
    free(situation.alarmed.at);
    EACH (action, actions) {
        if (action->status != ACTION_INTENDED)
            continue;
        uint32_t node = (uint32_t)(cluster_node(cluster, action->node) - cluster->nodes.at);
        if (action->kind == ACTION_DRAIN) {
            cluster->nodes.at[node].drained = true;
            cluster->nodes.at[node].reason = names_keep(&cluster->text, span_of(action->text));
            replay->drained_at[node] = now;
        } else {
            resume(replay, node, now);
        }
        action->status = ACTION_DONE;
        policy_settle(&replay->memory, action, now - 1);
    }
    /* What only an admin may release is taken to wait a day for one. */
    EACH (memory, replay->memory.nodes)
        memory->release_asked |= memory->drain && memory->rounds[0] < now - DAY && (memory->fault || memory->stuck);
    memory_save(&replay->memory, now, forget, NULL);
}

static void apply(struct replay *replay, const struct change *change)
{
    struct evidence *evidence = &replay->evidence[change->node];
    if (change->kind == FAULT) {
        *(change->alarm.source == ALARM_RULE ? &evidence->fault : &evidence->prediction) = change->alarm;
        PUSH(replay->alarmed, change->node);
    } else if (change->kind == DOWN) {
        account_drain(replay, change->node, change->time);
        replay->cluster->nodes.at[change->node].down = true;
    } else {
        resume(replay, change->node, change->time);
        *evidence = (struct evidence){0};
    }
}

struct savings savings_of(const struct period *period, const struct config *config, const alarm_list *predictions)
{
    size_t count = period->jobs_of_node.len;
    AUTO(cluster) struct cluster *cluster = NEW(struct cluster, 1);
    AUTO(free) struct evidence *evidence = NEW(struct evidence, count);
    AUTO(free) usec *drained_at = NEW(usec, count);
    /* The site's caps, on one partition of all its nodes. */
    struct replay replay = {period,
                            {.mode = {MODE_ENFORCE},
                             .max_drain_percent = config->max_drain_percent,
                             .max_out_percent = config->max_out_percent,
                             .max_drains_per_hour = config->max_drains_per_hour,
                             .max_rounds = config->max_rounds},
                            cluster,
                            evidence,
                            drained_at};
    for (size_t node = 0; node < count; node++) {
        PUSH(cluster->nodes, (struct cluster_node){period->nodes->names.at[node], .reason = ""});
        PUSH(LAST(cluster->nodes).partitions, names_add(&cluster->partitions, SPAN("all")));
    }
    cluster_index(cluster);
    size_t changed = 0, predicted = 0;
    for (usec now = period->since; now < period->until;) {
        for (; changed < period->changes.len && period->changes.at[changed].time <= now; changed++)
            apply(&replay, &period->changes.at[changed]);
        for (; predicted < predictions->len && predictions->at[predicted].time <= now; predicted++)
            apply(&replay, &(struct change){FAULT, now, predictions->at[predicted].node, predictions->at[predicted]});
        decide(&replay, now);
        now = MIN(now + POLICY_INTERVAL, changed < period->changes.len ? period->changes.at[changed].time : FOREVER);
        now = MIN(now, predicted < predictions->len ? predictions->at[predicted].time : FOREVER);
    }
    for (uint32_t node = 0; node < count; node++)
        account_drain(&replay, node, period->until);
    replay.savings.net = estimate_sum(&replay.nets);
    memory_clear(&replay.memory);
    map_clear(&replay.counted_jobs);
    free(replay.alarmed.at);
    free(replay.nets.at);
    return replay.savings;
}
