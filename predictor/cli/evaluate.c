/* srisk evaluate. */
#include "cli/offline.h"

#include "backtest/backtest.h"
#include "cli/page.h"
#include "report/figures.h"

/* One table of a report. */
struct part {
    const char *key, *title;
    const struct column *columns;
    bool long_list; /* too long for a terminal */
};

struct layout {
    const char *title;
    const struct column *heading;
    const struct part *parts; /* ends with one that has no key */
};

#define SHARE(key) \
    { \
        key, CELL_RISK \
    }

static const struct layout nodes_by_time = {
    "What srisk would have done for this cluster",

    COLUMNS({"since", CELL_TIME}, {"until", CELL_TIME}, {"node_days"}, {"failures"}, {"detected"}, {"in_incidents"},
            {"gate_open"}),
    (const struct part[]){
        {"methods",
         "Predictions, with 95% intervals. The rules predict nothing: they detect failures that have begun (Detected, "
         "above)",
         COLUMNS({"method"}, {"alarms"}, SHARE("f1"), SHARE("precision"), SHARE("recall_1m"),
                 {"false_per_1000_node_days", CELL_DECIMAL})},
        {"methods", "Warning",
         COLUMNS({"method"}, SHARE("recall_5m"), SHARE("recall_30m"), {"median_lead", CELL_DURATION})},
        {"methods", "Node-hours, from replaying the policy, with the rules, over your jobs",
         COLUMNS({"method"}, {"drains"}, {"saved", CELL_DECIMAL}, {"lost", CELL_DECIMAL}, {"net", CELL_DECIMAL},
                 {"checkpointing", CELL_DECIMAL})},
        {"calibration", "The model's alarms, by their risk",
         COLUMNS({"band"}, {"alarms"}, SHARE("mean_risk"), SHARE("came_true"))},
        {"caught", "Failures that were caught",
         COLUMNS({"time", CELL_TIME}, {"node"}, {"kind"}, {"lead", CELL_DURATION}), true},
        {"missed", "Failures that were missed, or came within a minute of the alarm",
         COLUMNS({"time", CELL_TIME}, {"node"}, {"kind"}), true},
        {0}}};

static const struct layout nodes_as_paper = {
    "The node model, by the protocol of its paper",

    COLUMNS({"since", CELL_TIME}, SHARE("first_loss"), SHARE("last_loss")),
    (const struct part[]){
        {"all_events", "Greedy continuations of 16 events from anywhere, by n-gram length",
         COLUMNS({"n"}, SHARE("bleu"), SHARE("rouge"))},
        {"greedy", "A failure in the greedy continuation, on a balanced test set",
         COLUMNS({"events"}, {"cases"}, SHARE("bleu"), SHARE("rouge"), SHARE("f1"), SHARE("mcc"), SHARE("fp_rate"),
                 SHARE("fn_rate"), SHARE("risk_head_mcc"), SHARE("with_trees_mcc"))},
        {"greedy", "The same, by class",
         COLUMNS({"events"}, SHARE("failure_precision"), SHARE("failure_recall"), SHARE("non_failure_precision"),
                 SHARE("non_failure_recall"), SHARE("overall_precision"), SHARE("overall_recall"))},
        {"temperatures", "Sampled continuations of 16 events",
         COLUMNS({"temperature"}, SHARE("bleu"), SHARE("rouge"), SHARE("f1"), SHARE("mcc"))},
        {0}}};

static const struct layout jobs_by_time = {
    "How well srisk forecasts jobs",

    COLUMNS({"since", CELL_TIME}, {"trained_on"}, {"method"}),
    (const struct part[]){{"forecasts", "Will it end FAILED, NODE_FAIL or OUT_OF_MEMORY? Cancelled jobs are left out",
                           COLUMNS({"forecast"}, {"jobs"}, SHARE("auc"), SHARE("brier"), SHARE("precision"),
                                   SHARE("recall"), SHARE("f1"))},
                          {"calibration", "The forecasts at start, by their probability",
                           COLUMNS({"band"}, {"jobs"}, SHARE("mean_risk"), SHARE("came_true"))},
                          {0}}};

static const struct layout jobs_as_paper = {
    "The job model, by the protocol of its paper",

    COLUMNS({"jobs"}, {"trials"}, {"split"}),
    (const struct part[]){{"scores", "From the whole of each job's log, weighted by class",
                           COLUMNS({"task"}, {"features"}, SHARE("precision"), SHARE("recall"), SHARE("f1"))},
                          {"importance", "The most important of tf-idf+temporal+numerical",
                           COLUMNS({"task"}, {"feature"}, SHARE("share"))},
                          {"early", "From the start of the logs of jobs that were still running",
                           COLUMNS({"task"}, {"first"}, {"of"}, SHARE("precision"), SHARE("recall"), SHARE("f1"))},
                          {"cancelled", "How cancelled jobs, which stay out of training, would be classed",
                           COLUMNS({"state"}, SHARE("share"))},
                          {0}}};

static void print_report(const struct layout *layout, const json_t *report)
{
    record_print(layout->heading, report);
    for (const struct part *part = layout->parts; part->key; part++)
        if (!part->long_list && json_array_size(json_object_get(report, part->key))) {
            printf("\n%s:\n", part->title);
            sheet_print_plain(part->columns, json_object_get(report, part->key), "  ");
        }
    if (json_object_get(report, "verdict"))
        printf("\n%s\n", json_get_text(report, "verdict"));
}

static bool save_page(const char *path, const struct layout *layout, json_t *report, struct error *err)
{
    AUTO(free) buffer page = {0};
    html_begin(&page, layout->title);
    if (json_object_get(report, "verdict"))
        html_element(&page, "p class=verdict", json_get_text(report, "verdict"));
    figures_of_evaluation(&page, report);
    html_element(&page, "h2", "The test");
    page_record(&page, layout->heading, report);
    for (const struct part *part = layout->parts; part->key; part++)
        page_table(&page, part->title, part->columns, json_object_get(report, part->key));
    return page_save(&page, path, 0666, err);
}

bool command_evaluate(struct invocation *call, struct error *err)
{
    static const struct {
        json_t *(*run)(struct store *store, const struct training *training, usec split, struct error *err);
        const struct layout *layout;
    } methods[2][2] = {[SUBJECT_NODES] = {{backtest_nodes, &nodes_by_time}, {backtest_nodes_as_paper, &nodes_as_paper}},
                       [SUBJECT_JOBS] = {{backtest_jobs, &jobs_by_time}, {backtest_jobs_as_paper, &jobs_as_paper}}};
    AUTO(site) struct site site = {0};
    struct training training;
    enum subject subject;
    const char *protocol = option_text(call, OPT_PROTOCOL);
    unsigned paper = false;
    usec split = 0;
    if (!subject_of(call, &subject, err) ||
        (protocol && !word_choice(call, protocol, (const char *[]){"time", "paper", NULL}, &paper, err)) ||
        !option_time(call, OPT_SINCE, &split, err) || !site_open(&site, call->config, err) ||
        !training_of(call, &site, &training, err))
        return false;
    AUTO(json) json_t *report = methods[subject][paper].run(site.store, &training, split, err);
    if (report && call->json)
        json_print(report);
    else if (report)
        print_report(methods[subject][paper].layout, report);
    const char *path = option_text(call, OPT_HTML);
    return report && (!path || save_page(path, methods[subject][paper].layout, report, err));
}
