#include "tests/unit/unit.h"

#include "tests/unit/world.h"

#define ROOMY "Mode=enforce MaxDrainPercent=100 MaxOutPercent=100 MaxDrainsPerHour=100 HealthCheckProgram=x\n"
static const char rescue_me[] = "srisk:checkpoint=USR1,requeue=9,append";

static void random_alarm(struct world *world, size_t node, struct random *random)
{
    enum alarm_source source = random_below(random, 4) ? ALARM_MODEL : ALARM_RULE;
    world_alarm(world, node, source);
    struct alarm *alarm =
        source == ALARM_RULE ? &world->nodes[node].evidence.fault : &world->nodes[node].evidence.prediction;
    alarm->proved = random_below(random, 6);
    alarm->earned = random_below(random, 6);
    alarm->fleet = !random_below(random, 8);
}

static void random_event(struct world *world, struct random *random)
{
    static const char *const comments[] = {"", "srisk:checkpoint=B:USR1", "srisk:requeue=9", "srisk:requeue=9,append",
                                           rescue_me};
    size_t node = random_below(random, WORLD_NODES), what = random_below(random, 40);
    struct world_node *n = &world->nodes[node];
    if (what < 6)
        random_alarm(world, node, random);
    else if (what == 6)
        world_admin_drains(world, node, random_below(random, 2) ? "mine" : "srisk: test likely (p=0.95), and I agree");
    else if (what == 7)
        world_admin_resumes(world, node);
    else if (what == 8)
        *(random_below(random, 2) ? &n->down : &n->inactive) = !random_below(random, 3);
    else if (what == 9)
        world_boot(world, node);
    else if (what < 13)
        world_new_job(world, node, comments[random_below(random, COUNT(comments))]);
    else if (what == 13)
        world->slurm_answers = random_below(random, 4);
    else if (what == 14)
        world->memory.cluster.paused_until = world->now + (usec)random_below(random, 2) * HOUR;
    else if (what == 15)
        world_crash(world);
    else if (what < 18)
        world->now += (usec)random_below(random, what == 16 ? 10 * HOUR : MINUTE);
    else if (what < 24)
        world_poll(world);
    else if (what < 32)
        world_execute(world, what == 24);
    else
        world_decide(world);
}

TEST(the_policy_holds_its_invariants_over_random_histories)
{
    static const char *const configs[] = {
        "Mode=enforce", "Mode=enforce MaxDrainPercent=50 MaxOutPercent=70 MaxDrainsPerHour=2 HealthCheckProgram=x",
        ROOMY "Reboot=yes MaxRestarts=1", "Mode=observe"};
    size_t writes[ACTION_KINDS] = {0};
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct random random = {seed};
        AUTO(world) struct world world;
        world_start(&world, configs[seed % COUNT(configs)]);
        for (size_t node = 0; node < WORLD_NODES; node++)
            world.nodes[node].healthy = node % 3;
        for (int step = 0; step < 200; step++)
            random_event(&world, &random);
        /* In the end, no drain is left that only a prediction stands behind, and none has been forgotten. */
        world.slurm_answers = true;
        world_wait(&world, 2 * DAY);
        world_wait(&world, 2 * DAY);
        for (const struct world_node *n = world.nodes; n < world.nodes + WORLD_NODES; n++) {
            const struct node_memory *memory = memory_find_node(&world.memory, n->name.text);
            if (n->drained && !n->admins)
                assert_true(memory && memory->drain && (memory->fault || memory->stuck || n->down || n->inactive));
        }
        for (size_t kind = 0; kind < ACTION_KINDS; kind++)
            writes[kind] += world.writes[kind];
    }
    for (size_t kind = ACTION_DRAIN; kind < ACTION_KINDS; kind++)
        assert_true(writes[kind] > 20);
}

