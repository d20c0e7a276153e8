#include "backtest/recent.h"

#include <math.h>

enum { LOOK_BACK = 256 };

static size_t count_before(const usec *times, size_t len, usec time)
{
    return FIRST_WHERE(i, len, times[i] >= time);
}

void recent_row(const window *past, const struct fleet_times *fleet, float row[RECENT_FEATURES])
{
    static const size_t depths[] = {4, 16, 64};
    static const usec spans[] = {MINUTE, HOUR, DAY, 7 * DAY};
    const struct event *last = &LAST(*past), *failure = NULL;
    for (size_t back = 0; back < RECENT_EVENTS; back++) {
        const struct event *event = back + 1 < past->len ? last - back : NULL;
        *row++ = event ? (float)event->kind : NAN;
        *row++ = event ? (float)in_units(event->time - event[-1].time, SECOND) : NAN;
    }
    memset(row, 0, COUNT(depths) * sizeof *row);
    for (size_t back = 0; back < MIN(past->len, LOOK_BACK); back++) {
        if ((last - back)->serial != NONE)
            continue;
        failure = failure ? failure : last - back;
        for (size_t i = 0; i < COUNT(depths); i++)
            row[i] += (float)(back < depths[i]);
    }
    row += COUNT(depths);
    *row++ = failure ? (float)(last - failure) : NAN;
    *row++ = failure ? (float)in_units(last->time - failure->time, SECOND) : NAN;
    for (size_t which = 0; which < COUNT(fleet->of); which++) {
        const usec *times = fleet->of[which].at;
        size_t until = count_before(times, fleet->of[which].len, last->time);
        for (size_t i = 0; i < COUNT(spans); i++)
            *row++ = (float)(until - count_before(times, until, last->time - spans[i]));
    }
}
