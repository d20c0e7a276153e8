/* Everything in the store that bears on nodes, in the order in which it became known: an outage's end at its end, a
 * job's state when it finished. Lines are read for a stretch of time; before that, marks stand in for them. */
#pragma once

#include "store/store.h"

struct happening {
    enum { HAPPENING_MARK, HAPPENING_OUTAGE_END, HAPPENING_OUTAGE_START, HAPPENING_JOB_LOST, HAPPENING_LINE } kind;
    usec time;
    uint32_t node;
    union {
        const struct line *line;
        const struct mark *mark;
        const struct outage *outage;
        const id_list *nodes; /* of the lost job */
    };
};

/* The lines in [since, until), and all else before `until`. */
struct timeline *timeline_open(struct store *store, usec since, usec until, struct error *err);
void timeline_close(struct timeline *timeline);
DEFINE_AUTO(timeline, struct timeline *, timeline_close)

/* Valid until the next call. NULL at the end or on failure; timeline_check tells which. */
const struct happening *timeline_next(struct timeline *timeline);
bool timeline_check(struct timeline *timeline, struct error *err);

/* Sets `ids` to the nodes of a hostlist. */
void nodes_of_hostlist(struct nodes *nodes, const char *hostlist, id_list *ids);
