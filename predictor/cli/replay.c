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

static const struct column job_columns[] = {{"job"},        {"time", CELL_TIME}, {"problem", CELL_RISK},
                                            {"likeliest"},  {"state"},           {"cause"},
                                            {"cause_node"}, {"fault"},           {0}};

/* Unless they are to be sorted, rows are printed this many at a time, so that they need not all be kept. */
enum { PAGE = 10000 };

struct job_replay {
    struct invocation *call;
    const struct forecaster *forecaster;
    struct tracker *tracker;
    usec since, age;
    json_t *rows;            /* those not yet printed */
    ARRAY(bool) judged;      /* of every row */
    size_t printed, settled; /* how many of the first rows are printed, and judged */
};

static void job_replay_clear(struct job_replay *replay)
{
    json_decref(replay->rows);
    free(replay->judged.at);
}
DEFINE_AUTO_VALUE(job_replay, struct job_replay, job_replay_clear)

static void forecast_job(void *context, struct run *run, usec now)
{
    struct job_replay *replay = context;
    struct sketch sketch;
    if (run->job.start < replay->since || now - run->job.start != replay->age)
        return;
    tracker_sketch(replay->tracker, run, now, &sketch);
    struct forecast forecast = forecaster_predict(replay->forecaster, &sketch);
    json_t *row = json_pack("{s:o, s:o, s:n, s:n, s:n}", "job", json_words(run->job.id), "time", json_time(now),
                            "state", "cause", "cause_node");
    forecast_add_json(&forecast, row);
    json_array_append_new(replay->rows, row);
    PUSH(replay->judged, false);
    run->tag = replay->judged.len;
}

static void print_settled(struct job_replay *replay)
{
    AUTO(json) json_t *page = json_array();
    AUTO(json) json_t *rows = replay->rows;
    replay->rows = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(replay->printed + i < replay->settled ? page : replay->rows, json_array_get(rows, i));
    replay->printed = replay->settled;
    /* A mistake in the options fails again on the last page, which reports it. */
    sheet_print(replay->call, job_columns, page, &(struct error){0});
    PUSH(replay->call->options[OPT_NOHEADER], "");
}

static void blame_job(void *context, struct run *run, bool final)
{
    struct job_replay *replay = context;
    if (!run->tag)
        return;
    verdict_add_json(&run->verdict, run->job.state, json_array_get(replay->rows, run->tag - 1 - replay->printed));
    replay->judged.at[run->tag - 1] = final;
    while (replay->settled < replay->judged.len && replay->judged.at[replay->settled])
        replay->settled++;
    if (replay->settled - replay->printed >= PAGE && !option_text(replay->call, OPT_SORT))
        print_settled(replay);
}

static bool replay_jobs(struct invocation *call, const struct site *site, usec since, usec until, struct error *err)
{
    AUTO(model) struct model *model = NULL;
    AUTO(forecaster) struct forecaster *forecaster = NULL;
    double minutes = 0;
    if (!option_number(call, OPT_AT, 0, 1e6, &minutes, err) || !model_load(call->config, &model, err) ||
        !forecaster_load(call->config, &forecaster, err))
        return false;
    if (!forecaster)
        return FAIL(err, "there is no job model in %s; run `srisk train jobs`", call->config->state_dir);
    AUTO(job_replay) struct job_replay replay = {
        call, forecaster, NULL, since, llround(minutes * (double)MINUTE), json_array()};
    AUTO(pipeline) struct pipeline *pipeline = pipeline_new(site->rules, model);
    AUTO(tracker) struct tracker *tracker = replay.tracker =
        tracker_new(pipeline, store_nodes(site->store),
                    (struct tracker_hooks){&replay.age, replay.age > 0, forecast_job, blame_job, NULL, &replay});
    return tracker_replay(tracker, site->store, since - WARM_UP, until, err) &&
           sheet_print(call, job_columns, replay.rows, err);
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
