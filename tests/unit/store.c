#include "tests/unit/unit.h"

#include "store/cursor.h"
#include "store/db.h"
#include "store/retention.h"
#include "store/staging.h"

static void count_line(void *context, const struct line *line)
{
    ++*(size_t *)context;
}

static void do_nothing(void *context)
{
}

struct piece {
    size_t first, end;
};

/* Imports each piece as a file, and returns how many lines were new. */
static size_t import(const char *directory, const line_list *lines, const struct piece *pieces, size_t count)
{
    AUTO(staging) struct staging *staging = staging_new();
    AUTO(store) struct store *store = NULL;
    size_t added = 0;
    for (uint32_t file = 0; file < count; file++)
        for (size_t i = pieces[file].first; i < pieces[file].end; i++)
            staging_add(staging, file, &lines->at[i]);
    assert_works((store = store_create(directory, &err)) &&
                 staging_commit(staging, store, &(struct staging_hooks){count_line, do_nothing, &added}, &err));
    return added;
}

static char *dump(const char *directory)
{
    AUTO(store) struct store *store = NULL;
    AUTO(cursor) struct cursor *cursor = NULL;
    buffer text = {0};
    assert_works((store = store_open(directory, &err)) && (cursor = cursor_open(store, 0, FOREVER, &err)));
    for (const struct line *line; (line = cursor_next(cursor));)
        buffer_printf(&text, "%lld %s %.*s x%u\n", (long long)(line->time / SECOND),
                      store_nodes(store)->names.at[line->node], SHOWN(line->message), line->count);
    assert_works(cursor_check(cursor, &err));
    return text.at;
}

static void add_line(struct batch *batch, usec time, const char *host, const char *message)
{
    batch_add(batch, &(struct line){time, span_of(host), SPAN("t"), span_of(message), .count = 1,
                                    .origin = ORIGIN_VOUCHED, .source = 1});
}

TEST(splitting_reordering_or_repeating_files_gives_the_same_lines)
{
    static const char *const hosts[] = {"a", "a.example.org", "b", "c"};
    for (uint64_t seed = 0; seed < 25; seed++) {
        struct random random = {seed};
        AUTO(batch) struct batch log = {0};
        /* Whole seconds, a little out of order; and long enough, at times, for several blocks. */
        for (size_t i = 0, count = seed % 8 ? 200 : 9000; i < count; i++) {
            AUTO(free) char *text = string_printf("%0120zu", i);
            add_line(&log, (usec)(i / 4 + random_below(&random, 9)) * SECOND,
                     hosts[random_below(&random, COUNT(hosts))], text);
        }
        struct piece pieces[8];
        size_t len = log.lines.len;
        for (size_t i = 0; i < COUNT(pieces); i++) {
            size_t first = i < 5 ? len * i / 5 : random_below(&random, len), other = random_below(&random, i + 1);
            pieces[i] = (struct piece){first, i < 5 ? len * (i + 1) / 5 : first + random_below(&random, len - first)};
            struct piece swapped = pieces[other];
            pieces[other] = pieces[i];
            pieces[i] = swapped;
        }
        AUTO(free) char *whole = string_printf("whole%d", (int)seed), *parts = string_printf("parts%d", (int)seed);
        size_t cut = random_below(&random, COUNT(pieces));
        assert_int_equal(import(whole, &log.lines, &(struct piece){0, len}, 1), len);
        assert_int_equal(
            import(parts, &log.lines, pieces, cut) + import(parts, &log.lines, pieces + cut, COUNT(pieces) - cut), len);
        assert_int_equal(import(parts, &log.lines, pieces, COUNT(pieces)), 0);
        AUTO(free) char *expected = dump(whole), *found = dump(parts);
        assert_string_equal(found, expected);
    }
}

TEST(identical_lines_count_as_the_most_in_any_one_file)
{
    AUTO(batch) struct batch log = {0};
    for (int i = 0; i < 5; i++)
        add_line(&log, SECOND, "n", "again");
    import("st", &log.lines, (struct piece[]){{0, 2}, { 2, 5 }}, 2);
    import("st", &log.lines, (struct piece[]){{ 0, 1 }}, 1);
    AUTO(free) char *text = dump("st");
    assert_string_equal(text, "1 n again x3\n");
}

