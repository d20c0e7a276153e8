#include "tests/unit/unit.h"

#include "base/map.h"
#include "base/program.h"
#include "common/optin.h"
#include "common/wire.h"
#include "slurm/hostlist.h"

#include <signal.h>

TEST(times_are_read_as_sacct_reads_them)
{
    static const char *const cases[][2] = {{"2026-01-14", "2026-01-14T00:00:00"},
                                           {"2026-01-14T08:30", "2026-01-14T08:30:00"},
                                           {"01/14/25-08:30:15", "2025-01-14T08:30:15"},
                                           {"0114", "2026-01-14T00:00:00"},
                                           {"011425", "2025-01-14T00:00:00"},
                                           {"02.03", "2026-02-03T00:00:00"},
                                           {"08:30", "2026-03-10T08:30:00"},
                                           {"3:15 PM", "2026-03-10T15:15:00"},
                                           {"now-2days", "2026-03-08T12:00:00"},
                                           {"now+90", "2026-03-10T12:01:30"},
                                           {"now-1week", "2026-03-03T12:00:00"},
                                           {"midnight", "2026-03-10T00:00:00"}};
    static const char *const bad[] = {"", "2026-02-30", "14/01/2026", "now-", "now-2fortnights", "soon"};
    usec time;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_works(time_parse(cases[i][0], at("2026-03-10T12:00"), &time, &err));
        assert_string_equal(time_text(time).text, cases[i][1]);
    }
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_refused(time_parse(bad[i], 0, &time, &err), "is not a time");
}

TEST(printable_text_keeps_letters_and_disarms_the_rest)
{
    AUTO(free) buffer text = {0};
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    buffer_add_printable(&text, SPAN("caf\xc3\xa9 \033[2J\n\xff\xc2\x9b\xe2\x80\xae\xc3"));
    assert_string_equal(text.at, "caf\xc3\xa9 \\x1b[2J\\x0a\\xff\\xc2\\x9b\\xe2\\x80\\xae\\xc3");
}

TEST(a_map_holds_what_was_put_in)
{
    AUTO(map) struct map map = {0};
    for (uint32_t i = 0; i < 5000; i++)
        map_put(&map, (uint64_t)i << 40, i);
    for (uint32_t i = 0; i < 5000; i++)
        assert_int_equal(map_get(&map, (uint64_t)i << 40), i);
    assert_int_equal(map_get(&map, 1), NONE);
}

TEST(configuration_takes_any_case_comments_quotes_and_long_lines)
{
    AUTO(free) buffer text = {0};
    buffer_printf(&text,
                  "\xef\xbb\xbf# note\r\nmode = ENFORCE  width=60 # why\r\nLog=\"/a b/c#\" trust=Yes\nNodeName=n0");
    for (int i = 1; i < 200; i++)
        buffer_printf(&text, ",n%d", i);
    buffer_printf(&text, " JobMode=observe");
    AUTO(config) struct config *config = config_of(text.at);
    assert_int_equal(config->mode[ACTOR_ANY], MODE_ENFORCE);
    assert_int_equal(config->width, 60);
    assert_string_equal(config->sources.at[0].log, "/a b/c#");
    assert_int_equal(config->sources.at[0].trust, TRUST_YES);
    assert_true(hostlist_has(config->scopes.at[0].nodes, "n199"));
}

TEST(a_bad_configuration_names_its_line_and_the_remedy)
{
    static const char *const cases[][2] = {{"\nMdoe=enforce", "c:2: unknown key Mdoe; did you mean Mode?"},
                                           {"Mode=on", "not one of observe, annotate, enforce"},
                                           {"Steps=1.5", "not a whole number"},
                                           {"Trust=yes", "belongs on a line that starts with Log="},
                                           {"Log=a Mode=enforce", "does not belong"},
                                           {"Log=\"a", "not closed"},
                                           {"Width=50", "not a multiple of Heads"},
                                           {"Mode", "not Key=Value"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(config_parse(span_of(cases[i][0]), "c", &err), cases[i][1]);
}

TEST(a_comment_opts_in_among_other_text)
{
    struct optin optin = {0};
    assert_works(optin_comment(&optin, "run 7; srisk:checkpoint=B:SIGUSR2,requeue=2m,append and more", &err));
    assert_memory_equal(&optin, (&(struct optin){SIGUSR2, true, 2 * MINUTE, 1}), sizeof optin);
    assert_refused(optin_comment(&optin, "srisk:checkpoint=KILL", &err), "B:USR1");
    assert_refused(optin_comment(&optin, "srisk:requeue=0", &err), "not a grace time");
    assert_int_equal(optin.signal, SIGUSR2);
}

TEST(a_comment_cannot_overrule_the_open_mode_that_the_plugin_saw)
{
    struct optin optin = {.append = -1};
    assert_works(optin_comment(&optin, "srisk:requeue,append", &err));
    assert_int_equal(optin.append, -1);
}

TEST(a_request_needs_our_version)
{
    assert_refused(wire_parse_request(SPAN("{\"version\":2,\"nonce\":\"a\",\"command\":\"show\"}"), &err),
                   "version 1 of the protocol");
    assert_refused(wire_parse_request(SPAN("[]"), &err), "not a request");
}

TEST(a_hostlist_beyond_any_cluster_is_refused_unexpanded)
{
    assert_true(hostlist_has("r[1-3]n[01-20],x", "r2n07"));
    assert_false(hostlist_has("a[1-60000]b[1-60000]c[1-60000]", "a1b1c1"));
}

TEST(a_program_gets_its_input_and_a_time_limit)
{
    assert_works(program_run((const char *[]){"grep", "-q", "$(x)", NULL}, SPAN("$(x)\n"), MINUTE, &err));
    assert_refused(program_run((const char *[]){"false", NULL}, SPAN(""), MINUTE, &err), "exited with 1");
    assert_refused(program_run((const char *[]){"sleep", "100", NULL}, SPAN(""), MILLISECOND, &err), "was killed");
    assert_refused(program_run((const char *[]){"/none", NULL}, SPAN(""), MINUTE, &err), "cannot run /none");
}
