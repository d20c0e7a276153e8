/* The node model beside its baselines, on time that none of them has seen. */
#include "backtest/backtest.h"

#include "backtest/savings.h"
#include "events/census.h"
#include "risk/gate.h"

enum { CONTINUATION = 4, SWEEP_STEPS = 20 };
#define TRAINING_SHARE 0.7

enum method { MODEL, DECODERS, TREES, PAPERS_RULE, HISTORY, RULES, METHODS };
static const char *const method_names[METHODS] = {
    "model", "decoders alone", "trees alone", "the paper's rule", "failure history", "rules alone"};

struct backtest {
    const struct training *training;
    const struct model *model;
    const struct nodes *nodes;
    struct examples examples;
    struct opinion *opinions;
    struct period *period;
    usec since, until;
};

static float foresees_failure(const struct backtest *test, struct pass *pass, const struct example *example)
{
    const struct model *model = test->model;
    const struct decoder *decoder = model->members.at[0].decoder;
    struct generated next[CONTINUATION];
    size_t count = MIN(CONTINUATION, decoder->shape.context);
    AUTO(free) window events = {0};
    examples_window(&test->examples, example, &events);
    symbols_continue(&model->symbols, pass, decoder, &events, (struct decoding){0}, count, next);
    while (count--)
        if (model->vocabulary->tokens.at[next[count].token].failure)
            return 1;
    return 0;
}

static float *scores_of(const struct backtest *test, enum method method)
{
    AUTO(pass) struct pass *pass = pass_new();
    float *scores = NEW(float, test->examples.list.len);
    for (size_t i = 0; method != RULES && i < test->examples.list.len; i++) {
        const struct opinion *opinion = &test->opinions[i];
        const struct example *example = &test->examples.list.at[i];
        scores[i] = method == MODEL      ? opinion_score(opinion)
                    : method == DECODERS ? opinion->decoder[WITHIN_A_DAY]
                    : method == TREES    ? opinion->trees
                    : method == HISTORY  ? example->offences
                                         : foresees_failure(test, pass, example);
    }
    return scores;
}

/* Returns a row of results, and sets the examples that raised alarms. */
static json_t *try_threshold(const struct backtest *test, const float *scores, float threshold, id_list *raised)
{
    AUTO(free) float_list leads = {0};
    AUTO(free) alarm_list alarms = {0};
    raised->len = 0;
    struct results results =
        trial_run(&(struct trial){&test->examples, scores, test->since, test->until}, threshold, raised);
    EACH (index, *raised) {
        const struct example *example = &test->examples.list.at[*index];
        if (example->failure != NONE)
            PUSH(leads, (float)in_units(examples_lead(&test->examples, example), SECOND));
        PUSH(alarms,
             (struct alarm){example->time, example->time, example->time + ALARM_STANDS, example->node, ALARM_MODEL,
                            "failure", scorer_calibrate(test->model, &test->opinions[*index]), true, true});
    }
    json_t *row = results_json(&results);
    json_object_set_new(row, "false_per_1000_node_days",
                        estimate_json(estimate_rate(results.wrong, test->examples.node_days / 1000)));
    json_object_set_new(row, "median_lead", leads.len ? estimate_json(estimate_median(&leads)) : json_null());
    if (period_has_jobs(test->period)) {
        struct savings savings = savings_of(test->period, test->training->config, &alarms);
        json_object_update_new(row, json_pack("{s:o, s:o, s:o, s:o, s:o}", "drains", json_count(savings.drains),
                                              "saved", json_rounded(savings.saved), "lost", json_rounded(savings.lost),
                                              "net", estimate_json(savings.net), "checkpointing",
                                              json_rounded(savings.checkpointing)));
    }
    return row;
}

