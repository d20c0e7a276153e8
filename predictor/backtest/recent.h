/* A node's last events as a row for trees, under the paper's protocol. An event whose `serial` is NONE is a failure. */
#pragma once

#include "events/window.h"

enum { RECENT_EVENTS = 16, RECENT_FEATURES = 2 * RECENT_EVENTS + 13 };

/* When any node logged an event, and a failure; in order. */
struct fleet_times {
    ARRAY(usec) of[2];
};

/* `past` holds all of the node's events up to the one in question. Nothing later is looked at in `fleet`. */
void recent_row(const window *past, const struct fleet_times *fleet, float row[RECENT_FEATURES]);
