#include "pipeline/pipeline.h"

#include "risk/explain.h"
#include "risk/train.h"

#define SURGE_SCALE (6 * HOUR)
/* A surge is this many times what training saw, and more than a floor that chance does not reach. */
#define SURGE_FACTOR 5
#define SURGE_UNSEEN_SHARE 0.1
#define SURGE_UNSEEN_EVENTS 200
#define SURGE_ALARMS 10
/* A storm is a sign on this many times the usual number of other nodes. */
#define STORM_FLEET 10
#define RESCORE_AFTER MINUTE

struct pipeline *pipeline_new(const struct rules *rules, const struct model *model)
{
    struct pipeline *pipeline = NEW(struct pipeline, 1);
    *pipeline = (struct pipeline){{model_stream(model, rules)}, model, model ? scorer_new(model) : NULL};
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    stream_clear(&pipeline->stream);
    auto_scorer(&pipeline->scorer);
    free(pipeline->watches.at);
    free(pipeline);
}

const struct watch *pipeline_watch(const struct pipeline *pipeline, uint32_t node)
{
    static const struct watch unheard_of;
    return node < pipeline->watches.len ? &pipeline->watches.at[node] : &unheard_of;
}

usec pipeline_last_line(const struct pipeline *pipeline, uint32_t node)
{
    return node < pipeline->stream.last_lines.len ? pipeline->stream.last_lines.at[node] : 0;
}

struct risk pipeline_risk(const struct pipeline *pipeline, uint32_t node, usec now)
{
    const struct watch *watch = pipeline_watch(pipeline, node);
    struct risk least = scorer_score(pipeline->scorer, &(window){0}, 0);
    struct risk later = risk_after(&watch->risk, now - watch->scored);
    return later.within[WITHIN_A_DAY] > least.within[WITHIN_A_DAY] ? later : least;
}

const char *pipeline_gate(const struct pipeline *pipeline)
{
    if (!pipeline->model)
        return "there is no model; run `srisk train`";
    const json_t *report = pipeline->model->report;
    if (!model_may_act(pipeline->model))
        return json_get_text(report, "gate");
    double usual_unseen = SURGE_FACTOR * json_get_number(report, "unseen_share");
    if (pipeline->recent_unseen > SURGE_UNSEEN_EVENTS &&
        pipeline->recent_unseen > fmax(SURGE_UNSEEN_SHARE, usual_unseen) * pipeline->recent_events)
        return "many recent lines are new to the model, as after an upgrade; train again once they have some history";
    double usual_alarms = json_get_number(report, "alarms_per_day") * in_units(SURGE_SCALE, DAY);
    if (pipeline->recent_alarms > SURGE_ALARMS + SURGE_FACTOR * usual_alarms)
        return "the model is raising far more alarms than it did in training; look for a fleet-wide cause";
    return NULL;
}

static void count_recent(struct pipeline *pipeline, usec now, const struct step *step)
{
    if (now / MINUTE > pipeline->counted / MINUTE) {
        usec minute = now / MINUTE * MINUTE;
        double kept = exp(-in_units(minute - pipeline->counted, SURGE_SCALE));
        pipeline->recent_events *= kept;
        pipeline->recent_unseen *= kept;
        pipeline->recent_alarms *= kept;
        pipeline->counted = minute;
    }
    /* A burst counts about once, so that one noisy node cannot shut the gate. */
    double weight = step->beat.folded ? 0 : 1 / fmaxf(step->beat.pace[1] * step->beat.pace[1], 1);
    pipeline->recent_events += weight;
    pipeline->recent_unseen += step->meaning.token == TOKEN_UNSEEN ? weight : 0;
}

/* New evidence renews an alarm that stands. It is a new alarm only if it may act where the old one may not. */
static const struct alarm *raise_alarm(struct alarm *standing, struct alarm alarm)
{
    bool stands = alarm_stands(standing, alarm.time);
    bool stronger = alarm.proved + alarm.earned > standing->proved + standing->earned;
    if (!stands || stronger ||
        (alarm.expires == FOREVER && standing->expires != FOREVER && alarm.proved >= standing->proved)) {
        *standing = alarm;
        return standing;
    }
    if (alarm.proved >= standing->proved && alarm.earned >= standing->earned) {
        standing->renewed = alarm.time;
        standing->risk = alarm.risk;
    }
    return NULL;
}

static bool stands_on_proof(struct pipeline *pipeline, const window *events, float offences)
{
    AUTO(free) window proved = {0};
    EACH (event, *events)
        if (event->proved)
            PUSH(proved, *event);
    return proved.len == events->len ||
           scorer_score(pipeline->scorer, &proved, offences).score >= pipeline->model->threshold;
}

