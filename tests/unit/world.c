#include "tests/unit/world.h"

#include "tests/unit/unit.h"

void world_start(struct world *world, const char *config)
{
    *world = (struct world){at("2026-01-01"), config_of(config), .slurm_answers = true, .disk = json_object()};
    for (size_t i = 0; i < WORLD_NODES; i++) {
        SET_TEXT(world->nodes[i].name.text, "n%zu", i);
        world->nodes[i].healthy = true;
        world_new_job(world, i, "");
    }
    world_wait(world, MINUTE);
}

void world_clear(struct world *world)
{
    config_free(world->config);
    auto_cluster(&world->snapshot);
    memory_clear(&world->memory);
    json_decref(world->disk);
    free(world->under_way.at);
    free(world->trail.at);
    free(world->drains.at);
}

void world_alarm(struct world *world, size_t node, enum alarm_source source)
{
    struct evidence *evidence = &world->nodes[node].evidence;
    usec now = world->now += SECOND;
    *(source == ALARM_RULE ? &evidence->fault : &evidence->prediction) = (struct alarm){
        now,  now, source == ALARM_RULE ? FOREVER : now + DAY, 0, source, "test", {1, {0.2F, 0.7F, 0.9F, 0.95F}},
        true, true};
}

void world_new_job(struct world *world, size_t node, const char *comment)
{
    struct world_node *n = &world->nodes[node];
    SET_TEXT(n->job_id.text, "%ld", strtol(n->job_id.text, NULL, 10) + (n->job_start ? WORLD_NODES : (long)node + 1));
    SET_TEXT(n->comment.text, "%s", comment);
    n->job_start = world->now += SECOND;
    n->restarts = n->signals = 0;
    n->pending = false;
    n->wants_signal = strstr(comment, "checkpoint");
    n->wants_requeue = strstr(comment, "requeue");
    n->appends = strstr(comment, "append");
}

void world_boot(struct world *world, size_t node)
{
    world->nodes[node].booted = world->now += SECOND;
    world->nodes[node].down = false;
}

void world_admin_drains(struct world *world, size_t node, const char *reason)
{
    world->nodes[node].drained = world->nodes[node].admins = true;
    SET_TEXT(world->nodes[node].reason, "%s", reason);
}

void world_admin_resumes(struct world *world, size_t node)
{
    struct world_node *n = &world->nodes[node];
    n->drained = n->admins = n->down = false;
    n->reason[0] = '\0';
    n->fault_at = 0;
}

static struct cluster_node seen_as(const struct world_node *n)
{
    return (struct cluster_node){n->name.text,          .reason = n->reason, .booted = n->booted,
                                 .drained = n->drained, .down = n->down,     .inactive = n->inactive};
}

void world_poll(struct world *world)
{
    auto_cluster(&world->snapshot);
    struct cluster *cluster = world->snapshot = world->slurm_answers ? NEW(struct cluster, 1) : NULL;
    if (!cluster)
        return;
    cluster->read_at = world->now += MILLISECOND;
    for (uint32_t i = 0; i < WORLD_NODES; i++) {
        const struct world_node *n = &world->nodes[i];
        uint32_t number = (uint32_t)strtoul(n->job_id.text, NULL, 10);
        PUSH(cluster->nodes, seen_as(n));
        LAST(cluster->nodes).reason = names_keep(&cluster->text, span_of(n->reason));
        PUSH(LAST(cluster->nodes).partitions,
             names_add(&cluster->partitions, i < WORLD_HALF ? SPAN("first") : SPAN("second")));
        if (!n->pending)
            PUSH(LAST(cluster->nodes).jobs, i);
        PUSH(cluster->jobs,
             (struct cluster_job){{names_keep(&cluster->text, span_of(n->job_id.text)), .start = n->job_start,
                                   .number = number, .state = n->pending ? JOB_STATE_INTERRUPTED : JOB_STATE_RUNNING},
                                  names_keep(&cluster->text, span_of(n->comment.text)),
                                  .first_node = n->name.text,
                                  .pinned = "",
                                  .restarts = n->restarts,
                                  .leader = number,
                                  .batch = true,
                                  .requeueable = true,
                                  .pending = n->pending});
    }
    cluster_index(cluster);
}

static struct world_node *node_named(const struct world *world, const char *name)
{
    return (struct world_node *)&world->nodes[strtoul(name + 1, NULL, 10)];
}

static struct evidence evidence_of(const void *context, const char *name)
{
    return node_named(context, name)->evidence;
}

static void write_down(void *context, const char *kind, const char *name, const json_t *value)
{
    AUTO(free) char *key = string_printf("%s %s", kind, name);
    if (value)
        json_object_set_new(context, key, json_deep_copy(value));
    else
        json_object_del(context, key);
}

static bool justifies(const struct world *world, const struct world_node *n, const struct alarm *alarm)
{
    return alarm_stands(alarm, world->now) && alarm->proved && alarm->earned && !alarm->fleet &&
           alarm->renewed > n->resumed_at;
}

static void check_intent(struct world *world, const struct action *action)
{
    assert_int_equal(world->config->mode[ACTOR_ANY], MODE_ENFORCE);
    assert_true(world->now >= world->memory.cluster.paused_until);
    assert_non_null(world->snapshot);
    if (action->kind != ACTION_DRAIN && action->kind != ACTION_CHECKPOINT && action->kind != ACTION_REQUEUE)
        return;
    struct world_node *n = node_named(world, action->node);
    assert_false(n->ignored);
    assert_true(justifies(world, n, &n->evidence.prediction) || justifies(world, n, &n->evidence.fault));
    if (action->kind == ACTION_DRAIN)
        n->fault_at = strcmp(action->source, "rule") == 0 ? n->evidence.fault.time : 0;
}

