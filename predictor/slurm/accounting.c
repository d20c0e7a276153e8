#include "slurm/accounting.h"

#include "slurm/convert.h"

#include <errno.h>

/* slurmdbd refuses a result that is too large, and a site may limit the range of a query. */
#define QUERY_SPAN (7 * DAY)

DEFINE_AUTO(list, slurm_list, slurm_list_destroy)
DEFINE_AUTO(record, slurmdb_job_rec_t *, slurmdb_destroy_job_rec)
DEFINE_AUTO_VALUE(connection, void *, slurmdb_connection_close)

/* Takes each item off a list, which gives up its ownership of them. */
#define TAKE_EACH(type, item, list, release) \
    for (type * item; ((item) = slurm_list_pop(list)); release(item)) /* NOLINT(bugprone-macro-parentheses) */

static bool unanswered(struct error *err)
{
    return FAIL(err, "slurmdbd: %s", errno ? slurm_strerror(errno) : "no answer; is accounting set up?");
}

/* A list that does not own its one item. */
static slurm_list list_of(const void *item)
{
    slurm_list list = slurm_list_create(NULL);
    slurm_list_append(list, (void *)item);
    return list;
}

static void pass_job(const slurmdb_job_rec_t *record, const struct names *qos_names, const struct map *qos_of_id,
                     const struct history_sink *sink)
{
    struct label id = job_label(record->jobid, record->array_job_id, record->array_task_id, record->het_job_id,
                                record->het_job_offset);
    uint32_t qos = map_get(qos_of_id, record->qosid);
    struct job job = {.id = id.text,
                      .name = or_empty(record->jobname),
                      .user = or_empty(record->user),
                      .account = or_empty(record->account),
                      .partition = or_empty(record->partition),
                      .qos = qos == NONE ? "" : names_text(qos_names, qos),
                      .nodes = or_empty(record->nodes),
                      .submit = from_time(record->submit),
                      .start = from_time(record->start),
                      .end = from_time(record->end),
                      .limit = from_minutes(record->timelimit),
                      .number = record->jobid,
                      .node_count = record->alloc_nodes,
                      .cpus = tres_amount(record->tres_alloc_str, "1"),
                      .memory_mb = tres_amount(record->tres_req_str, "2"),
                      .state = record->end ? from_job_state(record->state) : JOB_STATE_RUNNING};
    if (record->start && (uint32_t)record->start != NO_VAL && record->alloc_nodes)
        sink->job(sink->context, &job);
}

static bool read_jobs(void *connection, slurm_list clusters, usec since, usec until, const struct history_sink *sink,
                      struct error *err)
{
    AUTO(names) struct names qos_names = {0};
    AUTO(map) struct map qos_of_id = {0};
    AUTO(list) slurm_list qos_list = slurmdb_qos_get(connection, NULL);
    if (!qos_list)
        return unanswered(err);
    TAKE_EACH (slurmdb_qos_rec_t, qos, qos_list, slurmdb_destroy_qos_rec)
        map_put(&qos_of_id, qos->id, names_add(&qos_names, span_of(or_empty(qos->name))));
    for (usec from = since; from < until; from += QUERY_SPAN) {
        slurmdb_job_cond_t condition = {.cluster_list = clusters,
                                        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
                                        .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC,
                                        .usage_start = from / SECOND,
                                        .usage_end = MIN(from + QUERY_SPAN, until) / SECOND + 1};
        AUTO(list) slurm_list jobs = slurmdb_jobs_get(connection, &condition);
        if (!jobs)
            return unanswered(err);
        TAKE_EACH (slurmdb_job_rec_t, record, jobs, slurmdb_destroy_job_rec)
            if (from == since || from_time(record->start) >= from)
                pass_job(record, &qos_names, &qos_of_id, sink);
    }
    return true;
}

bool accounting_read(const char *cluster, usec since, usec until, const struct history_sink *sink, struct error *err)
{
    AUTO(connection) void *connection = slurmdb_connection_get(NULL);
    AUTO(list) slurm_list clusters = list_of(cluster);
    if (!read_jobs(connection, clusters, since, until, sink, err))
        return false;
    slurmdb_event_cond_t condition = {.cluster_list = clusters,
                                      .event_type = SLURMDB_EVENT_NODE,
                                      .period_start = since / SECOND,
                                      .period_end = until / SECOND + 1};
    AUTO(list) slurm_list events = slurmdb_events_get(connection, &condition);
    if (!events)
        return unanswered(err);
    TAKE_EACH (slurmdb_event_rec_t, event, events, slurmdb_destroy_event_rec)
        sink->outage(sink->context, &(struct outage){or_empty(event->node_name), slurm_node_state_string(event->state),
                                                     or_empty(event->reason), from_time(event->period_start),
                                                     from_time(event->period_end)});
    return true;
}

bool accounting_comment(const char *cluster, uint32_t number, usec start, struct comment_edit edit, bool *ready,
                        struct error *err)
{
    AUTO(connection) void *connection = slurmdb_connection_get(NULL);
    slurm_selected_step_t step = {.array_task_id = NO_VAL,
                                  .het_job_offset = NO_VAL,
                                  .step_id = {.job_id = number, .step_id = NO_VAL, .step_het_comp = NO_VAL}};
    AUTO(list) slurm_list clusters = list_of(cluster), steps = list_of(&step);
    slurmdb_job_cond_t condition = {.cluster_list = clusters,
                                    .step_list = steps,
                                    .db_flags = SLURMDB_JOB_FLAG_NOTSET,
                                    .flags =
                                        JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC | JOBCOND_FLAG_NO_WHOLE_HETJOB};
    AUTO(list) slurm_list found = slurmdb_jobs_get(connection, &condition);
    AUTO(free) char *text = NULL;
    if (!found)
        return unanswered(err);
    *ready = false;
    TAKE_EACH (slurmdb_job_rec_t, record, found, slurmdb_destroy_job_rec) {
        if (record->jobid != number)
            continue;
        bool same_run = from_time(record->start) == start;
        *ready = same_run ? record->end != 0 : from_time(record->submit) >= start;
        if (same_run && *ready && !text)
            text = edit.edit(edit.context, or_empty(record->admin_comment));
        /* An array's own number stands for all its tasks, unless the task is named too. */
        if (record->array_task_id != NO_VAL && record->array_job_id == number)
            step.array_task_id = record->array_task_id;
    }
    if (!text)
        return true;
    AUTO(record) slurmdb_job_rec_t *change = slurmdb_create_job_rec();
    condition = (slurmdb_job_cond_t){.cluster_list = clusters,
                                     .step_list = steps,
                                     .db_flags = SLURMDB_JOB_FLAG_NOTSET,
                                     .flags = JOBCOND_FLAG_NO_WHOLE_HETJOB};
    change->admin_comment = text;
    AUTO(list) slurm_list changed = slurmdb_job_modify(connection, &condition, change);
    change->admin_comment = NULL;
    return (changed && slurmdb_connection_commit(connection, true) == SLURM_SUCCESS) || unanswered(err);
}