bool pipeline_in_storm(const struct pipeline *pipeline, uint32_t node, usec now)
{
    const struct model *model = pipeline->model;
    EACH (event, *stream_window(&pipeline->stream, node))
        if (event->time > now - HOUR && signs_has(&LAST(model->members).signs, model->vocabulary, event->token) &&
            stream_fleet(&pipeline->stream, event->kind, node, now) >= STORM_FLEET)
            return true;
    return false;
}

/* The failures before this one may only now turn out to be part of the incident. Broken hardware is a node's own. */
static void note_incident(struct pipeline *pipeline, usec now)
{
    const failure_list *failures = &pipeline->stream.health.failures;
    for (size_t i = failures->len; i-- && failures->at[i].incident;) {
        struct alarm *fault = &pipeline->watches.at[failures->at[i].node].fault;
        if (fault->fleet || failures->at[i].time < now - HOUR)
            break;
        fault->fleet = fault->time && fault->expires != FOREVER;
        pipeline->storm = now;
    }
}

static const struct alarm *score(struct pipeline *pipeline, struct watch *watch, uint32_t node, usec now)
{
    const window *events = stream_window(&pipeline->stream, node);
    float offences = (float)health_offences(&pipeline->stream.health, node, now);
    watch->risk = scorer_score(pipeline->scorer, events, offences);
    watch->scored = MAX(watch->scored, now);
    pipeline->scored++;
    bool storm = pipeline_in_storm(pipeline, node, now);
    if (storm)
        pipeline->storm = now;
    if (!(watch->risk.score >= pipeline->model->threshold))
        return NULL;
    pipeline->recent_alarms += !alarm_stands(&watch->prediction, now);
    return raise_alarm(&watch->prediction,
                       (struct alarm){now, now, now + ALARM_STANDS, node, ALARM_MODEL,
                                      explain_kind(pipeline->model, events), watch->risk,
                                      stands_on_proof(pipeline, events, offences), !pipeline_gate(pipeline), storm});
}

/* A flood of lines that foretell nothing must not keep signs waiting. Each still enters the window. */
static bool is_worth_scoring(const struct pipeline *pipeline, const struct watch *watch, const struct event *event)
{
    bool worth = event->time >= watch->scored + RESCORE_AFTER;
    EACH (member, pipeline->model->members)
        worth |= signs_has(&member->signs, pipeline->model->vocabulary, event->token);
    return worth;
}

const struct alarm *pipeline_step(struct pipeline *pipeline, const struct happening *happening, struct step *step)
{
    uint32_t node = happening->node;
    usec now = happening->time;
    stream_step(&pipeline->stream, happening, step);
    if (node == NONE)
        return NULL;
    EXTEND(pipeline->watches, node + 1);
    struct watch *watch = &pipeline->watches.at[node];
    if (happening->kind == HAPPENING_LINE) {
        watch->heartbeat |= step->rule->class == RULE_IGNORE && strcmp(step->rule->name, "heartbeat") == 0;
        pipeline->lines++;
    }
    if (step->turn == TURN_FRESH)
        *watch = (struct watch){.heartbeat = watch->heartbeat};
    if (step->read)
        count_recent(pipeline, now, step);
    const struct alarm *alarm = NULL;
    if (step->marked && step->mark.kind <= MARK_DRAIN && !health_is_planned(&pipeline->stream.health, node, now))
        alarm =
            raise_alarm(&watch->fault, (struct alarm){now,
                                                      now,
                                                      step->mark.kind == MARK_FAILURE ? now + ALARM_STANDS : FOREVER,
                                                      node,
                                                      ALARM_RULE,
                                                      step->mark.what,
                                                      {INFINITY, {1, 1, 1, 1}},
                                                      step->mark.proved,
                                                      true});
    else if (step->notable && stream_is_watching(&pipeline->stream, node, now) &&
             is_worth_scoring(pipeline, watch, &step->event))
        alarm = score(pipeline, watch, node, now);
    if (step->turn == TURN_FAILED)
        note_incident(pipeline, now);
    return alarm;
}

bool pipeline_replay(struct pipeline *pipeline, struct store *store, usec since, usec until, struct observer observer,
                     struct error *err)
{
    AUTO(timeline) struct timeline *timeline = timeline_open(store, since - WARM_UP, until, err);
    if (!timeline)
        return false;
    for (const struct happening *happening; (happening = timeline_next(timeline));) {
        struct step step;
        const struct alarm *alarm = pipeline_step(pipeline, happening, &step);
        if (observer.observe && happening->time >= since)
            observer.observe(observer.context, happening, &step, alarm);
    }
    return timeline_check(timeline, err);
}
