/* Trains the job model. Boosted trees and a random forest compete on the last of the time; the winner's figures there
 * calibrate it, and it is then grown again on all of the time, with the features that served it best. */
#pragma once

#include "outcome/forecaster.h"

/* A sketch, and what became of its job. */
struct case_history {
    struct sketch sketch;
    usec start, end;
    uint64_t family; /* the same for an array's tasks */
    enum job_state state;
};
typedef ARRAY(struct case_history) case_list;
void cases_clear(case_list *cases);
DEFINE_AUTO_VALUE(cases, case_list, cases_clear)

/* Learns from the cases, in order of time, whose jobs had ended by `until`. */
struct forecaster *forecaster_fit(const case_list *cases, usec until, uint64_t seed, unsigned threads,
                                  struct error *err);

/* When the job started that a share of those with an outcome started before. */
usec cases_quantile(const case_list *cases, usec until, double share);
/* Marks, for the caller to free, the cases that test what was learned before `split`: those that start then or later,
 * unless a task of their array had started before. */
bool *cases_after(const case_list *cases, usec split);
