#include "events/stream.h"

#include <math.h>

/* A longer silence is a node out of use, or a clock that is wrong. */
#define LONGEST_SILENCE (30 * DAY)

const window *stream_window(const struct stream *stream, uint32_t node)
{
    static const window empty;
    return node < stream->windows.len ? &stream->windows.at[node] : &empty;
}

bool stream_is_watching(const struct stream *stream, uint32_t node, usec now)
{
    return !health_is_failing(&stream->health, node, now) && !health_is_planned(&stream->health, node, now);
}

/* A line is notable if it is rare, or if it comes at a pace that is rare for it. */
static bool is_notable(const struct vocabulary *vocabulary, const struct step *step)
{
    const struct token *kind = &vocabulary->tokens.at[step->meaning.kind];
    bool notable = vocabulary->tokens.at[step->meaning.token].notable;
    for (size_t i = 0; i < PACES; i++)
        notable |= step->beat.pace[i] > kind->usual_pace[i];
    return notable && !step->beat.folded;
}

static float above_usual(const struct stream *stream, uint32_t kind, float fleet)
{
    return fleet / (1 + paces_usual_fleet(stream->settings.vocabulary->tokens.at[kind].fleet_rate));
}

float stream_fleet(const struct stream *stream, uint32_t kind, uint32_t node, usec now)
{
    return above_usual(stream, kind, paces_fleet(&stream->paces, kind, node, now));
}

static void add_event(struct stream *stream, const struct line *line, struct step *step)
{
    struct event *event = &step->event;
    *event = (struct event){.time = line->time,
                            .serial = stream->events++,
                            .token = step->meaning.token,
                            .kind = step->meaning.kind,
                            .level = step->meaning.level,
                            .proved = step->beat.proved,
                            .fleet = above_usual(stream, step->meaning.kind, step->beat.fleet)};
    memcpy(event->pace, step->beat.pace, sizeof event->pace);
    memcpy(event->values, step->meaning.values, sizeof event->values);
    EXTEND(stream->windows, line->node + 1);
    window *events = &stream->windows.at[line->node];
    event->crowd = event->fleet;
    EACH (earlier, *events)
        if (earlier->time > line->time - HOUR)
            event->crowd = fmaxf(event->crowd, stream_fleet(stream, earlier->kind, line->node, line->time));
    window_add(events, event, stream->settings.room, stream->settings.vocabulary);
    step->notable = true;
}

static void start_afresh(struct stream *stream, uint32_t node)
{
    paces_forget(&stream->paces, node);
    if (node < stream->windows.len)
        stream->windows.at[node].len = 0;
}

static void take_mark(struct stream *stream, uint32_t node, struct step *step)
{
    step->marked = true;
    step->mark.what = names_keep(&stream->kinds, span_of(step->mark.what));
    step->turn = health_mark(&stream->health, node, &step->mark);
}

struct meaning stream_meaning(const struct vocabulary *vocabulary, const struct rule *rule, const struct line *line)
{
    struct shape shape;
    if (rule->class == RULE_TRACE)
        return meaning_of_token(TOKEN_TRACE);
    shape_of(line->tag, line->message, &shape);
    struct meaning meaning = vocabulary_read(vocabulary, &shape);
    meaning.shape = shape.hash;
    return meaning;
}

static void count_time(struct stream *stream, const struct line *line)
{
    EXTEND(stream->last_lines, line->node + 1);
    usec *last = &stream->last_lines.at[line->node];
    stream->node_days += *last ? in_units(CLAMP(line->time - *last, 0, LONGEST_SILENCE), DAY) : 0;
    *last = MAX(*last, line->time);
}

static void take_line(struct stream *stream, const struct line *line, struct step *step)
{
    const struct vocabulary *vocabulary = stream->settings.vocabulary;
    const struct rule *rule = step->rule = rules_match(stream->settings.rules, line);
    if (rule_mark(rule, line, "", &step->mark))
        take_mark(stream, line->node, step);
    if (!vocabulary || rule->class == RULE_IGNORE || step->turn == TURN_FRESH)
        return;
    step->meaning = stream_meaning(vocabulary, rule, line);
    step->read = true;
    step->beat = paces_step(&stream->paces, line, &step->meaning, stream->settings.fold_window);
    if (stream->settings.room && is_notable(vocabulary, step))
        add_event(stream, line, step);
}

void stream_step(struct stream *stream, const struct happening *happening, struct step *step)
{
    uint32_t node = happening->node;
    step->turn = TURN_NONE;
    step->marked = step->read = step->notable = false;
    switch (happening->kind) {
    case HAPPENING_LINE:
        count_time(stream, happening->line);
        take_line(stream, happening->line, step);
        break;
    case HAPPENING_MARK:
        step->mark = *happening->mark;
        take_mark(stream, node, step);
        break;
    case HAPPENING_OUTAGE_START:
        step->turn = health_outage_start(&stream->health, node, happening->outage,
                                         rules_classify(stream->settings.rules, happening->outage));
        break;
    case HAPPENING_OUTAGE_END:
        step->turn = health_outage_end(&stream->health, node, happening->outage);
        break;
    case HAPPENING_JOB_LOST:
        health_job_lost(&stream->health, happening->nodes, happening->time);
        break;
    }
    if (step->turn == TURN_FRESH)
        start_afresh(stream, node);
}

void stream_clear(struct stream *stream)
{
    health_clear(&stream->health);
    paces_clear(&stream->paces);
    EACH (events, stream->windows)
        free(events->at);
    free(stream->windows.at);
    free(stream->last_lines.at);
    names_clear(&stream->kinds);
}

bool stream_run(struct stream *stream, struct store *store, usec since, usec until, struct visitor visitor,
                struct error *err)
{
    AUTO(timeline) struct timeline *timeline = timeline_open(store, since, until, err);
    if (!timeline)
        return false;
    for (const struct happening *happening; (happening = timeline_next(timeline));) {
        struct step step;
        stream_step(stream, happening, &step);
        if (visitor.visit)
            visitor.visit(visitor.context, happening, &step);
    }
    return timeline_check(timeline, err);
}
