#include "risk/examples.h"

#include "risk/risk.h"

struct collector {
    struct examples *examples;
    const struct stream *stream;
    usec since;
    double node_days_before;
    id_list open; /* by node: one more than its example that has no next token yet */
};

static void collect(void *context, const struct happening *happening, const struct step *step)
{
    struct collector *collector = context;
    struct examples *examples = collector->examples;
    if (happening->time < collector->since)
        collector->node_days_before = collector->stream->node_days;
    if (!step->notable && step->turn == TURN_NONE)
        return;
    EXTEND(collector->open, happening->node + 1);
    uint32_t *open = &collector->open.at[happening->node];
    if (*open && step->turn != TURN_FRESH)
        examples->list.at[*open - 1].next = step->notable ? step->event.token : TOKEN_DOWN;
    *open = 0;
    if (!step->notable)
        return;
    PUSH(examples->events, step->event);
    if (happening->time < collector->since || !stream_is_watching(collector->stream, happening->node, happening->time))
        return;
    const window *events = stream_window(collector->stream, happening->node);
    PUSH(examples->list,
         (struct example){happening->time, examples->serials.len, (uint32_t)events->len, happening->node,
                          step->event.serial, NONE, NONE,
                          (float)health_offences(&collector->stream->health, happening->node, happening->time)});
    EACH (event, *events)
        PUSH(examples->serials, event->serial);
    *open = (uint32_t)examples->list.len;
}

struct ahead {
    usec failure;
    uint32_t number; /* of that failure; NONE if it is part of an incident */
};

/* Walks back through time, keeping each node's next failure and next drain of ours. */
static void label(struct examples *examples, const struct health *health, usec since, usec until)
{
    AUTO(free) uint32_t *numbers = NEW(uint32_t, health->failures.len);
    EACH (failure, health->failures) {
        bool own = !failure->incident && failure->time >= since;
        numbers[failure - health->failures.at] = own ? (uint32_t)examples->failures.len : NONE;
        examples->incident_failures += failure->incident && failure->time >= since;
        if (own) {
            PUSH(examples->failures, *failure);
            LAST(examples->failures).kind = names_keep(&examples->kinds, span_of(failure->kind));
        }
    }
    AUTO(free) ARRAY(struct ahead) nodes = {0};
    AUTO(free) ARRAY(struct hold) holds = {0};
    size_t failure = health->failures.len, hold = health->holds.len;
    EXTEND(nodes, health->nodes.len);
    for (size_t i = examples->list.len; i--;) {
        struct example *example = &examples->list.at[i];
        for (; failure && health->failures.at[failure - 1].time > example->time; failure--) {
            const struct failure *next = &health->failures.at[failure - 1];
            nodes.at[next->node].failure = next->time;
            nodes.at[next->node].number = numbers[failure - 1];
        }
        for (; hold && health->holds.at[hold - 1].start > example->time - ALARM_STANDS; hold--)
            PUSH(holds, health->holds.at[hold - 1]);
        FILTER(held, holds, held->start <= example->time + ALARM_STANDS);
        EXTEND(nodes, example->node + 1);
        const struct ahead *ahead = &nodes.at[example->node];
        bool fails = ahead->failure && ahead->failure - example->time <= ALARM_STANDS;
        example->failure = fails ? ahead->number : NONE;
        example->unknown = fails ? ahead->number == NONE : example->time + ALARM_STANDS > until;
        EACH (held, holds)
            example->unknown |= !fails && held->node == example->node && held->end > example->time;
    }
}

bool examples_collect(struct examples *examples, struct store *store, const struct stream_settings *settings, usec warm,
                      usec since, usec until, struct error *err)
{
    AUTO(stream) struct stream stream = {*settings};
    struct collector collector = {examples, &stream, since};
    bool ok = stream_run(&stream, store, warm, until, (struct visitor){collect, &collector}, err);
    free(collector.open.at);
    examples->node_days = stream.node_days - collector.node_days_before;
    label(examples, &stream.health, since, until);
    return ok;
}

void examples_clear(struct examples *examples)
{
    free(examples->list.at);
    free(examples->events.at);
    free(examples->serials.at);
    free(examples->failures.at);
    names_clear(&examples->kinds);
}

void examples_window(const struct examples *examples, const struct example *example, window *events)
{
    events->len = 0;
    for (size_t i = 0; i < example->len; i++)
        PUSH(*events, examples->events.at[examples->serials.at[example->first + i]]);
}

usec examples_lead(const struct examples *examples, const struct example *example)
{
    return example->failure == NONE ? FOREVER : examples->failures.at[example->failure].time - example->time;
}

size_t examples_from(const struct examples *examples, usec time)
{
    return FIRST_WHERE(i, examples->list.len, examples->list.at[i].time >= time);
}
