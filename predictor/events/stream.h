/* Turns what happens, in order, into events and failures. It looks only backwards, so training, replay and the daemon
 * see the same. */
#pragma once

#include "events/health.h"
#include "events/pace.h"
#include "events/timeline.h"
#include "events/window.h"

/* What is pointed to must outlive the stream. */
struct stream_settings {
    const struct rules *rules;
    const struct vocabulary *vocabulary; /* NULL to follow health alone */
    usec fold_window;
    size_t room; /* of a window; 0 to keep none */
};

struct stream {
    struct stream_settings settings;
    struct health health;
    struct paces paces;
    ARRAY(window) windows; /* by node */
    uint32_t events;
    ARRAY(usec) last_lines; /* by node */
    double node_days;       /* that the lines so far cover */
    struct names kinds;     /* of failures */
};

/* What one happening came to. */
struct step {
    enum turn turn;
    bool marked; /* `mark` holds a mark that was given, or that the line made; its host is not set */
    struct mark mark;
    const struct rule *rule; /* if it is a line */
    bool read;               /* the line reached the vocabulary, and so has a meaning and a beat */
    struct meaning meaning;
    struct beat beat;
    bool notable; /* it is an event, which has entered the node's window */
    struct event event;
};

void stream_step(struct stream *stream, const struct happening *happening, struct step *step);
const window *stream_window(const struct stream *stream, uint32_t node); /* never NULL */
/* Whether the node is in service, so that a failure of it is still to come. */
bool stream_is_watching(const struct stream *stream, uint32_t node, usec now);
struct meaning stream_meaning(const struct vocabulary *vocabulary, const struct rule *rule, const struct line *line);
/* How many other nodes have just logged a kind of line, as a multiple of what is usual. */
float stream_fleet(const struct stream *stream, uint32_t kind, uint32_t node, usec now);
void stream_clear(struct stream *stream);
DEFINE_AUTO_VALUE(stream, struct stream, stream_clear)

/* Steps through a stretch of the store, as timeline_open reads it, and shows `visit` each step. */
struct visitor {
    void (*visit)(void *context, const struct happening *happening, const struct step *step);
    void *context;
};
bool stream_run(struct stream *stream, struct store *store, usec since, usec until, struct visitor visitor,
                struct error *err);
