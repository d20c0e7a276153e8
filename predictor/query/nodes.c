/* show nodes, and show node. */
#include "query/query.h"

#include "risk/explain.h"
#include "slurm/hostlist.h"
#include "store/cursor.h"

enum { REASONS_SHOWN = 4, PRECEDENTS_SHOWN = 3, ACTIONS_SHOWN = 5, MAX_FIELDS_ASKED = 32 };

const char *const node_condition_names[NODE_CONDITIONS] = {"unknown", "ok", "at-risk", "failed", "planned"};

enum node_condition query_condition(const struct outlook *outlook, uint32_t node)
{
    const struct watch *watch = pipeline_watch(outlook->pipeline, node);
    const struct health *health = &outlook->pipeline->stream.health;
    if (health_is_planned(health, node, outlook->now))
        return NODE_PLANNED;
    if (alarm_stands(&watch->fault, outlook->now) || health_is_failing(health, node, outlook->now))
        return NODE_FAILED;
    if (alarm_stands(&watch->prediction, outlook->now))
        return NODE_AT_RISK;
    return outlook->is_unknown(outlook->context, node) ? NODE_UNKNOWN : NODE_OK;
}

struct risk query_risk(const struct outlook *outlook, uint32_t node, enum node_condition condition)
{
    bool known = outlook->pipeline->model && (condition == NODE_OK || condition == NODE_AT_RISK);
    return known ? pipeline_risk(outlook->pipeline, node, outlook->now) : (struct risk){NAN, {NAN, NAN, NAN, NAN}};
}

static const struct cluster_node *in_slurm_of(const struct outlook *outlook, uint32_t node)
{
    return outlook->cluster ? cluster_node(outlook->cluster, store_nodes(outlook->store)->names.at[node]) : NULL;
}

static json_t *node_row(const struct outlook *outlook, uint32_t node, const struct cluster_node *in_slurm)
{
    const char *name = store_nodes(outlook->store)->names.at[node];
    const struct watch *watch = pipeline_watch(outlook->pipeline, node);
    const struct node_memory *memory = memory_find_node(outlook->memory, name);
    const struct health *health = &outlook->pipeline->stream.health;
    const struct alarm *alarm = alarm_stands(&watch->fault, outlook->now) ? &watch->fault : &watch->prediction;
    enum node_condition condition = query_condition(outlook, node);
    json_t *row = json_object();
    json_object_set_new_nocheck(row, "node", json_words(name));
    json_object_set_new_nocheck(row, "state", json_string_nocheck(node_condition_names[condition]));
    json_object_set_new_nocheck(row, "risk", json_null());
    struct risk risk = query_risk(outlook, node, condition);
    if (!isnan(risk.within[WITHIN_A_DAY]))
        risk_add_json(&risk, row);
    json_object_set_new_nocheck(row, "offences", json_rounded(health_offences(health, node, outlook->now)));
    json_object_set_new_nocheck(row, "last_line",
                                json_time(pipeline_last_line(outlook->pipeline, node) / SECOND * SECOND));
    if (outlook->cluster)
        json_object_set_new_nocheck(row, "slurm", json_words(in_slurm ? in_slurm->state : "not-a-node"));
    if (alarm_stands(alarm, outlook->now))
        json_object_update_new(row, json_pack("{s:o, s:o, s:o}", "kind", json_words(alarm->kind), "alarm",
                                              json_time(alarm->time), "expires",
                                              json_time(alarm->expires == FOREVER ? 0 : alarm->expires)));
    if (memory && (memory->drain || memory->ignored))
        json_object_set_new_nocheck(row, "action",
                                    json_string(memory->drain == UNDOING ? "releasing"
                                                : memory->drain          ? "drained"
                                                                         : "ignored"));
    return row;
}

/* The line at a time that has the token, or if that is NONE, that made a mark. */
static json_t *logged_line(const struct outlook *outlook, uint32_t node, usec time, uint32_t token)
{
    const struct stream_settings *settings = &outlook->pipeline->stream.settings;
    AUTO(cursor) struct cursor *cursor = cursor_open(outlook->store, time, time + 1, &(struct error){0});
    for (const struct line *line; cursor && (line = cursor_next(cursor));) {
        const struct rule *rule = line->node == node ? rules_match(settings->rules, line) : NULL;
        if (!rule || (token == NONE ? rule->class > RULE_DRAIN
                                    : stream_meaning(settings->vocabulary, rule, line).token != token))
            continue;
        AUTO(free) buffer text = {0};
        buffer_add(&text, line->tag.at, line->tag.len);
        buffer_add(&text, ": ", line->tag.len ? 2 : 0);
        buffer_add(&text, line->message.at, line->message.len);
        return json_text(buffer_span(&text));
    }
    return json_words(token == NONE ? NULL : settings->vocabulary->tokens.at[token].text);
}

