/* srisk import. Every input is read before the store is touched. */
#include "cli/offline.h"

#include "ingest/history.h"
#include "slurm/accounting.h"
#include "store/staging.h"

enum { REASONS_LISTED = 8, HOSTS_LISTED = 8, ROWS_PER_COMMIT = 20000 };
#define SLURM_HISTORY (730 * DAY)
/* Periods that differ by less than this share of their length are much the same. */
#define PERIOD_SLACK 0.1

struct seen {
    usec first, last;
};

struct import {
    struct rules *rules;
    struct staging *staging;
    uint32_t file;
    struct records records;  /* jobs and outages to store, and marks until their lines are */
    struct cluster *cluster; /* with --from-slurm */
    struct store *store;
    size_t new_lines, failure_lines;
    ARRAY(struct seen) seen; /* by node */
    json_t *report, *warnings;
};

static void import_clear(struct import *import)
{
    auto_rules(&import->rules);
    auto_staging(&import->staging);
    auto_store(&import->store);
    auto_cluster(&import->cluster);
    records_clear(&import->records);
    free(import->seen.at);
    json_decref(import->report);
}
DEFINE_AUTO_VALUE(import, struct import, import_clear)

static json_t *section(const struct import *import, const char *key)
{
    if (!json_object_get(import->report, key))
        json_object_set_new(import->report, key, json_object());
    return json_object_get(import->report, key);
}

static void take_line(void *context, const struct line *line)
{
    struct import *import = context;
    staging_add(import->staging, import->file, line);
}

static bool read_logs(struct import *import, struct logs *logs, struct error *err)
{
    logs->reading.take = take_line;
    logs->reading.context = import;
    EACH (path, logs->paths.list) {
        AUTO(input) struct input *input = input_open(path->at, err);
        struct tally tally = {0};
        if (!input || !logfile_read(&logs->reading, input, &tally, err))
            return false;
        tally_add_json(section(import, "lines"), &tally, input_name(input));
        import->file++;
    }
    return true;
}

static bool read_dumps(struct import *import, const string_list *paths, bool jobs, struct error *err)
{
    struct history_sink sink = records_sink(&import->records);
    EACH (path, *paths) {
        AUTO(input) struct input *input = input_open(*path, err);
        struct tally tally = {0};
        if (!input || !(jobs ? history_read_jobs : history_read_outages)(input, &sink, &tally, err))
            return false;
        tally_add_json(section(import, jobs ? "jobs" : "events"), &tally, input_name(input));
    }
    return true;
}

static bool read_slurm(struct import *import, usec since, struct error *err)
{
    struct history_sink sink = records_sink(&import->records);
    size_t jobs = import->records.jobs.len, outages = import->records.outages.len;
    if (!controller_start(err) || !(import->cluster = controller_read(err)) ||
        !accounting_read(import->cluster->name, since, clock_now(), &sink, err))
        return false;
    tally_add_json(section(import, "jobs"), &(struct tally){.read = import->records.jobs.len - jobs}, "slurmdbd");
    tally_add_json(section(import, "events"), &(struct tally){.read = import->records.outages.len - outages},
                   "slurmdbd");
    return true;
}

static void note_new_line(void *context, const struct line *line)
{
    struct import *import = context;
    struct mark mark;
    import->new_lines += line->count;
    if (line->node == NONE)
        return;
    EXTEND(import->seen, line->node + 1);
    struct seen *seen = &import->seen.at[line->node];
    *seen = (struct seen){seen->first ? seen->first : line->time, line->time};
    if (rule_mark(rules_match(import->rules, line), line, store_nodes(import->store)->names.at[line->node], &mark)) {
        PUSH(import->records.marks, mark);
        import->failure_lines += mark.kind <= MARK_HARDWARE;
    }
}

static void store_marks(void *context)
{
    struct import *import = context;
    EACH (mark, import->records.marks)
        store_put_mark(import->store, mark);
    import->records.marks.len = 0;
}

