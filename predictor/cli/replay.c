/* srisk replay. */
#include "cli/offline.h"

#include "pipeline/pipeline.h"

struct replay {
    const struct nodes *nodes;
    json_t *rows;
};

static void list_alarm(void *context, const struct happening *happening, const struct step *step, const struct alarm *alarm)
{
    const struct replay *replay = context;
    if (alarm)
        json_array_append_new(replay->rows, alarm_json(alarm, replay->nodes->names.at[alarm->node]));
}

static bool replay_nodes(struct invocation *call, const struct site *site, usec since, usec until, struct error *err)
{
    static const struct column columns[] = {{"time", CELL_TIME}, {"node"}, {"risk", CELL_RISK}, {"source"}, {"kind"}, {"acts"},
                                            {"risk_5m", CELL_RISK, true}, {"risk_30m", CELL_RISK, true}, {"risk_2h", CELL_RISK, true},
                                            {"expected_in", CELL_DURATION, true}, {0}};
    AUTO(model) struct model *model = NULL;
    if (!model_load(call->config, &model, err))
        return false;
    if (!model)
        complain("there is no node model, so these are the rules' alarms alone; see `srisk train`");
    AUTO(pipeline) struct pipeline *pipeline = pipeline_new(site->rules, model);
    AUTO(json) json_t *rows = json_array();
    struct replay replay = {store_nodes(site->store), rows};
    return pipeline_replay(pipeline, site->store, since, until, (struct observer){list_alarm, &replay}, err) &&
           sheet_print(call, columns, rows, err);
}

bool command_replay(struct invocation *call, struct error *err)
{
    AUTO(site) struct site site = {0};
    enum subject subject;
    usec since = 0, until = FOREVER;
    if (!subject_of(call, &subject, err) || !option_time(call, OPT_SINCE, &since, err) || !option_time(call, OPT_UNTIL, &until, err) ||
        !site_open(&site, call->config, err))
        return false;
    return replay_nodes(call, &site, since, until, err);
}