/* The window without the lines of the failure itself, if that has come. */
static const window *scored_window(const struct outlook *outlook, uint32_t node, window *events)
{
    EACH (event, *stream_window(&outlook->pipeline->stream, node))
        if (event->time <= pipeline_watch(outlook->pipeline, node)->scored)
            PUSH(*events, *event);
    return events;
}

static json_t *evidence_rows(const struct outlook *outlook, uint32_t node)
{
    const struct pipeline *pipeline = outlook->pipeline;
    const struct watch *watch = pipeline_watch(pipeline, node);
    json_t *rows = json_array();
    AUTO(free) reason_list reasons = {0};
    AUTO(free) window events = {0};
    if (alarm_stands(&watch->fault, outlook->now))
        json_array_append_new(rows,
                              json_pack("{s:o, s:i, s:i, s:o}", "time", json_time(watch->fault.time), "times", 1,
                                        "effect", 1, "line", logged_line(outlook, node, watch->fault.time, NONE)));
    if (pipeline->model && watch->scored > outlook->now - WINDOW_SPAN)
        explain_risk(pipeline->scorer, scored_window(outlook, node, &events),
                     (float)health_offences(&pipeline->stream.health, node, watch->scored), REASONS_SHOWN, &reasons);
    EACH (reason, reasons)
        json_array_append_new(rows,
                              json_pack("{s:o, s:o, s:o, s:o}", "time", json_time(reason->last.time), "times",
                                        json_count(reason->times), "effect", json_rounded(reason->risk_effect), "line",
                                        logged_line(outlook, node, reason->last.time, reason->last.token)));
    return rows;
}

static json_t *precedent_rows(const struct outlook *outlook, uint32_t node)
{
    const struct watch *watch = pipeline_watch(outlook->pipeline, node);
    json_t *rows = json_array();
    AUTO(free) likeness_list alike = {0};
    AUTO(free) window events = {0};
    if (alarm_stands(&watch->prediction, outlook->now))
        explain_precedents(outlook->pipeline->model, scored_window(outlook, node, &events), PRECEDENTS_SHOWN, &alike);
    EACH (like, alike)
        json_array_append_new(rows,
                              json_pack("{s:o, s:o, s:o, s:o}", "time", json_time(like->precedent->time), "node",
                                        json_words(like->precedent->node), "kind", json_words(like->precedent->kind),
                                        "similarity", json_rounded(like->similarity)));
    return rows;
}

static bool add_detail(const struct outlook *outlook, uint32_t node, const struct cluster_node *in_slurm,
                       struct asker asker, json_t *row, struct error *err)
{
    const char *name = store_nodes(outlook->store)->names.at[node];
    json_object_set_new(row, "failures", json_count(health_of(&outlook->pipeline->stream.health, node)->failures));
    json_object_set_new(row, "mode",
                        json_string(mode_names[policy_mode(outlook->config, outlook->cluster, in_slurm, ACTOR_MODEL)]));
    if (in_slurm && *in_slurm->reason)
        json_object_set_new(row, "reason", json_words(in_slurm->reason));
    if (!asker.admin)
        return true;
    json_object_set_new(row, "evidence", evidence_rows(outlook, node));
    json_object_set_new(row, "similar", precedent_rows(outlook, node));
    json_t *actions =
        ledger_actions(outlook->ledger, &(struct ledger_filter){.node = name, .most = ACTIONS_SHOWN}, err);
    json_object_set_new(row, "actions", actions);
    return actions && store_read_reports(outlook->store, name, row, err);
}

json_t *query_node(const struct outlook *outlook, uint32_t node, struct error *err)
{
    AUTO(json) json_t *row = node_row(outlook, node, in_slurm_of(outlook, node));
    return add_detail(outlook, node, in_slurm_of(outlook, node), (struct asker){.admin = true}, row, err) ? TAKE(row)
                                                                                                          : NULL;
}

