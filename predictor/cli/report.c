/* srisk report: the fleet at the end of the stored logs, on one page. */
#include "cli/page.h"
#include "cli/show.h"
#include "cli/survey.h"
#include "report/figures.h"

enum { RISKIEST_SHOWN = 10, OFFENDERS_SHOWN = 15, ACTIONS_SHOWN = 50, HOURS_SHOWN = 24, POINTS_AN_HOUR = 6 };
#define LEAST_RISK 0.05
#define LEAST_OFFENCES 1.05

/* A node's risk, as it was scored. */
struct reading_of_risk {
    usec time;
    uint32_t node;
    struct risk risk;
    bool failed;
};

struct fleet {
    struct survey survey;
    ARRAY(struct reading_of_risk) readings;
};

static void fleet_clear(struct fleet *fleet)
{
    survey_close(&fleet->survey);
    free(fleet->readings.at);
}
DEFINE_AUTO_VALUE(fleet, struct fleet, fleet_clear)

static void note_risk(void *context, const struct happening *happening, const struct step *step,
                      const struct alarm *alarm)
{
    struct fleet *fleet = context;
    const struct pipeline *pipeline = fleet->survey.outlook.pipeline;
    const struct watch *watch = pipeline_watch(pipeline, happening->node);
    if (alarm || step->turn != TURN_NONE || (step->notable && watch->scored == happening->time))
        PUSH(fleet->readings, (struct reading_of_risk){
                                  happening->time, happening->node, watch->risk,
                                  alarm_stands(&watch->fault, happening->time) ||
                                      health_is_failing(&pipeline->stream.health, happening->node, happening->time)});
}

static void add_point(point_list *points, const struct reading_of_risk *last, usec time, usec now)
{
    double risk = last->failed ? 1 : risk_after(&last->risk, time - last->time).within[WITHIN_A_DAY];
    if (time >= now - HOURS_SHOWN * HOUR)
        PUSH(*points, (struct point){in_units(time - now, HOUR), risk});
}

/* Risk jumps at each reading, and fades between them. */
static void draw_risk(buffer *page, const struct fleet *fleet, uint32_t node)
{
    AUTO(free) point_list points = {0};
    const struct reading_of_risk *last = &(struct reading_of_risk){0};
    usec now = fleet->survey.outlook.now, time = now - HOURS_SHOWN * HOUR;
    for (size_t i = 0; i <= fleet->readings.len; i++) {
        const struct reading_of_risk *next = i < fleet->readings.len ? &fleet->readings.at[i] : NULL;
        if (next && next->node != node)
            continue;
        for (; time < (next ? next->time : now); time += HOUR / POINTS_AN_HOUR)
            add_point(&points, last, time, now);
        add_point(&points, last, next ? next->time : now, now);
        if (next)
            add_point(&points, last = next, next->time, now);
    }
    figure_of_risk(page, &points, HOURS_SHOWN);
}

static double urgency(const json_t *node)
{
    return json_get_number(node, "risk") +
           (strcmp(json_get_text(node, "state"), node_condition_names[NODE_AT_RISK]) == 0) +
           (strcmp(json_get_text(node, "state"), node_condition_names[NODE_FAILED]) == 0);
}

static double offences(const json_t *node)
{
    return json_get_number(node, "offences");
}

/* The few nodes with the highest measure, if it is at least `least`, in full. */
static json_t *worst_nodes(const struct outlook *outlook, const json_t *nodes, double (*measure)(const json_t *node),
                           double least, size_t most, struct error *err)
{
    AUTO(json) json_t *left = json_copy((json_t *)nodes), *worst = json_array();
    while (json_array_size(left) && json_array_size(worst) < most) {
        size_t top = 0;
        for (size_t i = 1; i < json_array_size(left); i++)
            top = measure(json_array_get(left, i)) > measure(json_array_get(left, top)) ? i : top;
        const json_t *node = json_array_get(left, top);
        if (measure(node) < least)
            break;
        json_t *row =
            query_node(outlook, nodes_find(store_nodes(outlook->store), span_of(json_get_text(node, "node"))), err);
        if (json_array_append_new(worst, row))
            return NULL;
        json_array_remove(left, top);
    }
    return TAKE(worst);
}