static void set_new(const struct import *import, const char *key, size_t count)
{
    json_t *totals = json_object_get(import->report, key);
    /* One line may stand for several repeats. */
    json_object_set_new(totals, "new", json_integer(MIN((json_int_t)count, json_get_integer(totals, "read"))));
}

static bool store_all(struct import *import, struct error *err)
{
    struct store *store = import->store;
    size_t new_jobs = 0, new_outages = 0;
    if (!staging_commit(import->staging, store, &(struct staging_hooks){note_new_line, store_marks, import}, err))
        return false;
    store_begin(store);
    if (import->cluster)
        store_put_cluster(store, import->cluster);
    EACH (outage, import->records.outages)
        new_outages += store_put_outage(store, outage);
    EACH (job, import->records.jobs) {
        new_jobs += store_put_job(store, job);
        if ((job - import->records.jobs.at + 1) % ROWS_PER_COMMIT)
            continue;
        if (!store_commit(store, err))
            return false;
        store_begin(store);
    }
    set_new(import, "lines", import->new_lines);
    set_new(import, "jobs", new_jobs);
    set_new(import, "events", new_outages);
    json_object_set_new(json_object_get(import->report, "lines"), "failures", json_count(import->failure_lines));
    return store_commit(store, err);
}

static int commonest_first(const void *left, const void *right)
{
    return ORDER(json_get_integer(*(json_t *const *)right, "count"), json_get_integer(*(json_t *const *)left, "count"));
}

static json_t *list_reasons(const struct import *import)
{
    AUTO(map) struct map numbers = {0};
    AUTO(free) ARRAY(json_t *) reasons = {0};
    EACH (outage, import->records.outages) {
        enum reason_class class = rules_classify(import->rules, outage);
        uint32_t number = map_number(&numbers, hash_pair(hash_span(span_of(outage->reason)), class));
        if (number == reasons.len)
            PUSH(reasons,
                 json_pack("{s:s, s:o}", "class", reason_class_names[class], "reason", json_words(outage->reason)));
        json_object_set_new(reasons.at[number], "count",
                            json_integer(json_get_integer(reasons.at[number], "count") + 1));
    }
    SORT(reasons, commonest_first);
    json_t *list = json_array();
    EACH (reason, reasons)
        if (json_array_size(list) < REASONS_LISTED)
            json_array_append_new(list, *reason);
        else
            json_decref(*reason);
    return list;
}

static void compare_periods(const struct import *import, const char *what, struct extent extent, struct extent logs)
{
    /* Node events may be few, and then say little of the period that they were drawn from. */
    double length = (double)(MAX(extent.last, logs.last) - MIN(extent.first, logs.first));
    double slack = fmax(length * (PERIOD_SLACK + 3 / fmax((double)extent.count, 1)), (double)DAY);
    bool apart = extent.first > logs.last + DAY || logs.first > extent.last + DAY;
    if (extent.count && logs.count &&
        (apart || fabs((double)(extent.first - logs.first)) > slack || fabs((double)(extent.last - logs.last)) > slack))
        json_array_append_new(import->warnings,
                              json_sprintf("the logs cover %s to %s, but the %s cover a different period, %s to %s",
                                           time_text(logs.first).text, time_text(logs.last).text, what,
                                           time_text(extent.first).text, time_text(extent.last).text));
}

static int earliest_end_first(const void *a, const void *b)
{
    return ORDER(((const struct seen *)a)->last, ((const struct seen *)b)->last);
}

static void check_clocks(const struct import *import)
{
    AUTO(free) ARRAY(struct seen) sorted = {0};
    EACH (seen, import->seen)
        if (seen->first)
            PUSH(sorted, *seen);
    SORT(sorted, earliest_end_first);
    size_t listed = 0;
    EACH (seen, import->seen) {
        const struct seen *usual = seen->first && sorted.len > 2 ? &sorted.at[sorted.len / 2] : seen;
        if ((seen->last < usual->first - 365 * DAY || seen->first > usual->last + 365 * DAY) &&
            listed++ < HOSTS_LISTED) {
            AUTO(free) char *warning = string_printf(
                "the lines of %s, from %s, lie years from the others; check its clock",
                store_nodes(import->store)->names.at[seen - import->seen.at], time_text(seen->first).text);
            json_array_append_new(import->warnings, json_words(warning));
        }
    }
}

