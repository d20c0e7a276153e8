/* A stretch of history as things to learn from: each notable event of a node in service, with the window that it ended
 * and what became of the node. Empty when zeroed. */
#pragma once

#include "events/stream.h"

struct example {
    usec time;
    size_t first; /* of its window, in `serials` */
    uint32_t len, node;
    uint32_t event;   /* the serial of the one that it is about */
    uint32_t next;    /* the node's next token, or NONE */
    uint32_t failure; /* the node's own failure within a day, in `failures`, or NONE */
    float offences;
    bool unknown; /* an incident, a drain of ours or the end of the data hides what would have happened */
};

struct examples {
    ARRAY(struct example) list; /* in order of time */
    ARRAY(struct event) events; /* by serial */
    id_list serials;
    failure_list failures; /* in the stretch, and no part of an incident */
    size_t incident_failures;
    double node_days;
    struct names kinds;
};

/* Reads [since, until), after the lines from `warm` on have filled the windows. */
bool examples_collect(struct examples *examples, struct store *store, const struct stream_settings *settings, usec warm,
                      usec since, usec until, struct error *err);
void examples_clear(struct examples *examples);
DEFINE_AUTO_VALUE(examples, struct examples, examples_clear)

static inline const struct event *examples_event(const struct examples *examples, const struct example *example)
{
    return &examples->events.at[example->event];
}

void examples_window(const struct examples *examples, const struct example *example, window *events);
/* How long after the example its node failed, or FOREVER. */
usec examples_lead(const struct examples *examples, const struct example *example);
/* The index of the first example at or after a time. */
size_t examples_from(const struct examples *examples, usec time);
