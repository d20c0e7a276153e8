/* Draining a node, and letting it back. */
#include "policy/deciding.h"

#include "events/rules.h"

#include <math.h>

#define CHECK_AGAIN_AFTER (5 * MINUTE)

static void forget_drain(struct node_memory *memory)
{
    memory->drain = UNDONE;
    memory->until = memory->fault = memory->rebooted = memory->checked = memory->passed = 0;
    memory->release_asked = memory->stuck = memory->said = 0;
}

/* A drain that never happened counts against no limit. */
static void undo_round(struct node_memory *memory)
{
    memmove(memory->rounds, memory->rounds + 1, (ROUNDS_KEPT - 1) * sizeof *memory->rounds);
    memory->rounds[ROUNDS_KEPT - 1] = 0;
    forget_drain(memory);
}

static void dismiss(const struct deciding *deciding, const struct subject *subject, const char *why)
{
    subject->memory->dismissed = deciding->now;
    subject->memory->taken_over = false;
    record(deciding, subject, ACTION_DISMISS, ACTION_NOTED, why);
}

/* Brings the memory into line with what Slurm says, which an admin, or a crash of ours, may have made differ. */
void reconcile_drain(const struct deciding *deciding, const struct subject *subject)
{
    struct node_memory *memory = subject->memory;
    const struct cluster_node *node = subject->node;
    bool ours = node && memory->drain && node_has_reason(node, memory->reason),
         out = node && (node->drained || node->down);
    if (ours && memory->drain == INTENDED)
        record(deciding, subject, ACTION_DRAIN, ACTION_DONE, memory->reason);
    if (ours) {
        memory->drain = ACHIEVED;
    } else if (memory->drain == INTENDED) {
        /* It may have been made and lifted again, so it still counts against the caps. */
        forget_drain(memory);
        memory->taken_over = out;
    } else if (memory->drain == UNDOING && !out) {
        record(deciding, subject, ACTION_RELEASE, ACTION_DONE, memory->reason);
        forget_drain(memory);
        dismiss(deciding, subject, "released");
    } else if (memory->drain) {
        forget_drain(memory);
        memory->taken_over = true;
        if (out)
            record(deciding, subject, ACTION_OVERRIDE, ACTION_NOTED,
                   "the reason is no longer srisk's, so the drain is now the admin's");
    }
    if (memory->taken_over && !out)
        dismiss(deciding, subject, "an admin has resumed the node");
}

static size_t count_rounds(const struct node_memory *memory, usec since)
{
    size_t count = 0;
    while (count < ROUNDS_KEPT && memory->rounds[count] > since)
        count++;
    return count;
}

static bool is_member(const struct cluster_node *node, uint32_t partition)
{
    EACH (own, node->partitions)
        if (*own == partition)
            return true;
    return false;
}

static size_t share_of(size_t nodes, double percent)
{
    return (size_t)fmax(floor((double)nodes * percent / 100), 1);
}

/* What each partition has, and has out. Drains that Slurm has not shown yet count as made. */
static bool partition_is_full(const struct deciding *deciding, uint32_t partition, struct error *why)
{
    const char *name = names_text(&deciding->cluster->partitions, partition);
    size_t nodes = 0, ours = 0, out = 0;
    EACH (node, deciding->cluster->nodes) {
        bool member = is_member(node, partition);
        nodes += member;
        out += member && (node->drained || node->down || (node->silent && !node->inactive));
    }
    EACH (memory, deciding->memory->nodes) {
        const struct cluster_node *node = memory->drain ? cluster_node(deciding->cluster, memory->name) : NULL;
        if (node && is_member(node, partition)) {
            ours++;
            out += node_in_service(node);
        }
    }
    if (ours >= share_of(nodes, deciding->config->max_drain_percent))
        error_set(why, "srisk holds as many nodes of partition %s as MaxDrainPercent allows", name);
    else if (out >= share_of(nodes, deciding->config->max_out_percent))
        error_set(why, "as many nodes of partition %s are out as MaxOutPercent allows", name);
    return why->text[0];
}

static bool cap_reached(const struct deciding *deciding, const struct cluster_node *node, struct error *why)
{
    size_t recent = 0;
    EACH (memory, deciding->memory->nodes)
        recent += count_rounds(memory, deciding->now - HOUR);
    if (recent >= deciding->config->max_drains_per_hour) {
        error_set(why, "MaxDrainsPerHour has been reached");
        return true;
    }
    EACH (partition, node->partitions)
        if (partition_is_full(deciding, *partition, why))
            return true;
    return false;
}

/* Our drain lasts as long as the evidence that has come since it was made. */
static void absorb_evidence(const struct subject *subject)
{
    const struct evidence *evidence = &subject->evidence;
    struct node_memory *memory = subject->memory;
    if (evidence->prediction.time)
        memory->until = MAX(memory->until, evidence->prediction.renewed + ALARM_STANDS);
    if (evidence->fault.time)
        memory->fault = MAX(memory->fault, evidence->fault.renewed);
}

