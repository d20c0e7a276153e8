#include "policy/deciding.h"

#include "events/rules.h"
#include "slurm/hostlist.h"

/* Signs on many nodes, this close together, are one storm. */
#define STORM_LULL HOUR
/* A prediction is spent once the node has outlived most of its risk. */
#define SPENT_SHARE 0.25F

struct action *record(const struct deciding *deciding, const struct subject *subject, enum action_kind kind,
                      enum action_status status, const char *text)
{
    const struct alarm *alarm = subject ? subject->alarm : NULL;
    PUSH(*deciding->actions, (struct action){.time = deciding->now,
                                             .kind = kind,
                                             .status = status,
                                             .source = alarm ? alarm_source_names[alarm->source] : "",
                                             .risk = alarm ? alarm->risk.within[WITHIN_A_DAY] : 0,
                                             .quiet = alarm && alarm->fleet});
    struct action *action = &LAST(*deciding->actions);
    SET_TEXT(action->node, "%s", subject ? subject->memory->name : "");
    SET_TEXT(action->text, "%s", text);
    return action;
}

struct action *record_once(const struct deciding *deciding, const struct subject *subject, int64_t *said,
                           enum action_kind kind, enum action_status status, const char *text)
{
    uint64_t about = hash_pair(hash_pair(kind, status), subject && subject->alarm ? (uint64_t)subject->alarm->time : 0);
    int64_t saying = (int64_t)(hash_bytes(text, strlen(text), about) >> 2 | 1);
    if (*said == saying)
        return NULL;
    *said = saying;
    return record(deciding, subject, kind, status, text);
}

enum mode mode_in(const unsigned *modes, enum actor actor)
{
    return modes[actor] ? modes[actor] : modes[ACTOR_ANY];
}

/* NodeName lines come before PartitionName lines, and those before the rest. Among equals the most careful wins. */
enum mode policy_mode(const struct config *config, const struct cluster *cluster, const struct cluster_node *node,
                      enum actor actor)
{
    enum mode by_name = MODE_UNSET, by_partition = MODE_UNSET;
    EACH (scope, config->scopes) {
        enum mode mode = node ? mode_in(scope->mode, actor) : MODE_UNSET;
        if (mode && hostlist_has(scope->nodes, node->name))
            by_name = by_name ? MIN(by_name, mode) : mode;
        for (size_t i = 0; mode && i < node->partitions.len; i++)
            if (hostlist_has(scope->partition, names_text(&cluster->partitions, node->partitions.at[i])))
                by_partition = by_partition ? MIN(by_partition, mode) : mode;
    }
    return by_name ? by_name : by_partition ? by_partition : mode_in(config->mode, actor);
}

enum mode mode_for_alarm(const struct deciding *deciding, const struct subject *subject)
{
    return policy_mode(deciding->config, deciding->cluster, subject->node,
                       subject->alarm->source == ALARM_RULE ? ACTOR_RULE : ACTOR_MODEL);
}

bool is_paused(const struct deciding *deciding)
{
    return deciding->now < deciding->memory->cluster.paused_until;
}

const char *objection_to_alarm(const struct deciding *deciding, const struct subject *subject)
{
    if (subject->alarm->fleet)
        return "many nodes are doing the same, so the cause is not this one";
    if (!subject->alarm->proved)
        return "origin unproved";
    if (!subject->alarm->earned)
        return "the model's gate is shut";
    if (subject->memory->ignored)
        return "an admin has set the node to ignore";
    if (!deciding->cluster)
        return "Slurm's state is not known";
    if (!subject->node)
        return "it is not a Slurm node";
    return is_paused(deciding) ? "srisk is paused" : NULL;
}

static bool still_counts(const struct deciding *deciding, const struct subject *subject, const struct alarm *alarm)
{
    return alarm_stands(alarm, deciding->now) && alarm->renewed > subject->memory->dismissed &&
           (!subject->node || alarm->renewed >= subject->node->booted);
}

static int strength(const struct deciding *deciding, struct subject subject, const struct alarm *alarm)
{
    subject.alarm = alarm;
    return !alarm ? -1
                  : 2 * !objection_to_alarm(deciding, &subject) + (mode_for_alarm(deciding, &subject) == MODE_ENFORCE);
}

