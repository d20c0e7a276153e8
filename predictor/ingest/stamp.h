/* Time stamps as logs and dumps spell them, and the two things that a stamp may leave out: its year and its zone. */
#pragma once

#include "common/clock.h"

struct stamp {
    int64_t year; /* 0 if not given */
    int64_t month, day;
    usec time_of_day;
    usec offset; /* east of UTC */
    bool has_offset;
    bool comma; /* the fraction follows a comma, as only dmesg writes it */
};

/* Each takes its form from the front of the text, or returns false and leaves the text alone. */
bool stamp_take_iso(struct span *text, struct stamp *stamp);         /* 2026-01-14T08:00[:00[.5]][+01:00] */
bool stamp_take_traditional(struct span *text, struct stamp *stamp); /* [Wed ]Jan 14 08:00:00[.5][ 2026] */

/* Reads the whole of a field in either form, or as Unix seconds, milliseconds or microseconds. */
bool stamp_read(struct span text, struct stamp *stamp);

/* Turns one file's stamps into times, in the order that they were written. Zeroed, it suits stamps with years. */
struct calendar {
    usec anchor;   /* a stamp with no year takes the year that puts it nearest to this, which then follows it */
    usec previous; /* settles which pass through daylight saving's repeated hour a local time belongs to */
    int64_t cached_quarter;
    usec offsets[2]; /* the zone's offsets during that quarter of an hour; they differ in a repeated hour */
};
usec calendar_time(struct calendar *calendar, const struct stamp *stamp);