void world_decide(struct world *world)
{
    struct situation situation = {world->now += MILLISECOND, world->config, world->snapshot, .evidence_of = evidence_of,
                                  world};
    AUTO(free) action_list actions = {0};
    for (size_t i = 0; i < WORLD_NODES; i++)
        if (alarm_stands(&world->nodes[i].evidence.prediction, world->now) ||
            alarm_stands(&world->nodes[i].evidence.fault, world->now))
            PUSH(situation.alarmed, world->nodes[i].name.text);
    policy_decide(&situation, &world->memory, &actions);
    free(situation.alarmed.at);
    memory_save(&world->memory, world->now, write_down, world->disk);
    EACH (action, actions) {
        PUSH(*(action->status == ACTION_INTENDED ? &world->under_way : &world->trail), *action);
        if (action->status == ACTION_INTENDED)
            check_intent(world, action);
        if (action->kind == ACTION_DISMISS)
            node_named(world, action->node)->resumed_at = world->now;
    }
}

static void drain(struct world *world, struct world_node *n, const struct action *action)
{
    size_t ours = 0, recent = 0, half = (size_t)(n - world->nodes) / WORLD_HALF;
    for (size_t i = 0; i < WORLD_HALF; i++)
        ours += world->nodes[half * WORLD_HALF + i].drained && !world->nodes[half * WORLD_HALF + i].admins;
    EACH (time, world->drains)
        recent += *time > action->time - HOUR;
    assert_true((double)ours < fmax(floor(WORLD_HALF * world->config->max_drain_percent / 100), 1));
    assert_true(recent < world->config->max_drains_per_hour);
    PUSH(world->drains, action->time);
    n->drained = true;
    n->drained_at = action->time;
    SET_TEXT(n->reason, "%s", action->text);
}

static enum action_status act_on_node(struct world *world, const struct action *action)
{
    struct world_node *n = node_named(world, action->node);
    struct cluster_node now = seen_as(n);
    if (action->kind == ACTION_HEALTH_CHECK)
        return n->healthy ? ACTION_DONE : ACTION_FAILED;
    if (action->kind == ACTION_DRAIN ? !node_in_service(&now)
                                     : !node_has_reason(&now, action->text) || !node_is_up(&now))
        return ACTION_MOOT;
    assert_false(n->admins);
    if (action->kind == ACTION_DRAIN)
        drain(world, n, action);
    if (action->kind == ACTION_RELEASE) {
        assert_true(n->fault_at ? n->booted > n->fault_at && n->healthy : true);
        world_admin_resumes(world, (size_t)(n - world->nodes));
    }
    return ACTION_DONE;
}

static enum action_status act_on_job(struct world *world, const struct action *action)
{
    struct world_node *n = &world->nodes[(action->job_number - 1) % WORLD_NODES];
    if (strcmp(n->job_id.text, action->job.text) != 0 || n->pending != (action->kind == ACTION_RESTART) ||
        (action->kind == ACTION_REQUEUE && !n->drained))
        return ACTION_MOOT;
    if (action->kind == ACTION_CHECKPOINT)
        assert_true(n->wants_signal && !n->signals++);
    if (action->kind == ACTION_REQUEUE) {
        assert_true(n->wants_requeue && n->appends && n->restarts++ < world->config->max_restarts &&
                    (n->signals || !n->wants_signal));
        n->pending = true;
    }
    return ACTION_DONE;
}

void world_execute(struct world *world, bool lost)
{
    if (!world->under_way.len)
        return;
    struct action action = world->under_way.at[0];
    memmove(world->under_way.at, world->under_way.at + 1, --world->under_way.len * sizeof action);
    action.status =
        !world->slurm_answers ? ACTION_FAILED : (action.job_number ? act_on_job : act_on_node)(world, &action);
    world->writes[action.kind] += action.status == ACTION_DONE;
    if (lost)
        action.status = ACTION_UNCERTAIN;
    policy_settle(&world->memory, &action, world->now += MILLISECOND);
    PUSH(world->trail, action);
}

void world_crash(struct world *world)
{
    const char *key;
    json_t *value;
    memory_clear(&world->memory);
    world->under_way.len = 0;
    json_object_foreach (world->disk, key, value) {
        AUTO(free) char *kind = copy_string(key);
        char *name = kind;
        strsep(&name, " ");
        memory_restore(&world->memory, kind, name, value);
    }
    world_poll(world);
}

void world_wait(struct world *world, usec duration)
{
    world->now += duration;
    for (int round = 0; round < 20; round++) {
        bool busy = world->under_way.len;
        while (world->under_way.len)
            world_execute(world, false);
        world_poll(world);
        world_decide(world);
        if (!busy && !world->under_way.len)
            return;
    }
    fail_msg("%s", "the policy never comes to rest");
}

size_t world_count(const struct world *world, enum action_kind kind, enum action_status status, const char *part)
{
    size_t count = 0;
    EACH (action, world->trail)
        count += action->kind == kind && action->status == status && strstr(action->text, part);
    return count;
}
