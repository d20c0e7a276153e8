/* Times and durations, and their spelling in Slurm's commands. Local times follow TZ. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* A duration, or a time since the Unix epoch, in microseconds. */
typedef int64_t usec;

#define MILLISECOND ((usec)1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* Beyond any real time, yet safe to add a duration to, or to negate. */
#define FOREVER (INT64_MAX / 4)

static inline double in_units(usec duration, usec unit)
{
    return (double)duration / (double)unit;
}

usec clock_now(void);
usec clock_steady(void); /* for measuring; never set back */

/* Reads what `sacct -S` takes: 2026-01-14[T08:00[:00]], 01/14[/26][-08:00], 08:00, today, now-2days and so on. */
bool time_parse(const char *text, usec now, usec *time, struct error *err);

/* Reads Slurm's MM, MM:SS, HH:MM:SS, D-HH, D-HH:MM and D-HH:MM:SS. */
bool duration_parse(struct span text, usec *duration);

/* Returned by value, so that `time_text(t).text` can stand in a list of arguments. */
struct label {
    char text[40];
};
struct label time_text(usec time);         /* 2026-01-14T08:00:00 */
struct label duration_text(usec duration); /* 45s, 12m, 3.5h, 20d */