TEST(a_prediction_is_released_when_it_expires_and_not_while_the_node_is_unknown)
{
    AUTO(world) struct world world;
    world_start(&world, "Mode=enforce");
    world_alarm(&world, 0, ALARM_MODEL);
    world_wait(&world, 0);
    assert_string_equal(world.nodes[0].reason, "srisk: test likely (p=0.95)");
    world_wait(&world, 23 * HOUR);
    assert_true(world.nodes[0].drained);
    world.nodes[0].evidence.unknown = true;
    world_wait(&world, 2 * HOUR);
    assert_true(world.nodes[0].drained);
    world.nodes[0].evidence.unknown = false;
    world_wait(&world, 0);
    assert_false(world.nodes[0].drained);
}

TEST(with_two_faults_one_clearing_does_not_release)
{
    AUTO(world) struct world world;
    world_start(&world, ROOMY);
    world_alarm(&world, 0, ALARM_MODEL);
    world_wait(&world, 0);
    world_alarm(&world, 0, ALARM_RULE);
    world_wait(&world, 0);
    world_wait(&world, 9 * DAY);
    assert_true(world.nodes[0].drained);
    world.nodes[0].healthy = false;
    world_boot(&world, 0);
    world_wait(&world, HOUR);
    assert_true(world.nodes[0].drained);
    world.nodes[0].healthy = true;
    world_wait(&world, HOUR);
    assert_false(world.nodes[0].drained);
}

TEST(a_node_that_keeps_coming_back_stays_out_and_a_person_is_told)
{
    AUTO(world) struct world world;
    world_start(&world, "Mode=enforce");
    for (int round = 1; round <= 3; round++) {
        world_alarm(&world, 0, ALARM_MODEL);
        world_wait(&world, 0);
        world_crash(&world);
        world_wait(&world, 2 * DAY);
        assert_int_equal(world.nodes[0].drained, round == 3);
    }
    assert_int_equal(world_count(&world, ACTION_ALERT, ACTION_NOTED, "MaxRounds"), 1);
}

TEST(the_most_specific_mode_wins)
{
    AUTO(world) struct world world;
    world_start(&world,
                "Mode=observe\nPartitionName=first Mode=enforce JobMode=annotate\nNodeName=n[1-2] ModelMode=observe");
    const struct cluster_node *nodes = world.snapshot->nodes.at;
    assert_int_equal(policy_mode(world.config, world.snapshot, &nodes[0], ACTOR_MODEL), MODE_ENFORCE);
    assert_int_equal(policy_mode(world.config, world.snapshot, &nodes[0], ACTOR_JOB), MODE_ANNOTATE);
    assert_int_equal(policy_mode(world.config, world.snapshot, &nodes[1], ACTOR_MODEL), MODE_OBSERVE);
    assert_int_equal(policy_mode(world.config, world.snapshot, &nodes[1], ACTOR_RULE), MODE_ENFORCE);
    assert_int_equal(policy_mode(world.config, world.snapshot, &nodes[WORLD_HALF], ACTOR_RULE), MODE_OBSERVE);
}

TEST(requeueing_has_a_stricter_threshold_and_waits_for_the_grace)
{
    AUTO(world) struct world world;
    world_start(&world, ROOMY);
    for (size_t node = 0; node < 2; node++) {
        world_new_job(&world, node, rescue_me);
        world_alarm(&world, node, ALARM_MODEL);
    }
    world.nodes[1].evidence.prediction.risk.within[WITHIN_2_HOURS] = 0.6F;
    world_wait(&world, 0);
    assert_true(world.nodes[0].signals && world.nodes[1].signals && !world.nodes[0].pending);
    world_wait(&world, 10 * SECOND);
    assert_true(world.nodes[0].pending && !world.nodes[1].pending);
}

TEST(an_old_or_spent_prediction_causes_no_action)
{
    AUTO(world) struct world world;
    world_start(&world, ROOMY);
    world_alarm(&world, 0, ALARM_MODEL);
    world_alarm(&world, 1, ALARM_RULE);
    world.memory.cluster.paused_until = world.now + 22 * HOUR;
    world_wait(&world, 0);
    assert_int_equal(world_count(&world, ACTION_DRAIN, ACTION_HELD, "paused"), 2);
    world_wait(&world, 23 * HOUR);
    assert_true(!world.nodes[0].drained && world.nodes[1].drained);
}
