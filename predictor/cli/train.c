/* srisk train, and srisk rollback. */
#include "cli/offline.h"

#include "risk/succession.h"
#include "store/shelf.h"

static void print_nodes(const json_t *report)
{
    const json_t *held_out = json_object_get(report, "held_out");
    AUTO(free) char *precision = cell_text(json_object_get(held_out, "precision"), CELL_RISK);
    AUTO(free) char *recall = cell_text(json_object_get(held_out, "recall_1m"), CELL_RISK);
    printf("Node model: learned from %.0f failures in %.0f node-days, %s to %s.\n", json_get_number(report, "failures"),
           json_get_number(report, "node_days"), time_text(json_get_time(report, "since")).text, time_text(json_get_time(report, "until")).text);
    printf("  Next-event loss went from %.2f to %.2f. It raises an alarm at a risk of %.2f.\n", json_get_number(report, "first_loss"),
           json_get_number(report, "last_loss"), json_get_number(report, "threshold"));
    printf("  Held out from %s: precision %s, recall %s.\n", time_text(json_get_time(report, "held_out_since")).text, precision, recall);
    printf("  The gate is %s: %s.\n", json_get_flag(report, "gate_open") ? "open, so the model may act" : "shut, so the model only advises",
           json_get_text(report, "gate"));
    if (json_get_flag(report, "installed"))
        puts("  Installed.");
    else
        printf("  Not installed: %s. --force overrides that.\n", json_get_text(report, "kept"));
}

static bool train_node_model(struct invocation *call, const struct site *site, const struct training *training, struct error *err)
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
    if (!objection && !shelf_install(call->config, NODE_MODEL_FILE, buffer_span(&file), err))
        return false;
    json_object_update_new(model->report, json_pack("{s:s, s:b, s:s*}", "model", "nodes", "installed", !objection, "kept", objection));
    (call->json ? json_print : print_nodes)(model->report);
    return true;
}

bool command_train(struct invocation *call, struct error *err)
{
    AUTO(site) struct site site = {0};
    struct training training;
    enum subject subject;
    return subject_of(call, &subject, err) && site_open(&site, call->config, err) && training_of(call, &site, &training, err) &&
           train_node_model(call, &site, &training, err);
}

bool command_rollback(struct invocation *call, struct error *err)
{
    enum subject subject;
    if (!subject_of(call, &subject, err) || !shelf_roll_back(call->config, NODE_MODEL_FILE, err))
        return false;
    const char *name = subject == SUBJECT_JOBS ? "jobs" : "nodes";
    printf(call->json ? "{\"restored\":\"%s\"}\n" : "Restored the earlier model of %s. Rolling back again undoes that.\n", name);
    return true;
}