/* Drops the alarms that no longer count, records those that are new, and picks the one to act on. */
static void weigh_evidence(const struct deciding *deciding, struct subject *subject)
{
    struct alarm *const alarms[] = {&subject->evidence.prediction, &subject->evidence.fault};
    const struct alarm *strongest = NULL;
    for (size_t i = 0; i < COUNT(alarms); i++) {
        struct alarm *alarm = alarms[i];
        if (!still_counts(deciding, subject, alarm))
            alarm->time = 0;
        subject->alarm = alarm;
        if (alarm->time > subject->memory->noticed[i])
            record(deciding, subject, ACTION_ALARM, ACTION_NOTED, alarm_reason(alarm).text);
        subject->memory->noticed[i] = alarm->time ? MAX(alarm->time, subject->memory->noticed[i]) : 0;
        struct risk left = risk_after(&alarm->risk, deciding->now - alarm->renewed);
        bool spent =
            alarm->source == ALARM_MODEL && left.within[WITHIN_A_DAY] < SPENT_SHARE * alarm->risk.within[WITHIN_A_DAY];
        if (alarm->time && !spent && strength(deciding, *subject, alarm) >= strength(deciding, *subject, strongest))
            strongest = alarm;
    }
    subject->alarm = strongest;
}

static int most_urgent_first(const void *left, const void *right)
{
    const struct subject *a = *(struct subject *const *)left, *b = *(struct subject *const *)right;
    float first = a->alarm ? a->alarm->risk.within[WITHIN_A_DAY] : 0,
          second = b->alarm ? b->alarm->risk.within[WITHIN_A_DAY] : 0;
    return first != second ? ORDER(second, first) : strcmp(a->memory->name, b->memory->name);
}

static void decide_node(const struct deciding *deciding, const struct subject *subject)
{
    struct node_memory *memory = subject->memory;
    const struct cluster_node *node = subject->node;
    bool travels = subject->alarm && !objection_to_alarm(deciding, subject) && trace_jobs(deciding, subject);
    bool current = !memory->busy && (!deciding->cluster || deciding->cluster->read_at > memory->settled);
    if (current && memory->drain)
        decide_release(deciding, subject);
    else if (current && node && node->drained && strncmp(node->reason, OUR_REASON, strlen(OUR_REASON)) == 0 &&
             !memory->taken_over)
        record_once(deciding, &(struct subject){memory}, &memory->said, ACTION_ALERT, ACTION_NOTED,
                    "this drain has srisk's mark, but srisk has no record of it and leaves it alone");
    else if (current && travels && subject->alarm->expires != FOREVER)
        record_once(deciding, subject, &memory->said, ACTION_DRAIN, ACTION_HELD,
                    "the trouble seems to come from a job, not the node");
    else if (current && subject->alarm)
        decide_drain(deciding, subject);
    else if (current && deciding->cluster)
        memory->said = 0;
    if (subject->alarm && !objection_to_alarm(deciding, subject) && node_is_up(node))
        rescue_jobs(deciding, subject);
}

static void report_storm(const struct deciding *deciding)
{
    usec *told = &deciding->memory->cluster.storm, storm = deciding->situation->storm;
    if (storm > *told + STORM_LULL && storm > deciding->now - STORM_LULL)
        record(deciding, NULL, ACTION_ALERT, ACTION_NOTED,
               "many nodes show the same trouble at once, as when a file system or the network fails; they will not be "
               "drained for it");
    if (storm > *told + MINUTE)
        *told = storm;
}

void policy_decide(const struct situation *situation, struct memory *memory, action_list *actions)
{
    const struct cluster *cluster = situation->cluster;
    const struct deciding deciding = {situation, situation->now, situation->config, cluster, memory, actions};
    report_storm(&deciding);
    EACH (name, situation->alarmed)
        memory_node(memory, *name);
    for (size_t i = 0; cluster && i < cluster->nodes.len; i++)
        if (strncmp(cluster->nodes.at[i].reason, OUR_REASON, strlen(OUR_REASON)) == 0)
            memory_node(memory, cluster->nodes.at[i].name);

    AUTO(free) struct subject *subjects = NEW(struct subject, memory->nodes.len);
    AUTO(free) ARRAY(struct subject *) order = {0};
    EACH (node, memory->nodes) {
        struct subject *subject = &subjects[order.len];
        *subject = (struct subject){node, cluster ? cluster_node(cluster, node->name) : NULL,
                                    situation->evidence_of(situation->context, node->name)};
        if (cluster && !node->busy && cluster->read_at > node->settled)
            reconcile_drain(&deciding, subject);
        weigh_evidence(&deciding, subject);
        PUSH(order, subject);
    }
    SORT(order, most_urgent_first);
    EACH (subject, order)
        decide_node(&deciding, *subject);
    if (cluster)
        follow_up_jobs(&deciding);
}

void policy_settle(struct memory *memory, const struct action *action, usec now)
{
    if (action->job_number)
        settle_job(memory_job(memory, action->job_number), action, now);
    else
        settle_node(memory_node(memory, action->node), action, now);
}

bool policy_is_waiting(const struct memory *memory, const struct cluster *cluster)
{
    EACH (node, memory->nodes)
        if (node->settled >= cluster->read_at)
            return true;
    EACH (job, memory->jobs)
        if (job->settled >= cluster->read_at ||
            (job->requeue == ACHIEVED && cluster->read_at < job->settled + 5 * MINUTE))
            return true;
    return false;
}