void decide_drain(const struct deciding *deciding, const struct subject *subject)
{
    struct node_memory *memory = subject->memory;
    struct error why = {""};
    AUTO(free) char *reason = string_printf(OUR_REASON "%s", alarm_reason(subject->alarm).text);
    const char *objection = objection_to_alarm(deciding, subject);
    if (!objection && !node_in_service(subject->node))
        objection = "it is out of service already";
    if (!objection && mode_for_alarm(deciding, subject) != MODE_ENFORCE) {
        record_once(deciding, subject, &memory->said, ACTION_DRAIN, ACTION_OBSERVED, "Mode is not enforce");
        return;
    }
    if (objection || cap_reached(deciding, subject->node, &why)) {
        struct action *held =
            record_once(deciding, subject, &memory->said, ACTION_DRAIN, ACTION_HELD, objection ? objection : why.text);
        if (held)
            held->capped = !objection;
        return;
    }
    if (deciding->now < memory->retry)
        return;
    forget_drain(memory);
    absorb_evidence(subject);
    memmove(memory->rounds + 1, memory->rounds, (ROUNDS_KEPT - 1) * sizeof *memory->rounds);
    memory->rounds[0] = deciding->now;
    memory->drain = INTENDED;
    memory->busy = true;
    SET_TEXT(memory->reason, "%s", reason);
    record(deciding, subject, ACTION_DRAIN, ACTION_INTENDED, reason);
}

static void intend(const struct deciding *deciding, const struct subject *subject, enum action_kind kind)
{
    subject->memory->busy = true;
    record(deciding, subject, kind, ACTION_INTENDED, subject->memory->reason);
}

/* A rule's drain needs a new boot and then a passing health check. Quiet proves nothing: a drained node is quiet. */
static bool fault_is_mended(const struct deciding *deciding, const struct subject *subject)
{
    struct node_memory *memory = subject->memory;
    usec booted = subject->node->booted;
    if (booted <= memory->fault) {
        if (deciding->config->reboot && !memory->rebooted) {
            memory->rebooted = deciding->now;
            intend(deciding, subject, ACTION_REBOOT);
        }
        return false;
    }
    if (memory->passed > booted)
        return true;
    if (!deciding->config->health_program) {
        record_once(deciding, subject, &memory->said, ACTION_RELEASE, ACTION_HELD,
                    "it has rebooted, but with no HealthCheckProgram only an admin can release it");
    } else if (memory->checked < booted || deciding->now >= memory->checked + CHECK_AGAIN_AFTER) {
        memory->checked = deciding->now;
        intend(deciding, subject, ACTION_HEALTH_CHECK);
    }
    return false;
}

static bool keeps_coming_back(const struct deciding *deciding, const struct subject *subject)
{
    struct node_memory *memory = subject->memory;
    if (!memory->stuck && count_rounds(memory, memory->rounds[0] - ROUNDS_SPAN) >= deciding->config->max_rounds) {
        memory->stuck = true;
        record(deciding, subject, ACTION_ALERT, ACTION_NOTED,
               "it has been drained MaxRounds times in 30 days, and stays out until an admin releases it");
    }
    return memory->stuck;
}

void decide_release(const struct deciding *deciding, const struct subject *subject)
{
    struct node_memory *memory = subject->memory;
    if (!subject->node)
        return;
    absorb_evidence(subject);
    bool stuck = keeps_coming_back(deciding, subject);
    enum mode mode =
        policy_mode(deciding->config, deciding->cluster, subject->node, memory->fault ? ACTOR_RULE : ACTOR_MODEL);
    if (!node_is_up(subject->node) || deciding->now < memory->retry || mode != MODE_ENFORCE)
        return;
    if (!memory->release_asked) {
        if (stuck || memory->ignored || is_paused(deciding) || (memory->fault && !fault_is_mended(deciding, subject)))
            return;
        /* The failure that a prediction foresaw, once mended, has answered it. */
        if (deciding->now < memory->until && (!memory->fault || subject->evidence.prediction.time))
            return;
        if (subject->evidence.unknown) {
            record_once(deciding, subject, &memory->said, ACTION_RELEASE, ACTION_HELD,
                        "its log lines have stopped coming, so its health is unknown");
            return;
        }
    }
    memory->drain = UNDOING;
    intend(deciding, subject, ACTION_RELEASE);
}

void policy_repaired(struct node_memory *node, usec now)
{
    /* The last hour's drains still count against the hourly cap. */
    for (size_t i = count_rounds(node, now - HOUR); i < ROUNDS_KEPT; i++)
        node->rounds[i] = 0;
    node->dismissed = now;
    node->release_asked = node->drain != UNDONE;
}

void settle_node(struct node_memory *node, const struct action *action, usec now)
{
    bool done = action->status == ACTION_DONE, failed = action->status == ACTION_FAILED;
    node->busy = false;
    node->settled = now;
    if (action->kind == ACTION_HEALTH_CHECK) {
        node->passed = done ? now : 0;
        return;
    }
    if (failed)
        node->retry = now + RETRY_AFTER;
    /* An uncertain write stays as intended, for reconcile_drain to look into. */
    if (action->status == ACTION_UNCERTAIN)
        return;
    if (action->kind == ACTION_REBOOT && !done) {
        node->rebooted = 0;
    } else if (action->kind == ACTION_DRAIN && !done) {
        undo_round(node);
    } else if (action->kind == ACTION_RELEASE && done) {
        forget_drain(node);
        node->dismissed = now;
    } else {
        node->drain = ACHIEVED;
    }
}
