/* What drains would have been worth: the real policy is replayed under Mode=enforce, over the site's own jobs.
 *
 * A drain is credited with the work of jobs that started on its node after it, and were killed by the node's failure.
 * It is charged the time that the node would have stood empty. */
#pragma once

#include "learn/statistics.h"
#include "pipeline/pipeline.h"

typedef ARRAY(struct alarm) alarm_list;

struct savings {
    size_t drains;
    double saved, lost; /* node-hours */
    struct estimate net;
    double checkpointing; /* the further node-hours, had every job that was already running checkpointed at the alarm */
};

/* What is the same for every method in a stretch of time: the rules' alarms, outages, failures and jobs. */
struct period *period_new(struct store *store, const struct rules *rules, usec since, usec until, struct error *err);
void period_free(struct period *period);
DEFINE_AUTO(period, struct period *, period_free)
bool period_has_jobs(const struct period *period);

/* `predictions`, in order of time, act beside the rules. */
struct savings savings_of(const struct period *period, const struct config *config, const alarm_list *predictions);
