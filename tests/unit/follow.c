#include "tests/unit/unit.h"

#include "base/program.h"
#include "common/file.h"
#include "ingest/follow.h"

/* Stands where the store does: it keeps the lines and positions of each poll together, or loses both. */
struct follower {
    struct config_source source;
    struct follow *follow;
    ARRAY(struct position) positions;
    id_list seen, pending;
    usec last_time;
    uint32_t written;
};

static void take(void *context, const struct line *line)
{
    struct follower *f = context;
    int64_t number;
    assert_true(span_number(&(struct span){line->message.at, line->message.len}, 1, 9, &number));
    PUSH(f->pending, (uint32_t)number);
    f->last_time = line->time;
}

static void put(void *context, struct position *position)
{
    struct follower *f = context;
    if (!position->source)
        position->source = (uint32_t)f->positions.len + 1;
    EXTEND(f->positions, position->source);
    f->positions.at[position->source - 1] = *position;
    f->positions.at[position->source - 1].cursor = "";
}

static bool enrol(void *context, struct position *position, struct error *err)
{
    put(context, position);
    return true;
}

static void restart(struct follower *f)
{
    auto_follow(&f->follow);
    f->pending.len = 0;
    assert_works(f->follow = follow_new(&f->source, f->positions.at, f->positions.len,
                                        (struct follow_hooks){take, enrol, f}, &err));
}

/* Time is the test's own, and runs fast enough that each poll looks for new files. */
static void poll_all(struct follower *f, bool commit)
{
    static usec ahead;
    while (follow_poll(f->follow, clock_now() + (ahead = (ahead + 10 * SECOND) % MINUTE), 1))
        continue;
    if (!commit)
        return;
    follow_positions(f->follow, put, f);
    follow_saved(f->follow);
    EACH (number, f->pending)
        PUSH(f->seen, *number);
    f->pending.len = 0;
}

static void write_lines(struct follower *f, const char *path, size_t count)
{
    AUTO(free) buffer text = {0};
    while (count--)
        buffer_printf(&text, "%s n1 app: %u and some more text\n", time_text(clock_now()).text, f->written++);
    put_file(path, "a", buffer_span(&text));
}

static void run(const char *script)
{
    assert_works(program_run((const char *[]){"sh", "-ec", script, NULL}, SPAN(""), MINUTE, &err));
}

static void assert_each_once(struct follower *f)
{
    SORT(f->seen, ids_ascending);
    assert_int_equal(f->seen.len, f->written);
    for (uint32_t i = 0; i < f->written; i++)
        assert_int_equal(f->seen.at[i], i);
}

static void finish(struct follower *f)
{
    auto_follow(&f->follow);
    free(f->positions.at);
    free(f->seen.at);
    free(f->pending.at);
}
DEFINE_AUTO_VALUE(follower, struct follower, finish)

TEST(following_loses_and_doubles_nothing_through_rotations_and_crashes)
{
    static const char *const rotations[] = {"mv log log.%d; : >log", "cp log log.%d; : >log",
                                            "gzip <log >log.%d.gz; rm log; : >log", "xz -0 <log >log.%d.xz; : >log"};
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct random random = {seed};
        AUTO(follower) struct follower f = {{"log"}};
        run("rm -f log*");
        restart(&f);
        for (int step = 0; step < 30; step++) {
            write_lines(&f, "log", random_below(&random, 40) ? random_below(&random, 6) : 30000);
            AUTO(free) char *rotation = string_printf(rotations[random_below(&random, COUNT(rotations))], step);
            size_t what = random_below(&random, 6);
            if (what < 2)
                run(rotation);
            else
                poll_all(&f, what > 2);
            if (what == 2)
                restart(&f);
        }
        poll_all(&f, true);
        assert_each_once(&f);
    }
}

TEST(a_renamed_file_is_read_while_its_writer_still_has_it)
{
    AUTO(follower) struct follower f = {{"log"}};
    restart(&f);
    write_lines(&f, "log", 3);
    poll_all(&f, true);
    run("mkdir old; mv log old/");
    write_lines(&f, "old/log", 2);
    write_lines(&f, "log", 2);
    poll_all(&f, true);
    assert_each_once(&f);
}

TEST(new_content_in_the_same_inode_is_read_from_its_start)
{
    AUTO(follower) struct follower f = {{"log"}};
    for (size_t round = 1; round <= 3; round++) {
        put_file("log", "w", SPAN("-- the same title every time --\n"));
        write_lines(&f, "log", 5 * round);
        restart(&f);
        poll_all(&f, true);
    }
    assert_each_once(&f);
}

TEST(a_half_written_line_is_waited_for)
{
    AUTO(follower) struct follower f = {{"log"}};
    restart(&f);
    write_lines(&f, "log", 10);
    AUTO(free) char *start = string_printf("%s n1 app: 1", time_text(clock_now()).text);
    put_file("log", "a", span_of(start));
    poll_all(&f, true);
    assert_each_once(&f);
    restart(&f);
    put_file("log", "a", SPAN("0\n"));
    f.written++;
    poll_all(&f, true);
    assert_each_once(&f);
}

TEST(a_directory_or_glob_picks_up_new_files)
{
    static char *const patterns[] = {"d", "d/*.log"};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        AUTO(follower) struct follower f = {{patterns[i]}};
        run("rm -rf d; mkdir d");
        restart(&f);
        write_lines(&f, "d/a.log", 2);
        poll_all(&f, true);
        write_lines(&f, "d/b.log", 2);
        run("mv d/b.log d/b.log-20260114");
        poll_all(&f, true);
        assert_each_once(&f);
    }
}

TEST(a_live_line_from_a_clock_years_off_takes_its_time_of_receipt)
{
    static const char *const lines[] = {"2011-01-01T00:00:00Z n1 app: 0\n", "2099-01-01T00:00:00Z n1 app: 1\n"};
    AUTO(follower) struct follower f = {{"log"}};
    restart(&f);
    for (size_t i = 0; i < COUNT(lines); i++) {
        put_file("log", "a", span_of(lines[i]));
        poll_all(&f, true);
        assert_true(llabs(f.last_time - clock_now()) < 10 * MINUTE);
    }
}