/* The model at other thresholds, from the lowest risk up. */
static json_t *sweep_thresholds(const struct backtest *test)
{
    AUTO(free) float *risks = scores_of(test, MODEL);
    AUTO(free) id_list raised = {0};
    json_t *rows = json_array();
    for (size_t i = 0; i < test->examples.list.len; i++)
        risks[i] = calibration_apply(&test->model->calibrations[WITHIN_A_DAY], risks[i]);
    for (int step = 1; step < SWEEP_STEPS; step++) {
        json_t *row = try_threshold(test, risks, (float)step / SWEEP_STEPS, &raised);
        json_object_set_new(row, "threshold", json_rounded((double)step / SWEEP_STEPS));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Adds the calibration of the model's alarms, and the failures that they caught and missed. */
static void review_alarms(const struct backtest *test, const id_list *raised, json_t *report)
{
    const failure_list *failures = &test->examples.failures;
    AUTO(free) scored_list risks = {0};
    AUTO(free) usec *leads = NEW(usec, failures->len);
    json_t *caught = json_array(), *missed = json_array();
    EACH (index, *raised) {
        const struct example *example = &test->examples.list.at[*index];
        float risk = scorer_calibrate(test->model, &test->opinions[*index]).within[WITHIN_A_DAY];
        if (!example->unknown)
            PUSH(risks, (struct scored){risk, example->failure != NONE});
        if (example->failure != NONE)
            leads[example->failure] = examples_lead(&test->examples, example);
    }
    EACH (failure, *failures) {
        usec lead = leads[failure - failures->at];
        json_array_append_new(lead >= warnings[0] ? caught : missed,
                              json_pack("{s:o, s:o, s:o, s:o}", "time", json_time(failure->time), "node",
                                        json_words(test->nodes->names.at[failure->node]), "kind",
                                        json_words(failure->silent ? "down" : failure->kind), "lead", json_time(lead)));
    }
    json_object_update_new(report, json_pack("{s:o, s:o, s:o}", "calibration", calibration_json(&risks, "alarms"),
                                             "caught", caught, "missed", missed));
}

static json_t *try_method(const struct backtest *test, enum method method, float threshold, json_t *report)
{
    AUTO(free) float *scores = scores_of(test, method);
    AUTO(free) id_list raised = {0};
    json_t *row = json_pack("{s:s}", "method", method_names[method]);
    json_object_update_new(row, try_threshold(test, scores, threshold, &raised));
    if (method == MODEL) {
        json_object_set(row, "threshold", json_object_get(test->model->report, "threshold"));
        json_object_set_new(report, "sweep", sweep_thresholds(test));
        review_alarms(test, &raised, report);
    }
    return row;
}

static json_t *verdict(const struct backtest *test, const json_t *methods)
{
    const json_t *model = json_array_get(methods, MODEL), *net = json_object_get(model, "net");
    double recall = json_get_number(json_object_get(model, "recall_1m"), "value");
    AUTO(free) buffer text = {0};
    buffer_printf(
        &text,
        "The model warned of %.0f%% of %zu failures at least a minute ahead, and %.0f of its %.0f alarms were false. ",
        100 * recall, test->examples.failures.len, json_get_number(model, "false_alarms"),
        json_get_number(model, "alarms"));
    bool holds = json_get_number(json_object_get(model, "precision"), "low") > test->training->config->min_precision;
    if (!model_may_act(test->model))
        buffer_printf(&text, "It has not earned the right to act (%s), so rely on the rules. ",
                      json_get_text(test->model->report, "gate"));
    else if (!holds)
        buffer_printf(&text,
                      "It passed its gate, but its precision did not hold up afterwards, so let it only advise. ");
    else
        buffer_printf(&text, "It has earned the right to act. ");
    if (!net)
        buffer_printf(&text, "Import jobs with their NodeList to see what that is worth in node-hours.");
    else
        buffer_printf(
            &text,
            "Draining alone would have %s %.0f node-hours%s; if jobs had also checkpointed, that would have saved %.0f "
            "more.",
            json_get_number(net, "value") < 0 ? "cost" : "saved", fabs(json_get_number(net, "value")),
            json_get_number(net, "low") * json_get_number(net, "high") <= 0 ? ", which is within chance of none" : "",
            json_get_number(model, "checkpointing"));
    return json_string(text.at);
}

static json_t *compare_methods(const struct backtest *test, const struct baselines *baselines)
{
    const float thresholds[METHODS] = {
        test->model->threshold, baselines->decoders, baselines->trees, 1, baselines->history, 1};
    size_t detected = 0;
    EACH (failure, test->examples.failures)
        detected += !failure->silent;
    json_t *methods = json_array();
    json_t *report = json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:o}", "since", json_time(test->since), "until",
                               json_time(test->until), "node_days", json_rounded(round(test->examples.node_days)),
                               "failures", json_count(test->examples.failures.len), "detected", json_count(detected),
                               "in_incidents", json_count(test->examples.incident_failures), "gate_open",
                               model_may_act(test->model), "methods", methods);
    for (enum method method = 0; method < METHODS; method++)
        json_array_append_new(methods, try_method(test, method, thresholds[method], report));
    json_array_append_new(methods, json_pack("{s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:o}", "method", "doing nothing",
                                             "alarms", 0, "f1", 0, "drains", 0, "saved", 0, "lost", 0, "checkpointing",
                                             0, "net", estimate_json((struct estimate){0})));
    json_object_set_new(report, "verdict", verdict(test, methods));
    return report;
}

json_t *backtest_nodes(struct store *store, const struct training *training, usec split, struct error *err)
{
    struct extent extent;
    if (!store_extent(store, FOREVER, &extent, err) ||
        (!split && !census_time(store, &extent, TRAINING_SHARE, &split, err)))
        return NULL;
    if (split > extent.last)
        return FAIL_NULL(err, "the logs end at %s, which leaves nothing to test on", time_text(extent.last).text);
    struct training earlier = *training;
    struct baselines baselines;
    earlier.until = split;
    AUTO(model) struct model *model = train_nodes(store, &earlier, &baselines, err);
    if (!model)
        return NULL;
    struct backtest test = {training, model, store_nodes(store), .since = split, .until = extent.last + 1};
    AUTO(free) struct opinion *opinions = test.opinions =
        model_consult(model, store, training, split, test.until, &test.examples, err);
    AUTO(period) struct period *period = test.period =
        opinions ? period_new(store, training->rules, split, test.until, err) : NULL;
    json_t *report = period ? compare_methods(&test, &baselines) : NULL;
    examples_clear(&test.examples);
    return report;
}
