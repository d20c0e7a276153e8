/* srisk replay. */
#include "cli/offline.h"

#include "outcome/forecaster.h"
#include "pipeline/tracker.h"

struct replay {
    const struct nodes *nodes;
    json_t *rows;
};

static void list_alarm(void *context, const struct happening *happening, const struct step *step,
                       const struct alarm *alarm)
{
    const struct replay *replay = context;
    if (alarm)
        json_array_append_new(replay->rows, alarm_json(alarm, replay->nodes->names.at[alarm->node]));
}

static bool replay_nodes(struct invocation *call, const struct site *site, usec since, usec until, struct error *err)
{
    static const struct column columns[] = {{"time", CELL_TIME},
                                            {"node"},
                                            {"risk", CELL_RISK},
                                            {"source"},
                                            {"kind"},
                                            {"acts"},
                                            {"risk_5m", CELL_RISK, true},
                                            {"risk_30m", CELL_RISK, true},
                                            {"risk_2h", CELL_RISK, true},
                                            {"expected_in", CELL_DURATION, true},
                                            {0}};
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

struct job_replay {
    const struct forecaster *forecaster;
    struct tracker *tracker;
    usec since, age;
    json_t *rows;
};

static void forecast_job(void *context, struct run *run, usec now)
{
    const struct job_replay *replay = context;
    struct sketch sketch;
    if (run->job.start < replay->since || now - run->job.start != replay->age)
        return;
    tracker_sketch(replay->tracker, run, now, &sketch);
    struct forecast forecast = forecaster_predict(replay->forecaster, &sketch);
    json_t *row = json_pack("{s:o, s:o, s:n, s:n, s:n}", "job", json_words(run->job.id), "time", json_time(now),
                            "state", "cause", "cause_node");
    forecast_add_json(&forecast, row);
    json_array_append_new(replay->rows, row);
    run->tag = json_array_size(replay->rows);
}

static void blame_job(void *context, struct run *run, bool final)
{
    const struct job_replay *replay = context;
    if (run->tag)
        verdict_add_json(&run->verdict, run->job.state, json_array_get(replay->rows, run->tag - 1));
}

static bool replay_jobs(struct invocation *call, const struct site *site, usec since, usec until, struct error *err)
{
    static const struct column columns[] = {{"job"},        {"time", CELL_TIME}, {"problem", CELL_RISK},
                                            {"likeliest"},  {"state"},           {"cause"},
                                            {"cause_node"}, {"fault"},           {0}};
    AUTO(model) struct model *model = NULL;
    AUTO(forecaster) struct forecaster *forecaster = NULL;
    double minutes = 0;
    if (!option_number(call, OPT_AT, 0, 1e6, &minutes, err) || !model_load(call->config, &model, err) ||
        !forecaster_load(call->config, &forecaster, err))
        return false;
    if (!forecaster)
        return FAIL(err, "there is no job model in %s; run `srisk train jobs`", call->config->state_dir);
    AUTO(json) json_t *rows = json_array();
    struct job_replay replay = {forecaster, NULL, since, llround(minutes * (double)MINUTE), rows};
    AUTO(pipeline) struct pipeline *pipeline = pipeline_new(site->rules, model);
    AUTO(tracker) struct tracker *tracker = replay.tracker =
        tracker_new(pipeline, store_nodes(site->store),
                    (struct tracker_hooks){&replay.age, replay.age > 0, forecast_job, blame_job, NULL, &replay});
    return tracker_replay(tracker, site->store, since - WARM_UP, until, err) && sheet_print(call, columns, rows, err);
}

bool command_replay(struct invocation *call, struct error *err)
{
    AUTO(site) struct site site = {0};
    enum subject subject;
    usec since = 0, until = FOREVER;
    if (!subject_of(call, &subject, err) || !option_time(call, OPT_SINCE, &since, err) ||
        !option_time(call, OPT_UNTIL, &until, err) || !site_open(&site, call->config, err))
        return false;
    if (subject == SUBJECT_NODES && option_text(call, OPT_AT))
        return MISUSE(call, err, "--at applies only to jobs");
    return (subject == SUBJECT_NODES ? replay_nodes : replay_jobs)(call, &site, since, until, err);
}
