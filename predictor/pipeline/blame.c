#include "pipeline/blame.h"

/* A node that showed trouble longer than this before a job's end, and has been well since, did not kill it. */
#define TROUBLE_WITHIN (15 * MINUTE)

/* The earliest failure of the run's nodes that was going on at its end. */
static const struct failure *failure_under(const struct health *health, const struct run *run)
{
    const struct failure *earliest = NULL;
    EACH (node, run->nodes) {
        const struct failure *failure = health_last_failure(health, *node);
        const struct node_health *state = health_of(health, *node);
        bool at_end = state->trouble >= run->job.end - TROUBLE_WITHIN || state->down;
        if (failure && at_end && state->trouble >= run->job.start - TROUBLE_WITHIN &&
            failure->time <= run->job.end + VERDICT_DELAY && (!earliest || failure->time < earliest->time))
            earliest = failure;
    }
    return earliest;
}

static enum cause cause_without_failure(const struct pipeline *pipeline, const struct run *run, usec now)
{
    enum job_state state = run->job.state;
    if (state == JOB_STATE_NODE_FAIL)
        return CAUSE_NODE;
    if (state == JOB_STATE_OUT_OF_MEMORY || run->crashed)
        return CAUSE_JOB;
    EACH (node, run->nodes)
        if (pipeline_in_storm(pipeline, *node, now))
            return CAUSE_FLEET;
    return state == JOB_STATE_TIMEOUT ? CAUSE_JOB : CAUSE_UNKNOWN;
}

bool blame(const struct pipeline *pipeline, const struct nodes *nodes, struct run *run, usec now)
{
    struct verdict *verdict = &run->verdict, before = *verdict;
    enum job_state state = run->job.state;
    const struct failure *failure = state == JOB_STATE_COMPLETED ? NULL : failure_under(&pipeline->stream.health, run);
    if (failure) {
        verdict->cause = failure->incident ? CAUSE_FLEET : CAUSE_NODE;
        verdict->node = failure->incident ? "" : nodes->names.at[failure->node];
        verdict->fault = failure->silent ? "down" : failure->kind;
    } else if (!verdict->cause && (is_problem(state) || state == JOB_STATE_TIMEOUT)) {
        verdict->cause = cause_without_failure(pipeline, run, now);
        verdict->node = verdict->cause == CAUSE_NODE && run->nodes.len == 1 ? nodes->names.at[run->nodes.at[0]] : "";
    }
    return verdict->cause != before.cause || verdict->node != before.node;
}
