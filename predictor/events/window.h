/* A node's state: its notable events of the last day, oldest first. */
#pragma once

#include "common/clock.h"
#include "events/vocabulary.h"

#define WINDOW_SPAN DAY

struct event {
    usec time;
    uint32_t serial; /* counts the events of all nodes from 0 */
    uint32_t token, kind;
    uint8_t level;
    bool proved;
    float pace[PACES];
    float values[EVENT_VALUES];
    float fleet; /* other nodes that have just logged the same, as a multiple of what is usual */
    float crowd; /* the highest such figure, at this time, for any event in the window */
};

typedef ARRAY(struct event) window;

/* Adds an event. A full window drops its least telling one, so routine lines cannot push out a rare one. */
void window_add(window *events, const struct event *event, size_t room, const struct vocabulary *vocabulary);