static json_t *gather(const struct outlook *outlook, struct error *err)
{
    AUTO(json) json_t *nodes = query_nodes(outlook, NULL, false, (struct asker){.admin = true}, err);
    return json_pack("{s:o, s:O, s:o, s:o, s:o}", "status", query_status(outlook), "nodes", nodes, "riskiest",
                     worst_nodes(outlook, nodes, urgency, LEAST_RISK, RISKIEST_SHOWN, err), "offenders",
                     worst_nodes(outlook, nodes, offences, LEAST_OFFENCES, OFFENDERS_SHOWN, err), "actions",
                     ledger_actions(outlook->ledger, &(struct ledger_filter){.most = ACTIONS_SHOWN}, err));
}

static void add_riskiest(buffer *page, const struct fleet *fleet, const json_t *nodes)
{
    const json_t *node;
    size_t i;
    html_element(page, "h2", json_array_size(nodes) ? "The riskiest nodes" : "No node has a risk of 5% or more");
    json_array_foreach (nodes, i, node) {
        const char *name = json_get_text(node, "node"), *kind = json_get_text(node, "kind");
        AUTO(free) buffer heading = {0};
        buffer_printf(&heading, "%s: %s%s%s", name, json_get_text(node, "state"), *kind ? ", " : "", kind);
        if (json_get_number(node, "risk"))
            buffer_printf(&heading, ", %.0f%% within a day", 100 * json_get_number(node, "risk"));
        html_element(page, "h3", heading.at);
        draw_risk(page, fleet, nodes_find(store_nodes(fleet->survey.site.store), span_of(name)));
        page_table(page, NULL, evidence_columns, json_object_get(node, "evidence"));
    }
}

static void write_page(buffer *page, const struct fleet *fleet, const json_t *report)
{
    const json_t *status = json_object_get(report, "status");
    AUTO(free) char *title = string_printf("The fleet at %s", time_text(json_get_time(status, "time")).text);
    AUTO(free) char *summary = string_printf(
        "Of %zu nodes: %.0f at risk, %.0f failed, %.0f unknown, and %.0f drained by srisk. The gate is %s: %s.",
        json_array_size(json_object_get(report, "nodes")), json_get_number(status, "at_risk"),
        json_get_number(status, "failed"), json_get_number(status, "unknown"), json_get_number(status, "drained"),
        json_get_text(status, "gate"), json_get_text(status, "gate_reason"));
    html_begin(page, title);
    html_element(page, "p class=verdict", summary);
    figure_of_fleet(page, json_object_get(report, "nodes"));
    add_riskiest(page, fleet, json_object_get(report, "riskiest"));
    page_table(page, "Repeat offenders",
               COLUMNS({"node"}, {"offences", CELL_DECIMAL}, {"failures"}, {"state"}, {"last_line", CELL_TIME}),
               json_object_get(report, "offenders"));
    page_table(page, "Recent actions", action_columns, json_object_get(report, "actions"));
}

bool command_report(struct invocation *call, struct error *err)
{
    AUTO(fleet) struct fleet fleet = {0};
    AUTO(free) buffer page = {0};
    const struct outlook *outlook = &fleet.survey.outlook;
    const char *path = option_text(call, OPT_HTML);
    if (!path && !call->json)
        return MISUSE(call, err, "report to where? Use --html FILE, or --json");
    if (!survey_open(&fleet.survey, call->config, err) ||
        !pipeline_replay(outlook->pipeline, outlook->store, outlook->now - HOURS_SHOWN * HOUR - ALARM_STANDS,
                         outlook->now + 1, (struct observer){note_risk, &fleet}, err))
        return false;
    AUTO(json) json_t *report = gather(outlook, err);
    if (report && call->json)
        json_print(report);
    if (!report || !path)
        return report;
    write_page(&page, &fleet, report);
    /* It has log lines, which are for admins alone. */
    return page_save(&page, path, 0600, err);
}
