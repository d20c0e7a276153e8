#include "events/timeline.h"

#include "slurm/hostlist.h"
#include "store/cursor.h"

struct entry {
    struct happening happening;
    const struct job *job;
    size_t order; /* breaks ties */
};

struct timeline {
    struct nodes *nodes;
    struct records records;
    ARRAY(struct entry) entries;
    size_t next;
    struct cursor *cursor;
    const struct line *line; /* read ahead */
    bool line_used;
    struct happening current;
    id_list job_nodes;
};

struct expansion {
    struct nodes *nodes;
    id_list *ids;
};

static void add_id(void *context, const char *name)
{
    const struct expansion *expansion = context;
    uint32_t node = nodes_add(expansion->nodes, span_of(name));
    if (node != NONE)
        PUSH(*expansion->ids, node);
}

void nodes_of_hostlist(struct nodes *nodes, const char *hostlist, id_list *ids)
{
    ids->len = 0;
    if (*hostlist)
        hostlist_each(hostlist, add_id, &(struct expansion){nodes, ids});
}

static void add(struct timeline *timeline, const char *host, struct happening happening)
{
    happening.node = nodes_add(timeline->nodes, span_of(host));
    if (happening.node != NONE)
        PUSH(timeline->entries, (struct entry){happening, NULL, timeline->entries.len});
}

static int by_time(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->happening.time != b->happening.time)
        return ORDER(a->happening.time, b->happening.time);
    return a->happening.kind != b->happening.kind ? ORDER(a->happening.kind, b->happening.kind)
                                                  : ORDER(a->order, b->order);
}

struct timeline *timeline_open(struct store *store, usec since, usec until, struct error *err)
{
    AUTO(timeline) struct timeline *timeline = NEW(struct timeline, 1);
    timeline->nodes = store_nodes(store);
    timeline->line_used = true;
    if (!store_read_health(store, until, &timeline->records, err) ||
        !(timeline->cursor = cursor_open(store, since, until, err)))
        return NULL;
    EACH (mark, timeline->records.marks)
        if (mark->time < since || mark->kind > MARK_SHUTDOWN)
            add(timeline, mark->host, (struct happening){HAPPENING_MARK, mark->time, .mark = mark});
    EACH (outage, timeline->records.outages) {
        add(timeline, outage->node, (struct happening){HAPPENING_OUTAGE_START, outage->start, .outage = outage});
        if (outage->end && outage->end < until)
            add(timeline, outage->node,
                (struct happening){HAPPENING_OUTAGE_END, MAX(outage->end, outage->start + 1), .outage = outage});
    }
    EACH (job, timeline->records.jobs)
        PUSH(timeline->entries, (struct entry){{HAPPENING_JOB_LOST, job->end, NONE, .nodes = &timeline->job_nodes},
                                               job,
                                               timeline->entries.len});
    SORT(timeline->entries, by_time);
    return TAKE(timeline);
}

void timeline_close(struct timeline *timeline)
{
    auto_cursor(&timeline->cursor);
    records_clear(&timeline->records);
    free(timeline->entries.at);
    free(timeline->job_nodes.at);
    free(timeline);
}

const struct happening *timeline_next(struct timeline *timeline)
{
    if (timeline->line_used)
        while ((timeline->line = cursor_next(timeline->cursor)) && timeline->line->node == NONE)
            continue;
    const struct line *line = timeline->line;
    const struct entry *entry = timeline->next < timeline->entries.len ? &timeline->entries.at[timeline->next] : NULL;
    timeline->line_used = line && (!entry || line->time < entry->happening.time);
    if (timeline->line_used) {
        timeline->current = (struct happening){HAPPENING_LINE, line->time, line->node, .line = line};
        return &timeline->current;
    }
    if (!entry)
        return NULL;
    timeline->next++;
    if (entry->job)
        nodes_of_hostlist(timeline->nodes, entry->job->nodes, &timeline->job_nodes);
    return &entry->happening;
}

bool timeline_check(struct timeline *timeline, struct error *err)
{
    return cursor_check(timeline->cursor, err);
}