/* A row for each state, with its nodes as a hostlist. */
static json_t *summary_rows(const struct outlook *outlook, const id_list *ids)
{
    json_t *rows = json_array();
    for (enum node_condition condition = 0; condition < NODE_CONDITIONS; condition++) {
        AUTO(free) string_list names = {0};
        float highest = NAN;
        EACH (node, *ids)
            if (query_condition(outlook, *node) == condition) {
                PUSH(names, store_nodes(outlook->store)->names.at[*node]);
                highest = fmaxf(highest, query_risk(outlook, *node, condition).within[WITHIN_A_DAY]);
            }
        AUTO(free) char *list = hostlist_join(&names);
        if (names.len)
            json_array_append_new(rows, json_pack("{s:s, s:o, s:o, s:o}", "state", node_condition_names[condition],
                                                  "count", json_count(names.len), "risk", json_rounded(highest),
                                                  "nodes", json_words(list)));
    }
    return rows;
}

static bool in_partitions(const struct outlook *outlook, const struct cluster_node *node, const json_t *request)
{
    bool found = !*json_get_text(request, "partitions");
    for (size_t i = 0; node && !found && i < node->partitions.len; i++)
        found = query_selects(request, "partitions", names_text(&outlook->cluster->partitions, node->partitions.at[i]));
    return found;
}

struct selection {
    const struct nodes *nodes;
    id_list *ids;
    struct error missing;
};

static void select_name(void *context, const char *name)
{
    struct selection *selection = context;
    uint32_t node = nodes_find(selection->nodes, span_of(name));
    if (node != NONE && selection->ids->len < MAX_NODES)
        PUSH(*selection->ids, node);
    else if (!selection->missing.text[0])
        error_set(&selection->missing, "srisk knows no node %s", name);
}

static int by_name(const void *a, const void *b, void *nodes)
{
    char *const *names = ((const struct nodes *)nodes)->names.at;
    return strverscmp(names[*(const uint32_t *)a], names[*(const uint32_t *)b]);
}

bool query_select_nodes(const struct nodes *nodes, const char *hostlist, bool every_one, id_list *ids,
                        struct error *err)
{
    struct selection selection = {nodes, ids};
    if (!*hostlist || !hostlist_each(hostlist, select_name, &selection))
        return FAIL(err, "'%s' is not a list of nodes, such as n[1-4],n7", hostlist);
    SORT(*ids, ids_ascending);
    FILTER(id, *ids, id == &LAST(*ids) || id[0] != id[1]);
    return !selection.missing.text[0] || (ids->len && !every_one) || FAIL(err, "%s", selection.missing.text);
}

static void add_cells(json_t *cells, const json_t *row, const json_t *fields)
{
    for (size_t i = 0; i < MIN(json_array_size(fields), MAX_FIELDS_ASKED); i++) {
        json_t *value = json_object_get(row, json_string_value(json_array_get(fields, i)));
        json_array_append(cells, value ? value : json_null());
    }
}

json_t *query_nodes(const struct outlook *outlook, const json_t *request, bool in_full, struct asker asker,
                    struct error *err)
{
    struct nodes *nodes = store_nodes(outlook->store);
    const char *list = json_get_text(request, "name");
    AUTO(free) id_list ids = {0};
    if (*list && !query_select_nodes(nodes, list, false, &ids, err))
        return NULL;
    for (uint32_t node = 0; !*list && node < nodes->names.len; node++)
        PUSH(ids, node);
    FILTER(node, ids,
           in_partitions(outlook, in_slurm_of(outlook, *node), request) &&
               (asker.admin || in_slurm_of(outlook, *node)));
    if (ids.len > 1)
        qsort_r(ids.at, ids.len, sizeof *ids.at, by_name, nodes);
    const json_t *fields = json_object_get(request, "fields");
    if (json_get_flag(request, "summarize"))
        return summary_rows(outlook, &ids);
    AUTO(json) json_t *rows = json_array();
    EACH (node, ids) {
        const struct cluster_node *in_slurm = in_slurm_of(outlook, *node);
        AUTO(json) json_t *row = node_row(outlook, *node, in_slurm);
        if (in_full && !add_detail(outlook, *node, in_slurm, asker, row, err))
            return NULL;
        if (fields)
            add_cells(rows, row, fields);
        else
            json_array_append(rows, row);
    }
    return TAKE(rows);
}