static bool review(struct import *import, struct error *err)
{
    struct extent logs, jobs, outages;
    if (!store_extent(import->store, FOREVER, &logs, err) ||
        !store_history_extents(import->store, &jobs, &outages, err))
        return false;
    json_object_set_new(import->report, "reasons", list_reasons(import));
    json_object_set_new(import->report, "stored",
                        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "lines", json_count(logs.count), "since",
                                  json_time(logs.first), "until", json_time(logs.last), "nodes",
                                  json_count(store_nodes(import->store)->names.len), "jobs", json_count(jobs.count),
                                  "events", json_count(outages.count)));
    json_object_set_new(import->report, "warnings", import->warnings = json_array());
    compare_periods(import, "jobs", jobs, logs);
    compare_periods(import, "node events", outages, logs);
    check_clocks(import);
    return true;
}

static void print_report(const json_t *report)
{
    static const char *const sections[][2] = {{"lines", "Log lines"}, {"jobs", "Jobs"}, {"events", "Node events"}};
    for (size_t i = 0; i < COUNT(sections); i++)
        if (json_object_get(report, sections[i][0]))
            tally_print(stdout, json_object_get(report, sections[i][0]), sections[i][1]);
    if (json_array_size(json_object_get(report, "reasons"))) {
        puts("The commonest reasons (a RuleFile can class them otherwise):");
        sheet_print_plain(COLUMNS({"count"}, {"class"}, {"reason"}), json_object_get(report, "reasons"), "  ");
    }
    const json_t *stored = json_object_get(report, "stored"), *warning;
    printf("The store has %.0f lines of %.0f hosts", json_get_number(stored, "lines"),
           json_get_number(stored, "nodes"));
    if (json_get_time(stored, "since"))
        printf(" from %s to %s", time_text(json_get_time(stored, "since")).text,
               time_text(json_get_time(stored, "until")).text);
    printf(", %.0f jobs and %.0f node events.\n", json_get_number(stored, "jobs"), json_get_number(stored, "events"));
    size_t i;
    json_array_foreach (json_object_get(report, "warnings"), i, warning)
        printf("Warning: %s.\n", json_string_value(warning));
}

bool command_import(struct invocation *call, struct error *err)
{
    AUTO(logs) struct logs logs = {0};
    AUTO(import) struct import import = {.staging = staging_new(), .report = json_object()};
    bool from_slurm = option_text(call, OPT_FROM_SLURM);
    usec since = clock_now() - SLURM_HISTORY;
    if (!call->arguments.len && !call->options[OPT_JOBS].len && !call->options[OPT_EVENTS].len && !from_slurm)
        return MISUSE(call, err, "import what? Name a log, or use --jobs, --events or --from-slurm");
    if (option_text(call, OPT_SINCE) && !from_slurm)
        return MISUSE(call, err, "--since limits only --from-slurm");
    if (!option_time(call, OPT_SINCE, &since, err) || !logs_of(call, &logs, err) ||
        !(import.rules = rules_load(call->config->rule_file, err)) ||
        !read_dumps(&import, &call->options[OPT_JOBS], true, err) ||
        !read_dumps(&import, &call->options[OPT_EVENTS], false, err) ||
        (from_slurm && !read_slurm(&import, since, err)) || !read_logs(&import, &logs, err))
        return false;
    bool any_dump = json_object_get(import.report, "jobs") || json_object_get(import.report, "events");
    if (!any_dump && !json_get_number(json_object_get(import.report, "lines"), "read"))
        return FAIL(err, "%s has no readable line: it is empty",
                    logs.paths.list.len > 1 ? "the input" : logs.paths.list.at[0].at);
    if (!(import.store = store_create(call->config->state_dir, err)) || !store_all(&import, err) ||
        !review(&import, err))
        return false;
    (call->json ? json_print : print_report)(import.report);
    return true;
}
