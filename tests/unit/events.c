#include "tests/unit/unit.h"

#include "events/miner.h"
#include "events/stream.h"

static struct line line_of(usec time, uint32_t node, const char *text)
{
    struct span message = span_of(text), tag = span_cut(&message, ':');
    return (struct line){at("2026-01-01") + time,  SPAN("n"),   tag, span_trim(message), .count = 1,
                         .origin = ORIGIN_VOUCHED, .node = node};
}

static struct shape *shape_from(const char *text, struct shape *shape)
{
    struct line line = line_of(0, 0, text);
    shape_of(line.tag, line.message, shape);
    return shape;
}

static const char *token_text(const struct vocabulary *vocabulary, const char *text)
{
    return vocabulary->tokens.at[vocabulary_read(vocabulary, shape_from(text, &(struct shape){0})).token].text;
}

static struct vocabulary *learn_lines(void)
{
    static const char *const users[] = {"ana", "bo", "cy"};
    AUTO(miner) struct miner *miner = miner_new();
    struct random random = {1};
    for (int i = 0; i < 3000; i++) {
        AUTO(free) char *lines =
            string_printf("kernel: NVRM: Xid (PCI:0000:%02zx:00): %d, pid=%d, channel 0x%zx\n"
                          "probe: stat took %zu ms on disk %d from 10.0.0.%d\n"
                          "sshd: session opened for user %s\n"
                          "slurmd: finished task number %d",
                          random_below(&random, 256), i % 3 ? 13 : 94, i % 7 ? 100 : 200, random_below(&random, 99999),
                          4 + random_below(&random, 57), i % 2, i % 9 ? 1 : 2, users[i % 3], i);
        for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
            miner_add(miner, shape_from(line, &(struct shape){0}));
    }
    return miner_finish(miner);
}

TEST(codes_and_odd_numbers_reach_the_model_and_identities_do_not)
{
    static const char *const cases[][2] = {
        {"kernel: NVRM: Xid (PCI:0000:3b:00): 94, pid=200, channel 0x1",
         "kernel: NVRM: Xid (PCI:<*>): 94, pid=<*>, channel <*>"},
        {"kernel: NVRM: Xid (PCI:0000:3b:00): 31, pid=7, channel 0x1",
         "kernel: NVRM: Xid (PCI:<*>): <new code>, pid=<*>, channel <*>"},
        {"probe: stat took 60 ms on disk 1 from 10.0.0.2", "probe: stat took <*> ms on disk <*> from <*>"},
        {"probe: stat took 63 ms on disk 0 from 10.0.0.1", "probe: stat took <high> ms on disk <*> from <*>"},
        {"sshd: session opened for user newcomer", "sshd: session opened for user <*>"},
        {"slurmd: finished task number 999999", "slurmd: finished task number <*>"},
        {"kernel: session opened for user ana", "(a line that training never saw)"}};
    AUTO(vocabulary) struct vocabulary *learned = learn_lines();
    AUTO(free) buffer packed = {0};
    vocabulary_pack(learned, &packed);
    AUTO(vocabulary) struct vocabulary *vocabulary = vocabulary_unpack(&(struct unpacker){buffer_span(&packed)});
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(token_text(vocabulary, cases[i][0]), cases[i][1]);
}

TEST(a_flood_of_random_lines_leaves_the_vocabulary_bounded_and_the_real_ones_in_it)
{
    AUTO(miner) struct miner *miner = miner_new();
    struct random random = {1};
    for (int i = 0; i < MAX_SHAPES + 5000; i++) {
        char text[] = "app: xxxxxxx xxxxxxx";
        for (char *c = text; (c = strchr(c, 'x'));)
            *c = (char)('g' + random_below(&random, 16));
        miner_add(miner, shape_from(i % 10000 ? text : "kernel: link is down", &(struct shape){0}));
    }
    AUTO(vocabulary) struct vocabulary *vocabulary = miner_finish(miner);
    assert_true(vocabulary->tokens.len <= MAX_TEMPLATES + FIXED_TOKENS);
    assert_string_equal(token_text(vocabulary, "kernel: link is down"), "kernel: link is down");
}

struct bench {
    struct rules *rules;
    struct vocabulary *vocabulary;
    struct stream stream;
};

static void bench_start(struct bench *bench)
{
    assert_works(bench->rules = rules_load(NULL, &err));
    bench->vocabulary = learn_lines();
    EACH (token, bench->vocabulary->tokens) {
        token->notable = true;
        token->rate = strstr(token->text, "Xid") ? 0.001F : 0.4F;
    }
    bench->stream = (struct stream){{bench->rules, bench->vocabulary, 5 * SECOND, 8}};
}

static void bench_clear(struct bench *bench)
{
    stream_clear(&bench->stream);
    vocabulary_free(bench->vocabulary);
    rules_free(bench->rules);
}
DEFINE_AUTO_VALUE(bench, struct bench, bench_clear)

static struct step say(struct bench *bench, usec time, uint32_t node, const char *text)
{
    struct line line = line_of(time, node, text);
    struct step step;
    stream_step(&bench->stream, &(struct happening){HAPPENING_LINE, line.time, node, .line = &line}, &step);
    return step;
}

static void out(struct bench *bench, usec start, usec end, uint32_t node, const char *state, const char *reason)
{
    struct outage outage = {"n", state, reason, at("2026-01-01") + start, end ? at("2026-01-01") + end : 0};
    stream_step(&bench->stream, &(struct happening){HAPPENING_OUTAGE_START, outage.start, node, .outage = &outage},
                &(struct step){0});
    if (end)
        stream_step(&bench->stream, &(struct happening){HAPPENING_OUTAGE_END, outage.end, node, .outage = &outage},
                    &(struct step){0});
}

