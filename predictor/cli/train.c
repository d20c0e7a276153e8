/* srisk train, and srisk rollback. */
#include "cli/offline.h"

#include "pipeline/cases.h"
#include "risk/succession.h"
#include "store/shelf.h"

static void print_nodes(const json_t *report)
{
    const json_t *held_out = json_object_get(report, "held_out");
    AUTO(free) char *precision = cell_text(json_object_get(held_out, "precision"), CELL_RISK);
    AUTO(free) char *recall = cell_text(json_object_get(held_out, "recall_1m"), CELL_RISK);
    printf("Node model: learned from %.0f failures in %.0f node-days, %s to %s.\n", json_get_number(report, "failures"),
           json_get_number(report, "node_days"), time_text(json_get_time(report, "since")).text,
           time_text(json_get_time(report, "until")).text);
    printf("  Next-event loss went from %.2f to %.2f. It raises an alarm at a risk of %.2f.\n",
           json_get_number(report, "first_loss"), json_get_number(report, "last_loss"),
           json_get_number(report, "threshold"));
    printf("  Held out from %s: precision %s, recall %s.\n", time_text(json_get_time(report, "held_out_since")).text,
           precision, recall);
    printf("  The gate is %s: %s.\n",
           json_get_flag(report, "gate_open") ? "open, so the model may act" : "shut, so the model only advises",
           json_get_text(report, "gate"));
}

static void print_jobs(const json_t *report)
{
    AUTO(free) char *auc = cell_text(json_object_get(report, "auc"), CELL_RISK);
    printf("Job model: learned from %.0f jobs, of which %.0f had a problem, and from %.0f kinds of log line.\n",
           json_get_number(report, "jobs"), json_get_number(report, "problems"), json_get_number(report, "log_shapes"));
    printf("  Held out from %s: AUC %s at a job's start, by %s.\n",
           time_text(json_get_time(report, "held_out_since")).text, auc, json_get_text(report, "method"));
}

static const char *const model_names[] = {"nodes", "jobs"}, *const model_files[] = {NODE_MODEL_FILE, JOB_MODEL_FILE};

/* Installs the file unless there is an objection, and says so. */
static bool conclude(struct invocation *call, enum subject subject, struct span file, json_t *report,
                     const char *objection, struct error *err)
{
    if (!objection && !shelf_install(call->config, model_files[subject], file, err))
        return false;
    json_object_update_new(report, json_pack("{s:s, s:b, s:s*}", "model", model_names[subject], "installed", !objection,
                                             "kept", objection));
    (call->json ? json_print : subject == SUBJECT_NODES ? print_nodes : print_jobs)(report);
    if (!call->json)
        printf(objection ? "  Not installed: %s. --force overrides that.\n" : "  Installed.\n", objection);
    return true;
}

static bool train_node_model(struct invocation *call, const struct site *site, const struct training *training,
                             struct error *err)
{
    AUTO(model) struct model *model = train_nodes(site->store, training, &(struct baselines){0}, err);
    AUTO(model) struct model *old = NULL;
    AUTO(free) char *objection = NULL;
    AUTO(free) buffer file = {0};
    if (!model)
        return false;
    /* An old model that no longer loads has no claim to stay. */
    if (!option_text(call, OPT_FORCE) && model_load(call->config, &old, &(struct error){0}) && old &&
        !succession_judge(old, model, site->store, training, &objection, err))
        return false;
    model_pack(model, &file);
    return conclude(call, SUBJECT_NODES, buffer_span(&file), model->report, objection, err);
}

static bool train_job_model(struct invocation *call, const struct site *site, const struct training *training,
                            struct error *err)
{
    AUTO(model) struct model *model = NULL;
    AUTO(cases) case_list cases = {0};
    AUTO(free) buffer file = {0};
    if (!model_load(call->config, &model, err) || !cases_collect(site->store, training, model, &cases, err))
        return false;
    AUTO(forecaster) struct forecaster *forecaster =
        forecaster_fit(&cases, training->until, training->seed, call->config->threads, err);
    if (forecaster)
        forecaster_pack(forecaster, &file);
    return forecaster && conclude(call, SUBJECT_JOBS, buffer_span(&file), forecaster->report, NULL, err);
}

bool train_with(struct invocation *call, gradient_function *gradient, struct error *err)
{
    AUTO(site) struct site site = {0};
    struct training training;
    struct extent lines, jobs, outages;
    enum subject subject;
    if (!subject_of(call, &subject, err) || !site_open(&site, call->config, err) ||
        !training_of(call, &site, &training, err) || !store_extent(site.store, training.until, &lines, err) ||
        !store_history_extents(site.store, &jobs, &outages, err))
        return false;
    bool of_jobs = subject == SUBJECT_ANY ? jobs.count > 0 : subject == SUBJECT_JOBS;
    bool of_nodes = subject == SUBJECT_ANY ? lines.count || !jobs.count : subject == SUBJECT_NODES;
    struct error about_nodes = {""}, about_jobs = {""};
    struct training resumed = training;
    resumed.gradient = gradient;
    resumed.bookmarks = true;
    resumed.until = option_text(call, OPT_UNTIL) ? training.until : bookmarks_until(call->config);
    bool any = of_nodes && train_node_model(call, &site, &resumed, &about_nodes);
    if (bookmarks_stopped())
        return FAIL(err, "%s", about_nodes.text);
    any |= of_jobs && train_job_model(call, &site, &training, &about_jobs);
    /* Whichever the data allows is enough. */
    error_set(err, "%s%s%s%s%s", *about_nodes.text && of_jobs ? "no node model: " : "", about_nodes.text,
              *about_nodes.text && *about_jobs.text ? ". " : "", *about_jobs.text && of_nodes ? "no job model: " : "",
              about_jobs.text);
    if (any && *err->text)
        complain(err->text);
    return any;
}

bool command_train(struct invocation *call, struct error *err)
{
    return train_with(call, NULL, err);
}

/* With no word, the node model is meant: it is the one that acts. */
bool command_rollback(struct invocation *call, struct error *err)
{
    enum subject subject;
    if (!subject_of(call, &subject, err) || !shelf_roll_back(call->config, model_files[subject == SUBJECT_JOBS], err))
        return false;
    printf(call->json ? "{\"restored\":\"%s\"}\n"
                      : "Restored the earlier model of %s. Rolling back again undoes that.\n",
           model_names[subject == SUBJECT_JOBS]);
    return true;
}
