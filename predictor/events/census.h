/* Learns from a stretch of the store what its lines are, and what is usual for each. */
#pragma once

#include "events/stream.h"

/* The time is cut into parts with equally many lines. Only failures in the first CENSUS_LABELLED are used, so that the
 * rest can test what is learned. */
enum { CENSUS_PARTS = 8, CENSUS_LABELLED = 6 };

struct census {
    usec times[CENSUS_PARTS + 1];
    struct vocabulary *vocabulary; /* the caller's to free */
    double node_days;
    double unseen_share; /* of events, in the last part, whose template had not come before */
};

/* Also rebuilds the store's marks for that stretch, under today's rules. */
bool census_take(struct store *store, const struct stream_settings *settings, const struct extent *extent,
                 struct census *census, struct error *err);

/* The time before which a share of the lines lie. */
bool census_time(struct store *store, const struct extent *extent, double share, usec *time, struct error *err);
