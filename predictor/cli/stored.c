/* srisk show, when there is no daemon: the state as it stood at the end of the stored logs. */
#include "cli/offline.h"

#include "cli/show.h"
#include "query/query.h"

static bool has_no_lines(const void *context, uint32_t node)
{
    const struct outlook *outlook = context;
    return pipeline_last_line(outlook->pipeline, node) < outlook->now - DAY;
}

static json_t *answer_from_store(struct invocation *call, json_t *request, struct error *err)
{
    AUTO(site) struct site site = {0};
    AUTO(model) struct model *model = NULL;
    AUTO(forecaster) struct forecaster *forecaster = NULL;
    AUTO(ledger) struct ledger *ledger = NULL;
    AUTO(memory) struct memory memory = {0};
    struct extent extent;
    if (!site_open(&site, call->config, err) || !model_load(call->config, &model, err) ||
        !forecaster_load(call->config, &forecaster, err) || !store_extent(site.store, FOREVER, &extent, err) ||
        !(ledger = ledger_open(call->config->state_dir, err)) || !ledger_recall(ledger, memory_restore, &memory, err))
        return NULL;
    AUTO(pipeline) struct pipeline *pipeline = pipeline_new(site.rules, model);
    struct outlook outlook = {extent.count ? extent.last : clock_now(),
                              call->config,
                              site.store,
                              ledger,
                              &memory,
                              pipeline,
                              NULL,
                              has_no_lines,
                              &outlook};
    AUTO(tracker) struct tracker *tracker = outlook.tracker =
        tracker_new(pipeline, store_nodes(site.store), (struct tracker_hooks){0});
    bool of_jobs = strncmp(json_get_text(request, "what"), "job", 3) == 0;
    outlook.forecaster = forecaster;
    if (!(of_jobs ? tracker_replay : tracker_run)(tracker, site.store, outlook.now - ALARM_STANDS - WARM_UP,
                                                  outlook.now + 1, err))
        return NULL;
    json_t *reply = query_answer(&outlook, request, (struct asker){.admin = true}, err);
    if (reply && strcmp(json_get_text(request, "what"), "status") == 0)
        json_object_set_new(json_array_get(json_object_get(reply, "rows"), 0), "state", json_string("not-running"));
    if (reply && !call->json) {
        AUTO(free) char *note =
            string_printf("sriskd is not running; this is the store as of %s", time_text(outlook.now).text);
        complain(note);
    }
    return reply;
}

bool command_show_stored(struct invocation *call, struct error *err)
{
    return show_from(call, answer_from_store, err);
}
