#include "events/window.h"

#include <math.h>

/* An event tells more the rarer its token is, and less for each later one like it and as it ages. */
static size_t least_telling(const window *events, usec now, const struct vocabulary *vocabulary)
{
    AUTO(map) struct map later = {0};
    size_t least = 0;
    float lowest = INFINITY;
    for (size_t i = events->len; i--;) {
        const struct event *event = &events->at[i];
        uint32_t copies = map_get(&later, event->token) + 1;
        map_put(&later, event->token, copies);
        float rate = event->token == TOKEN_UNSEEN ? 1 : fmaxf(vocabulary->tokens.at[event->token].rate, 0.01F);
        float worth = -logf(rate) - 0.5F * (float)copies - (float)in_units(now - event->time, 12 * HOUR);
        if (worth <= lowest) {
            lowest = worth;
            least = i;
        }
    }
    return least;
}

static void drop(window *events, size_t first, size_t count)
{
    events->len -= count;
    if (count)
        memmove(events->at + first, events->at + first + count, (events->len - first) * sizeof *events->at);
}

void window_add(window *events, const struct event *event, size_t room, const struct vocabulary *vocabulary)
{
    size_t expired = 0;
    while (expired < events->len && events->at[expired].time <= event->time - WINDOW_SPAN)
        expired++;
    drop(events, 0, expired);
    if (events->len >= room)
        drop(events, least_telling(events, event->time, vocabulary), 1);
    /* Events with one stamp go in order of token, so that the order in which they arrived does not matter. */
    PUSH(*events, *event);
    struct event *at = &LAST(*events);
    for (;
         at > events->at && (at[-1].time > event->time || (at[-1].time == event->time && at[-1].token > event->token));
         at--)
        at[0] = at[-1];
    *at = *event;
}