TEST(lines_stored_a_few_at_a_time_are_joined_and_all_kept)
{
    AUTO(store) struct store *store = NULL;
    AUTO(free) buffer expected = {0};
    assert_works(store = store_create("st", &err));
    for (int i = 1; i <= 600; i++) {
        AUTO(batch) struct batch batch = {0};
        add_line(&batch, i * SECOND, "n", "tick");
        buffer_printf(&expected, "%d n tick x1\n", i);
        store_begin(store);
        store_put_lines(store, &batch.lines);
        assert_works(store_commit(store, &err));
    }
    AUTO(free) char *text = dump("st");
    assert_string_equal(text, expected.at);
}

TEST(a_short_name_a_full_name_and_slurms_host_name_are_one_node)
{
    AUTO(store) struct store *store = NULL;
    struct cluster_node listed[] = {{"gpu1", "ip-10-0-0-7.internal"}, {"n1", "shared"}, {"n2", "shared"}};
    assert_works(store = store_create("st", &err));
    store_begin(store);
    store_put_cluster(store, &(struct cluster){.nodes = {listed, COUNT(listed)}});
    assert_works(store_commit(store, &err));
    AUTO(store) struct store *again = store_open("st", &(struct error){0});
    static const char *const cases[][2] = {{"GPU1.example.org", "gpu1"},
                                           {"ip-10-0-0-7", "gpu1"},
                                           {"ip-10-0-0-7.internal", "gpu1"},
                                           {"shared", "shared"},
                                           {"10.0.0.7", "10.0.0.7"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint32_t node = nodes_add(store_nodes(again), span_of(cases[i][0]));
        assert_string_equal(store_nodes(again)->names.at[node], cases[i][1]);
    }
}

static bool is_marked(void *context, const struct line *line)
{
    return span_contains(line->message, SPAN("precious"));
}

static void retain(struct store *store, usec before, int64_t bytes)
{
    for (bool more = true; more;)
        assert_works(retention_step(store, &(struct retention){before, bytes, is_marked}, &more, &err));
}

TEST(retention_drops_old_routine_lines_first_and_jobs_last)
{
    struct random random = {1};
    AUTO(batch) struct batch log = {0};
    AUTO(store) struct store *store = NULL;
    AUTO(records) struct records jobs = {0};
    for (int i = 1; i <= 60000; i++) {
        AUTO(free) char *text = string_printf("%s %llu", i % 10000 == 7 ? "precious" : "routine and so on",
                                              (unsigned long long)random_bits(&random));
        add_line(&log, i * SECOND, "n", text);
    }
    import("st", &log.lines, &(struct piece){0, log.lines.len}, 1);
    assert_works(store = store_open("st", &err));
    store_begin(store);
    store_put_job(store, &(struct job){"1", "", "", "", "", "", "n", 1, 2, 3});
    assert_works(store_commit(store, &err));

    struct extent extent;
    retain(store, 30000 * SECOND, INT64_MAX);
    assert_works(store_extent(store, FOREVER, &extent, &err));
    assert_in_range(extent.first / SECOND, 10000, 30001);
    retain(store, 0, 100000);
    AUTO(free) char *text = dump("st");
    assert_true(strlen(text) < 1000);
    assert_contains(text, "7 n precious");
    assert_contains(text, "50007 n precious");
    assert_works(store_read_jobs(store, 0, FOREVER, &jobs, &err));
    assert_int_equal(jobs.jobs.len, 1);
}

TEST(a_database_is_migrated_whole_or_not_at_all)
{
    static const char *const steps[] = {"CREATE TABLE t (a); INSERT INTO t VALUES (7);",
                                        "ALTER TABLE t ADD b DEFAULT 35;", "DROP TABLE t; nonsense"};
    struct schema schema = {"x.db", 1, false, steps, 1};
    db_close(db_open("st", &schema, DB_CREATE, &(struct error){0}));
    schema.version = 3;
    assert_refused(db_open("st", &schema, DB_EXISTING, &err), "syntax error");
    schema.version = 2;
    AUTO(db) struct db *db = NULL;
    assert_works(db = db_open("st", &schema, DB_EXISTING, &err));
    assert_int_equal(db_run(db, "SELECT a + b FROM t", NULL), 42);
    schema.version = 1;
    assert_refused(db_open("st", &schema, DB_EXISTING, &err), "upgrade srisk");
}
