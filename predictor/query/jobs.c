/* show jobs, and show job. */
#include "query/query.h"

#include "slurm/hostlist.h"

#include <pwd.h>

enum { ACTIONS_SHOWN = 100, MAX_RUNS = 1000 };

struct listing {
    const struct outlook *outlook;
    const json_t *request;
    const char *only_user; /* or NULL for an admin */
    bool single;
    json_t *rows;
};

static bool is_listed(const struct listing *listing, const struct job *job)
{
    const char *id = json_get_text(listing->request, "name");
    size_t len = strlen(id);
    bool named = !len || (strncmp(job->id, id, len) == 0 && strchr("_+", job->id[len])) ||
                 (job->number && strtoul(id, NULL, 10) == job->number && !strpbrk(id, "_+"));
    return named && (!listing->only_user || strcmp(job->user, listing->only_user) == 0) &&
           query_selects(listing->request, "users", job->user) &&
           query_selects(listing->request, "partitions", job->partition);
}

static json_t *job_row(const struct job *job)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:s, s:o, s:o, s:n}", "job", json_words(job->id), "user",
                     json_words(job->user), "name", json_words(job->name), "partition", json_words(job->partition),
                     "state", job_state_names[JOB_STATE_RUNNING], "start", json_time(job->start), "nodes",
                     json_words(job->nodes), "problem");
}

static void list_running(void *context, struct run *run)
{
    const struct listing *listing = context;
    const struct outlook *outlook = listing->outlook;
    if (!is_listed(listing, &run->job) ||
        (!listing->single && outlook->cluster && !cluster_job(outlook->cluster, run->job.number)))
        return;
    json_t *row = job_row(&run->job);
    json_array_append_new(listing->rows, row);
    if (!outlook->forecaster)
        return;
    struct sketch sketch;
    tracker_sketch(outlook->tracker, run, outlook->now, &sketch);
    struct forecast forecast = forecaster_predict(outlook->forecaster, &sketch);
    forecast_add_json(&forecast, row);
    json_object_set_new(row, "reasons", forecaster_reasons(outlook->forecaster, &sketch));
}

struct entry {
    usec time;
    size_t order;
    char *text;
};
typedef ARRAY(struct entry) entry_list;

static void add_entry(entry_list *entries, usec time, char *text)
{
    PUSH(*entries, (struct entry){time, entries->len, text});
}

static int in_order(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->order, b->order);
}

/* What befell the job's nodes, and what srisk did about them or it. It holds no log text. */
static json_t *timeline_of(const struct outlook *outlook, const struct job *job, struct error *err)
{
    usec until = job->end ? job->end + VERDICT_DELAY : outlook->now;
    AUTO(json) json_t *actions = ledger_actions(
        outlook->ledger, &(struct ledger_filter){.since = job->start, .until = until, .most = SIZE_MAX >> 1}, err);
    AUTO(free) entry_list entries = {0};
    const json_t *action;
    size_t i;
    if (!actions)
        return NULL;
    if (job->submit)
        add_entry(&entries, job->submit, copy_string("submitted"));
    add_entry(&entries, job->start,
              string_printf("started on %s", *job->nodes ? job->nodes : "nodes that are not known"));
    EACH (failure, outlook->pipeline->stream.health.failures) {
        const char *node = store_nodes(outlook->store)->names.at[failure->node];
        if (failure->time >= job->start && failure->time <= until && hostlist_has(job->nodes, node))
            add_entry(&entries, failure->time,
                      string_printf("node %s failed (%s)%s", node, failure->silent ? "down" : failure->kind,
                                    failure->incident ? ", with many others" : ""));
    }
    json_array_foreach (actions, i, action) {
        const char *id = json_get_text(action, "job"), *node = json_get_text(action, "node");
        if (entries.len < ACTIONS_SHOWN && (*id ? strcmp(id, job->id) == 0 : *node && hostlist_has(job->nodes, node)))
            add_entry(&entries, json_get_time(action, "time"),
                      string_printf("%s %s%s%s: %s", json_get_text(action, "action"), json_get_text(action, "status"),
                                    *node ? " for " : "", node, json_get_text(action, "reason")));
    }
    if (job->end)
        add_entry(&entries, job->end, string_printf("ended as %s", job_state_names[job->state]));
    SORT(entries, in_order);
    json_t *rows = json_array();
    EACH (entry, entries) {
        json_array_append_new(
            rows, json_pack("{s:o, s:o}", "time", json_time(entry->time), "event", json_words(entry->text)));
        free(entry->text);
    }
    return rows;
}

static void take_verdict(void *context, struct run *run, bool final)
{
    verdict_add_json(&run->verdict, run->job.state, context);
}

/* For a run that sriskd did not see. Its lines are left unread, which would take too long; failures are known without.
 */
static bool judge_afresh(const struct outlook *outlook, const struct job *job, json_t *row, struct error *err)
{
    AUTO(pipeline) struct pipeline *pipeline = pipeline_new(outlook->pipeline->stream.settings.rules, NULL);
    AUTO(tracker) struct tracker *tracker = tracker_new(pipeline, store_nodes(outlook->store),
                                                        (struct tracker_hooks){.judge = take_verdict, .context = row});
    tracker_put(tracker, job);
    return tracker_run(tracker, outlook->store, FOREVER, job->end + VERDICT_DELAY + 1, err);
}

static bool list_run(const struct listing *listing, const struct job *job, const struct records *records,
                     struct error *err)
{
    const struct outlook *outlook = listing->outlook;
    size_t before = json_array_size(listing->rows);
    struct run *running = job->end ? NULL : tracker_find(outlook->tracker, job);
    if (running)
        list_running((void *)listing, running);
    if (json_array_size(listing->rows) == before)
        json_array_append_new(listing->rows, job_row(job));
    json_t *row = json_array_get(listing->rows, before), *timeline = timeline_of(outlook, job, err);
    json_object_set_new(row, "timeline", timeline);
    if (!timeline || !job->end)
        return timeline;
    json_object_set_new(row, "end", json_time(job->end));
    EACH (verdict, records->verdicts)
        if (verdict->start == job->start && strcmp(verdict->id, job->id) == 0) {
            json_object_set_new(row, "problem", json_rounded(verdict->problem));
            verdict_add_json(verdict, job->state, row);
            return true;
        }
    verdict_add_json(&(struct verdict){.node = "", .fault = ""}, job->state, row);
    return job->state == JOB_STATE_COMPLETED || judge_afresh(outlook, job, row, err);
}

json_t *query_jobs(const struct outlook *outlook, const json_t *request, bool in_full, struct asker asker,
                   struct error *err)
{
    const struct passwd *user = asker.admin ? NULL : getpwuid(asker.uid);
    AUTO(free) char *name = user ? copy_string(user->pw_name) : string_printf("%u", asker.uid);
    AUTO(json) json_t *rows = json_array();
    AUTO(records) struct records records = {0};
    struct listing listing = {outlook, request, asker.admin ? NULL : name, in_full, rows};
    const char *id = json_get_text(request, "name");
    if (!in_full) {
        if (outlook->tracker)
            tracker_each_running(outlook->tracker, list_running, &listing);
        return TAKE(rows);
    }
    if (!store_read_job(outlook->store, id, &records, err))
        return NULL;
    EACH (job, records.jobs)
        if (is_listed(&listing, job) && json_array_size(rows) < MAX_RUNS && !list_run(&listing, job, &records, err))
            return NULL;
    return json_array_size(rows) ? TAKE(rows)
                                 : FAIL_NULL(err, "srisk knows no job %s%s", id, asker.admin ? "" : " of yours");
}