static const char lockup[] = "kernel: watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [x:1]";
static const char routine[] = "sshd: session opened for user ana";

TEST(a_call_trace_is_one_event_and_repeats_fold)
{
    static const char *const trace[] = {"kernel: Call Trace:",
                                        "kernel: <TASK>",
                                        "kernel: RIP: 0010:foo+0x1/0x2",
                                        "kernel: ? schedule+0x2d/0xa0",
                                        "kernel: [<ffffffff8160a8c9>] vfs_write+0xbd/0x1e0",
                                        "kernel: RAX: 0000000000000001 RBX: 0"};
    AUTO(bench) struct bench bench;
    bench_start(&bench);
    for (size_t i = 0; i < 40; i++)
        assert_int_equal(say(&bench, (usec)i * SECOND / 4, 0, trace[i % COUNT(trace)]).notable, i == 0);
    assert_true(say(&bench, 20 * SECOND, 0, routine).notable);
    assert_false(say(&bench, 24 * SECOND, 0, routine).notable);
    assert_true(say(&bench, 24 * SECOND, 1, routine).notable);
    assert_true(say(&bench, 26 * SECOND, 0, routine).notable);
    assert_true(say(&bench, 27 * SECOND, 0, "app: never seen before").notable);
}

TEST(routine_lines_do_not_push_a_rare_one_out_of_reach)
{
    AUTO(bench) struct bench bench;
    bench_start(&bench);
    uint32_t rare = say(&bench, 0, 0, "kernel: NVRM: Xid (PCI:0000:3b:00): 94, pid=200, channel 0x1").event.token;
    for (usec time = MINUTE; time < 20 * HOUR; time += 10 * SECOND)
        say(&bench, time, 0, time % MINUTE ? routine : "app: never seen before");
    assert_int_equal(stream_window(&bench.stream, 0)->len, 8);
    assert_int_equal(stream_window(&bench.stream, 0)->at[0].token, rare);
    say(&bench, 25 * HOUR, 0, routine);
    assert_int_not_equal(stream_window(&bench.stream, 0)->at[0].token, rare);
}

TEST(the_fleet_count_is_of_other_nodes_just_before)
{
    AUTO(bench) struct bench bench;
    bench_start(&bench);
    for (usec time = 0; time < MINUTE; time += 6 * SECOND)
        assert_near(say(&bench, time, 0, routine).beat.fleet, 0, 1e-3);
    for (uint32_t node = 1; node < 20; node++)
        assert_near(say(&bench, MINUTE, node, routine).beat.fleet, 1, 0.02);
    assert_near(say(&bench, MINUTE + SECOND, 20, routine).beat.fleet, 20, 0.1);
    assert_near(say(&bench, 3 * HOUR, 21, routine).beat.fleet, 0, 1e-3);
}

TEST(a_lockup_and_the_down_that_follows_are_one_failure)
{
    AUTO(bench) struct bench bench;
    bench_start(&bench);
    say(&bench, 0, 0, lockup);
    say(&bench, 30 * SECOND, 0, lockup);
    out(&bench, 6 * MINUTE, 3 * HOUR, 0, "DOWN*", "Not responding");
    out(&bench, 3 * HOUR, 5 * HOUR, 0, "DOWN", "bad DIMM");
    assert_int_equal(bench.stream.health.failures.len, 1);
    out(&bench, 9 * HOUR, 10 * HOUR, 0, "DRAIN", "NHC: check_fs_mount");
    assert_int_equal(bench.stream.health.failures.len, 2);
    assert_near(health_offences(&bench.stream.health, 0, at("2026-01-02")), 2, 0.05);
}

TEST(planned_work_is_no_failure)
{
    AUTO(bench) struct bench bench;
    bench_start(&bench);
    out(&bench, 0, HOUR, 0, "DOWN", "BIOS update");
    out(&bench, HOUR, 2 * HOUR, 1, "DOWN+POWERED_DOWN", "");
    out(&bench, 2 * HOUR, 3 * HOUR, 2, "DRAIN", "Kill task failed");
    out(&bench, 3 * HOUR, 4 * HOUR, 3, "DRAIN", "srisk: soft lockup likely (p=0.91)");
    say(&bench, 5 * HOUR, 4, "systemd: Reached target System Reboot.");
    out(&bench, 5 * HOUR + 5 * MINUTE, 6 * HOUR, 4, "DOWN*", "Not responding");
    out(&bench, 7 * HOUR, 0, 5, "IDLE+MAINT", "");
    say(&bench, 8 * HOUR, 5, lockup);
    assert_int_equal(bench.stream.health.failures.len, 0);
    assert_int_equal(bench.stream.health.holds.len, 1);
}

TEST(many_nodes_failing_together_is_no_nodes_fault)
{
    AUTO(bench) struct bench bench;
    bench_start(&bench);
    say(&bench, 0, 9, lockup);
    for (uint32_t node = 0; node < 7; node++)
        out(&bench, 5 * HOUR + node * SECOND, 0, node, "DOWN*", "Not responding");
    EACH (failure, bench.stream.health.failures) {
        assert_int_equal(failure->incident, failure->node != 9);
        assert_near(health_offences(&bench.stream.health, failure->node, at("2026-01-01T06:00")), failure->node == 9,
                    0.01);
    }
}
