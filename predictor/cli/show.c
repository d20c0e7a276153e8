#include "cli/show.h"

#include <time.h>

static const struct column node_columns[] = {{"node"},
                                             {"state"},
                                             {"risk", CELL_RISK},
                                             {"risk_2h", CELL_RISK},
                                             {"risk_30m", CELL_RISK, true},
                                             {"risk_5m", CELL_RISK, true},
                                             {"expected_in", CELL_DURATION, true},
                                             {"kind"},
                                             {"alarm", CELL_TIME, true},
                                             {"expires", CELL_TIME, true},
                                             {"offences", CELL_DECIMAL},
                                             {"failures", .extra = true},
                                             {"last_line", CELL_TIME},
                                             {"slurm"},
                                             {"action"},
                                             {"mode", .extra = true},
                                             {"boot_id", .extra = true},
                                             {"kernel", .extra = true},
                                             {"reason", .extra = true},
                                             {0}};
const struct column action_columns[] = {{"time", CELL_TIME}, {"action"},          {"status"}, {"node"}, {"job"},
                                        {"source"},          {"risk", CELL_RISK}, {"reason"}, {0}};
const struct column evidence_columns[] = {{"time", CELL_TIME}, {"times"}, {"effect", CELL_RISK}, {"line"}, {0}};
static const struct column summary_columns[] = {{"state"}, {"count"}, {"risk", CELL_RISK}, {"nodes"}, {0}};
static const struct column status_columns[] = {{"version"},
                                               {"state"},
                                               {"mode"},
                                               {"paused"},
                                               {"paused_until", CELL_TIME},
                                               {"started", CELL_TIME},
                                               {"time", CELL_TIME},
                                               {"slurm"},
                                               {"slurm_read", CELL_TIME},
                                               {"ok"},
                                               {"at_risk"},
                                               {"failed"},
                                               {"unknown"},
                                               {"drained"},
                                               {"other_hosts"},
                                               {"lines"},
                                               {"scored"},
                                               {"lag", CELL_DURATION},
                                               {"model_until", CELL_TIME},
                                               {"gate"},
                                               {"gate_reason"},
                                               {0}};
static const struct column job_columns[] = {{"job"},
                                            {"user"},
                                            {"name", .extra = true},
                                            {"partition"},
                                            {"state"},
                                            {"start", CELL_TIME},
                                            {"end", CELL_TIME, true},
                                            {"nodes"},
                                            {"problem", CELL_RISK},
                                            {"likeliest"},
                                            {"cause", .extra = true},
                                            {"cause_node", .extra = true},
                                            {"fault", .extra = true},
                                            {"states", CELL_RISK, true},
                                            {"reasons"},
                                            {0}};

/* The lists within a record. */
static const struct {
    const char *key, *title;
    const struct column *columns;
} sections[] = {
    {"evidence", "Evidence, with how much each adds to the risk", evidence_columns},
    {"similar", "Similar failures", COLUMNS({"time", CELL_TIME}, {"node"}, {"kind"}, {"similarity", CELL_RISK})},
    {"jobs", "Jobs that the plugin reported",
     COLUMNS({"job"}, {"uid"}, {"start", CELL_TIME}, {"end", CELL_TIME}, {"exit_code"})},
    {"actions", "Actions", action_columns},
    {"timeline", "Timeline", COLUMNS({"time", CELL_TIME}, {"event"})},
    {"sources", "Sources",
     COLUMNS({"source"}, {"state"}, {"trust"}, {"files"}, {"lines"}, {"unreadable"}, {"received", CELL_TIME},
             {"problem"})},
    {"errors", "Errors", COLUMNS({"part"}, {"error"})},
};

enum topic { NODES, NODE, JOBS, JOB, ACTIONS, STATUS, CONFIG };
static const char *const topic_names[] = {"nodes", "node", "jobs", "job", "actions", "status", "config", NULL};
static const struct column *const topic_columns[] = {node_columns, node_columns,   job_columns,
                                                     job_columns,  action_columns, status_columns};

static void print_record(const struct column *columns, const json_t *record)
{
    record_print(columns, record);
    for (size_t i = 0; i < COUNT(sections); i++)
        if (json_array_size(json_object_get(record, sections[i].key))) {
            printf("   %s:\n", sections[i].title);
            sheet_print_plain(sections[i].columns, json_object_get(record, sections[i].key), "      ");
        }
}

