#include "query/query.h"

#include "slurm/hostlist.h"

enum { MAX_ACTIONS = 10000 };

bool query_selects(const json_t *request, const char *key, const char *name)
{
    return !*json_get_text(request, key) || hostlist_has(json_get_text(request, key), name);
}

static bool may_see_action(const struct outlook *outlook, const json_t *action, struct asker asker)
{
    const char *id = json_get_text(action, "job");
    if (asker.admin || !*id)
        return true;
    for (size_t i = 0; outlook->cluster && i < outlook->cluster->jobs.len; i++)
        if (strcmp(outlook->cluster->jobs.at[i].job.id, id) == 0)
            return outlook->cluster->jobs.at[i].uid == asker.uid;
    return false;
}

static json_t *query_actions(const struct outlook *outlook, const json_t *request, struct asker asker,
                             struct error *err)
{
    struct ledger_filter filter = {.since = json_get_time(request, "since"), .most = MAX_ACTIONS};
    AUTO(json) json_t *all = ledger_actions(outlook->ledger, &filter, err);
    json_t *rows = all ? json_array() : NULL, *action;
    size_t i;
    json_array_foreach (all, i, action)
        if (query_selects(request, "name", json_get_text(action, "node")) && may_see_action(outlook, action, asker))
            json_array_append(rows, action);
    return rows;
}

json_t *query_status(const struct outlook *outlook)
{
    const struct model *model = outlook->pipeline->model;
    const struct nodes *nodes = store_nodes(outlook->store);
    const char *objection = pipeline_gate(outlook->pipeline);
    size_t counts[NODE_CONDITIONS] = {0}, held = 0;
    AUTO(free) string_list strangers = {0};
    for (uint32_t node = 0; node < nodes->names.len; node++)
        if (!outlook->cluster || cluster_node(outlook->cluster, nodes->names.at[node]))
            counts[query_condition(outlook, node)]++;
        else if (pipeline_last_line(outlook->pipeline, node))
            PUSH(strangers, nodes->names.at[node]);
    EACH (node, outlook->memory->nodes)
        held += node->drain != UNDONE;
    usec paused_until = outlook->memory->cluster.paused_until;
    AUTO(free) char *others = hostlist_join(&strangers);
    return json_pack("{s:o, s:s, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:s, s:o}", "time",
                     json_time(outlook->now), "mode", mode_names[outlook->config->mode[ACTOR_ANY]], "paused",
                     paused_until > outlook->now, "paused_until",
                     json_time(paused_until > outlook->now && paused_until < FOREVER ? paused_until : 0), "ok",
                     json_count(counts[NODE_OK]), "at_risk", json_count(counts[NODE_AT_RISK]), "failed",
                     json_count(counts[NODE_FAILED]), "unknown", json_count(counts[NODE_UNKNOWN]), "drained",
                     json_count(held), "other_hosts", json_words(*others ? others : NULL), "model_until",
                     json_time(model ? json_get_time(model->report, "until") : 0), "gate", objection ? "shut" : "open",
                     "gate_reason", json_words(objection ? objection : json_get_text(model->report, "gate")));
}

json_t *query_answer(const struct outlook *outlook, const json_t *request, struct asker asker, struct error *err)
{
    const char *what = json_get_text(request, "what");
    bool nodes = strcmp(what, "nodes") == 0, node = strcmp(what, "node") == 0, actions = strcmp(what, "actions") == 0;
    /* Until Slurm has said what is private, everything may be. */
    if (!asker.admin && (nodes || node || actions) && (!outlook->cluster || outlook->cluster->private_nodes))
        return FAIL_NULL(err, "%s",
                         outlook->cluster ? "Slurm's PrivateData keeps nodes from users"
                                          : "sriskd has not heard from Slurm yet");
    json_t *rows = NULL;
    if (nodes || node)
        rows = query_nodes(outlook, request, node, asker, err);
    else if (strcmp(what, "jobs") == 0 || strcmp(what, "job") == 0)
        rows = query_jobs(outlook, request, strcmp(what, "job") == 0, asker, err);
    else if (actions)
        rows = query_actions(outlook, request, asker, err);
    else if (strcmp(what, "status") == 0)
        rows = json_pack("[o]", query_status(outlook));
    else if (strcmp(what, "config") == 0 && asker.admin)
        rows = json_pack("[o]", config_json(outlook->config));
    else
        error_set(err, "only an admin may see that");
    return rows ? json_pack("{s:o}", "rows", rows) : NULL;
}
