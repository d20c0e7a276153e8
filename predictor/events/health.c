#include "events/health.h"

#include <math.h>

/* A node that logs no more of a failure, and that Slurm does not find down, has recovered. */
#define FAILING_FOR HOUR
#define INCIDENT_WITHIN (10 * MINUTE)
#define OFFENCE_SCALE (60 * DAY)
#define DRAIN_OFFENCE 0.25
enum { INCIDENT_NODES = 5 };

static struct node_health *node_at(struct health *health, uint32_t node)
{
    EXTEND(health->nodes, node + 1);
    return &health->nodes.at[node];
}

const struct node_health *health_of(const struct health *health, uint32_t node)
{
    static const struct node_health untroubled;
    return node < health->nodes.len ? &health->nodes.at[node] : &untroubled;
}

const struct failure *health_last_failure(const struct health *health, uint32_t node)
{
    uint32_t place = health_of(health, node)->last_failure;
    return place ? &health->failures.at[place - 1] : NULL;
}

bool health_is_failing(const struct health *health, uint32_t node, usec now)
{
    return health_of(health, node)->down || now < health_of(health, node)->failing_until;
}

bool health_is_planned(const struct health *health, uint32_t node, usec now)
{
    return now < health_of(health, node)->planned_until;
}

double health_offences(const struct health *health, uint32_t node, usec now)
{
    const struct node_health *state = health_of(health, node);
    return state->offences > 0 ? state->offences * exp(-in_units(MAX(now - state->offended, 0), OFFENCE_SCALE)) : 0;
}

static void offend(struct health *health, uint32_t node, usec now, double weight)
{
    double offences = fmax(health_offences(health, node, now) + weight, 0);
    struct node_health *state = node_at(health, node);
    state->offences = offences;
    state->offended = MAX(state->offended, now);
}

static void notice_incident(struct health *health, usec now)
{
    failure_list *failures = &health->failures;
    if (failures->len < INCIDENT_NODES || failures->at[failures->len - INCIDENT_NODES].time < now - INCIDENT_WITHIN)
        return;
    for (size_t i = failures->len - INCIDENT_NODES; i < failures->len; i++) {
        struct failure *failure = &failures->at[i];
        if (failure->incident)
            continue;
        failure->incident = true;
        offend(health, failure->node, now, -1);
        health->nodes.at[failure->node].failures--;
    }
}

/* `kind` is NULL if only Slurm saw it. */
static enum turn fail(struct health *health, uint32_t node, usec now, const char *kind)
{
    struct node_health *state = node_at(health, node);
    if (health_is_planned(health, node, now))
        return TURN_NONE;
    /* Slurm may learn of a crash only when the node is back, and an admin may drain a hung node hours later. */
    usec late = kind ? 0 : state->fresh > state->trouble ? FAILING_FOR : DAY;
    bool same = health_is_failing(health, node, now) || (!state->outage && now < state->trouble + late);
    state->trouble = now;
    if (same)
        return TURN_NONE;
    PUSH(health->failures, (struct failure){now, node, kind ? kind : "failure", .silent = !kind});
    state->last_failure = (uint32_t)health->failures.len;
    state->failures++;
    offend(health, node, now, 1);
    notice_incident(health, now);
    return TURN_FAILED;
}

static enum turn refresh(struct node_health *state, usec now)
{
    state->down = false;
    state->failing_until = 0;
    state->fresh = now;
    return TURN_FRESH;
}

enum turn health_mark(struct health *health, uint32_t node, const struct mark *mark)
{
    struct node_health *state = node_at(health, node);
    enum turn turn = TURN_NONE;
    switch (mark->kind) {
    case MARK_FAILURE:
    case MARK_HARDWARE:
        turn = fail(health, node, mark->time, mark->what);
        if (!health_is_planned(health, node, mark->time))
            state->failing_until = mark->time + FAILING_FOR;
        return turn;
    case MARK_SHUTDOWN:
        if (!health_is_failing(health, node, mark->time))
            state->planned_until = MAX(state->planned_until, mark->time + HOUR);
        return TURN_NONE;
    case MARK_REPAIRED:
        state->offences = 0;
        return refresh(state, mark->time);
    case MARK_RESUMED:
        return refresh(state, mark->time);
    case MARK_BOOT:
    case MARK_BOOT_ID:
        /* Maintenance may take several boots, but its end may also be missing from the dump. After a clean shutdown,
         * Slurm has yet to notice the reboot. */
        state->planned_until = MIN(state->planned_until, mark->time + (state->outage ? DAY : 5 * MINUTE));
        return refresh(state, mark->time);
    default:
        return TURN_NONE;
    }
}

enum turn health_outage_start(struct health *health, uint32_t node, const struct outage *outage,
                              enum reason_class class)
{
    struct node_health *state = node_at(health, node);
    if (class == REASON_FAULT && health_is_planned(health, node, outage->start))
        class = REASON_PLANNED;
    if (class == REASON_IGNORED)
        offend(health, node, outage->start, DRAIN_OFFENCE);
    if (class == REASON_OURS)
        PUSH(health->holds, (struct hold){outage->start, outage->end ? outage->end : FOREVER, node});
    if (class != REASON_FAULT && class != REASON_PLANNED)
        return TURN_NONE;
    enum turn turn = class == REASON_FAULT ? fail(health, node, outage->start, NULL) : TURN_NONE;
    state->outage = outage->start;
    state->down = class == REASON_FAULT;
    if (class == REASON_PLANNED)
        state->planned_until = FOREVER;
    return turn;
}

enum turn health_outage_end(struct health *health, uint32_t node, const struct outage *outage)
{
    struct node_health *state = node_at(health, node);
    if (state->outage != outage->start)
        return TURN_NONE;
    /* Slurm ends one event and starts another when a node's reason or state changes. */
    if (state->down)
        state->trouble = MAX(state->trouble, outage->end - FAILING_FOR + MINUTE);
    state->planned_until = MIN(state->planned_until, outage->end + SECOND);
    state->outage = 0;
    return refresh(state, outage->end);
}

void health_job_lost(struct health *health, const id_list *nodes, usec now)
{
    EACH (node, *nodes)
        if (health_is_failing(health, *node, now) || llabs(now - health_of(health, *node)->trouble) < FAILING_FOR)
            return;
    EACH (node, *nodes)
        offend(health, *node, now, 1 / (double)nodes->len);
}

void health_clear(struct health *health)
{
    free(health->nodes.at);
    free(health->failures.at);
    free(health->holds.at);
}
