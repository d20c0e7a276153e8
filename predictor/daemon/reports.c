/* What the plugin reports, and what it is told in return. */
#include "daemon/daemon.h"

#include <unistd.h>

static void note_optin(struct daemon *daemon, const json_t *report, uint32_t number)
{
    const json_t *checkpoint = json_object_get(report, "checkpoint"), *requeue = json_object_get(report, "requeue");
    const json_t *append = json_object_get(report, "append");
    const char *event = json_get_text(report, "event");
    /* Any job may yet ask through its comment, and then its mode matters. */
    if ((!checkpoint && !requeue && !append) || strcmp(event, "end") == 0)
        return;
    struct job_memory *job = memory_job(&daemon->memory, number);
    struct error ignored;
    job->seen = job->seen ? job->seen : clock_now();
    if (checkpoint)
        optin_checkpoint(&job->optin, span_of(json_get_text(report, "checkpoint")), &ignored);
    if (requeue)
        optin_requeue(&job->optin, span_of(json_get_text(report, "requeue")), &ignored);
    if (append && strcmp(event, "script") == 0)
        job->optin.append = json_is_true(append) ? 1 : -1;
    daemon->undecided = true;
}

static bool store_report(struct daemon *daemon, const json_t *report, const char *node, struct error *err)
{
    const char *event = json_get_text(report, "event");
    const json_t *status = json_object_get(report, "status");
    usec now = clock_now();
    bool end = strcmp(event, "end") == 0;
    struct job_report job = {(uint32_t)json_get_integer(report, "job"),
                             (uint32_t)json_get_integer(report, "restarts"),
                             (uint32_t)json_get_integer(report, "uid"),
                             node,
                             end ? 0 : now,
                             end ? now : 0,
                             status ? (int)(json_integer_value(status) & 0xffff) : -1};
    store_begin(daemon->store);
    bool rebooted = *json_get_text(report, "boot_id") &&
                    store_put_node_report(daemon->store, node, now, json_get_text(report, "boot_id"),
                                          json_get_text(report, "kernel"));
    if (job.number)
        store_put_job_report(daemon->store, &job);
    /* A report that comes with a job may be long after the boot, and after new trouble. */
    return store_commit(daemon->store, err) &&
           (!rebooted || job.number || intake_mark(daemon, node, MARK_BOOT_ID, err));
}

/* The riskiest of a starting job's nodes, if srisk would act on it. */
static json_t *warning_for(struct daemon *daemon, const char *hostlist)
{
    const struct nodes *nodes = store_nodes(daemon->store);
    const struct alarm *worst = NULL;
    usec now = clock_now();
    AUTO(free) id_list ids = {0};
    if (daemon->cluster && daemon->memory.cluster.paused_until < now)
        query_select_nodes(nodes, hostlist, false, &ids, &(struct error){0});
    EACH (node, ids) {
        const struct watch *watch = pipeline_watch(daemon->pipeline, *node);
        const struct alarm *alarm = alarm_stands(&watch->fault, now) ? &watch->fault : &watch->prediction;
        if (!alarm_stands(alarm, now) || !alarm->proved || !alarm->earned || alarm->fleet ||
            (worst && worst->risk.within[WITHIN_A_DAY] >= alarm->risk.within[WITHIN_A_DAY]))
            continue;
        const struct cluster_node *in_slurm = cluster_node(daemon->cluster, nodes->names.at[*node]);
        if (policy_mode(daemon->config, daemon->cluster, in_slurm, ACTOR_JOB) == MODE_ENFORCE &&
            policy_mode(daemon->config, daemon->cluster, in_slurm,
                        alarm->source == ALARM_RULE ? ACTOR_RULE : ACTOR_MODEL) == MODE_ENFORCE)
            worst = alarm;
    }
    return worst ? json_pack("{s:o, s:o}", "node", json_words(nodes->names.at[worst->node]), "risk",
                             json_rounded(worst->risk.within[WITHIN_A_DAY]))
                 : json_object();
}

json_t *requests_report(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err)
{
    const char *host = json_get_text(request, "node"), *nodes = json_get_text(request, "nodes");
    bool from_slurmd = sender.uid == 0 || sender.uid == (daemon->cluster ? daemon->cluster->slurmd_uid : geteuid());
    if (!from_slurmd)
        return FAIL_NULL(err, "permission denied: only root and SlurmdUser may report");
    if (!*host || strlen(host) > MAX_NAME_BYTES)
        return FAIL_NULL(err, "the report names no node");
    if (json_get_integer(request, "job") > 0)
        note_optin(daemon, request, (uint32_t)json_get_integer(request, "job"));
    if (!daemon->pipeline)
        return json_object();
    uint32_t node = nodes_find(store_nodes(daemon->store), span_of(host));
    if (!store_report(daemon, request, node == NONE ? host : store_nodes(daemon->store)->names.at[node], err))
        return NULL;
    return json_get_flag(request, "one_way") ? json_object() : warning_for(daemon, *nodes ? nodes : host);
}