/* In srisk.conf's own form. */
static void print_settings(json_t *settings, const char *separator)
{
    const char *key, *before = "";
    json_t *value;
    json_object_foreach (settings, key, value) {
        AUTO(free) char *text = cell_text(value, CELL_PLAIN);
        const char *quote = strpbrk(text, " #") ? "\"" : "";
        if (json_is_null(value) || json_is_array(value))
            continue;
        printf("%s%s=%s%s%s", before, key, quote, text, quote);
        before = separator;
    }
    putchar('\n');
}

static void print_config(json_t *config)
{
    static const char *const lists[] = {"Sources", "Scopes"};
    print_settings(config, "\n");
    for (size_t list = 0; list < COUNT(lists); list++)
        for (size_t i = 0; i < json_array_size(json_object_get(config, lists[list])); i++)
            print_settings(json_array_get(json_object_get(config, lists[list]), i), " ");
}

static bool print_answer(struct invocation *call, enum topic topic, json_t *rows, struct error *err)
{
    bool as_table = call->json || option_text(call, OPT_FORMAT) || option_text(call, OPT_PARSABLE);
    if (topic == CONFIG && call->json)
        json_print(json_array_get(rows, 0));
    else if (topic == CONFIG)
        print_config(json_array_get(rows, 0));
    else if (as_table || topic == NODES || topic == JOBS || topic == ACTIONS)
        return sheet_print(call, option_text(call, OPT_SUMMARIZE) ? summary_columns : topic_columns[topic], rows, err);
    else
        for (size_t i = 0; i < json_array_size(rows); i++) {
            fputs(i ? "\n" : "", stdout);
            print_record(topic_columns[topic], json_array_get(rows, i));
        }
    return true;
}

/* Makes objects of rows that came as bare values. */
static json_t *rows_of(json_t *values, const json_t *fields)
{
    size_t width = json_array_size(fields);
    json_t *rows = width ? json_array() : json_incref(values), *row = NULL;
    for (size_t i = 0; width && i < json_array_size(values); i++) {
        if (i % width == 0)
            json_array_append_new(rows, row = json_object());
        json_object_set_nocheck(row, json_string_value(json_array_get(fields, i % width)), json_array_get(values, i));
    }
    return rows;
}

bool show_from(struct invocation *call, show_source *source, struct error *err)
{
    enum topic topic;
    usec since = 0;
    double interval = 0;
    const char *name = call->arguments.len > 1 ? call->arguments.at[1] : NULL;
    if (!word_choice(call, call->arguments.at[0], topic_names, &topic, err) ||
        !option_time(call, OPT_SINCE, &since, err) || !option_number(call, OPT_ITERATE, 0.1, 86400, &interval, err))
        return false;
    if (name ? topic >= STATUS : topic == JOB)
        return MISUSE(call, err, "show %s %s", topic_names[topic], name ? "takes no name" : "needs a job's id");
    bool summarize = option_text(call, OPT_SUMMARIZE);
    if (summarize && topic != NODES)
        return MISUSE(call, err, "--summarize applies only to show nodes");
    AUTO(json) json_t *request =
        json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:b}", "command", "show", "what", topic_names[topic], "name",
                  json_words(name), "partitions", json_words(option_text(call, OPT_PARTITION)), "users",
                  json_words(option_text(call, OPT_USER)), "since", json_time(since), "summarize", summarize);
    if (topic == NODES && !summarize && !call->json)
        json_object_set_new(request, "fields", sheet_keys(call, node_columns));
    for (;;) {
        AUTO(json) json_t *reply = source(call, request, err);
        AUTO(json) json_t *rows = rows_of(json_object_get(reply, "rows"), json_object_get(request, "fields"));
        if (!reply || !print_answer(call, topic, rows, err))
            return false;
        if (!interval || fputs(call->json ? "" : "\n", stdout) < 0 || fflush(stdout))
            return true;
        nanosleep(&(struct timespec){(time_t)interval, (long)(interval * 1e9) % 1000000000}, NULL);
    }
}
