#include "policy/memory.h"

struct member {
    const char *name;
    size_t offset, count;
};
#define MEMBER(type, name) \
    { \
#name, offsetof(struct type, name), sizeof((struct type *)NULL)->name / (sizeof(int64_t)) \
    }

#define NODE(name) MEMBER(node_memory, name)
static const struct member node_members[] = {NODE(drain),
                                             NODE(until),
                                             NODE(fault),
                                             NODE(rebooted),
                                             NODE(checked),
                                             NODE(passed),
                                             NODE(rounds),
                                             NODE(dismissed),
                                             NODE(noticed),
                                             NODE(ignored),
                                             NODE(stuck),
                                             NODE(release_asked),
                                             NODE(taken_over),
                                             NODE(said),
                                             NODE(settled),
                                             NODE(retry),
                                             {0}};
#define JOB(name) MEMBER(job_memory, name)
static const struct member job_members[] = {JOB(seen),        JOB(optin.signal), JOB(optin.batch_only),
                                            JOB(optin.grace), JOB(optin.append), JOB(culprit),
                                            JOB(suspect),     JOB(requeue),      JOB(settled),
                                            JOB(retry),       JOB(start),        JOB(checkpoint),
                                            JOB(leaving),     JOB(saved_state),  JOB(told),
                                            JOB(warned),      JOB(said),         {0}};
static const struct member cluster_members[] = {
    MEMBER(cluster_memory, paused_until), MEMBER(cluster_memory, storm), MEMBER(cluster_memory, accounted), {0}};

struct node_memory *memory_find_node(const struct memory *memory, const char *name)
{
    uint32_t index = map_get(&memory->node_index, hash_span(span_of(name)));
    return index == NONE ? NULL : &memory->nodes.at[index];
}

struct job_memory *memory_find_job(const struct memory *memory, uint32_t number)
{
    uint32_t index = map_get(&memory->job_index, number);
    return index == NONE ? NULL : &memory->jobs.at[index];
}

struct node_memory *memory_node(struct memory *memory, const char *name)
{
    uint32_t index = map_number(&memory->node_index, hash_span(span_of(name)));
    if (index == memory->nodes.len) {
        EXTEND(memory->nodes, index + 1);
        SET_TEXT(LAST(memory->nodes).name, "%s", name);
    }
    return &memory->nodes.at[index];
}

struct job_memory *memory_job(struct memory *memory, uint32_t number)
{
    uint32_t index = map_number(&memory->job_index, number);
    if (index == memory->jobs.len)
        PUSH(memory->jobs, (struct job_memory){.number = number});
    return &memory->jobs.at[index];
}

static void reindex(struct memory *memory)
{
    map_clear(&memory->node_index);
    map_clear(&memory->job_index);
    EACH (node, memory->nodes)
        map_number(&memory->node_index, hash_span(span_of(node->name)));
    EACH (job, memory->jobs)
        map_number(&memory->job_index, (uint64_t)job->number);
}

/* Zeros are left out, and a list is an array. */
static json_t *members_json(const void *record, const struct member *member)
{
    json_t *object = json_object();
    for (; member->name; member++) {
        const int64_t *values = (const int64_t *)((const char *)record + member->offset);
        size_t count = member->count;
        while (count && !values[count - 1])
            count--;
        json_t *list = count && member->count > 1 ? json_array() : NULL;
        for (size_t i = 0; list && i < count; i++)
            json_array_append_new(list, json_integer(values[i]));
        if (count)
            json_object_set_new(object, member->name, list ? list : json_integer(*values));
    }
    return object;
}

static void read_members(void *record, const struct member *member, const json_t *object)
{
    for (; member->name; member++) {
        const json_t *value = json_object_get(object, member->name);
        for (size_t i = 0; i < member->count; i++)
            ((int64_t *)((char *)record + member->offset))[i] =
                json_integer_value(member->count > 1 ? json_array_get(value, i) : value);
    }
}

/* Whether the record's bytes, up to `saved`, differ from when this was last called. */
static bool has_changed(const void *record, uint64_t *saved)
{
    uint64_t before = *saved;
    *saved = hash_bytes(record, (size_t)((const char *)saved - (const char *)record), 0);
    return *saved != before;
}

static bool node_matters(const struct node_memory *node, usec now)
{
    /* `said` is cleared once there is no more cause to say anything. */
    return node->drain || node->busy || node->ignored || node->taken_over || node->said ||
           node->rounds[0] > now - ROUNDS_SPAN || node->dismissed > now - ROUNDS_SPAN || node->noticed[0] ||
           node->noticed[1];
}

static bool job_matters(const struct job_memory *job, usec now)
{
    return job->busy || job->seen > now - 2 * DAY;
}

void memory_save(struct memory *memory, usec now, memory_sink *sink, void *context)
{
    size_t before = memory->nodes.len + memory->jobs.len;
    EACH (node, memory->nodes) {
        bool matters = node_matters(node, now), was_saved = node->saved;
        AUTO(json) json_t *value = matters && has_changed(node, &node->saved) ? members_json(node, node_members) : NULL;
        if (value && node->drain)
            json_object_set_new(value, "reason", json_string(node->reason));
        if (value || (!matters && was_saved))
            sink(context, "node", node->name, value);
    }
    EACH (job, memory->jobs) {
        bool matters = job_matters(job, now);
        if (matters && !has_changed(job, &job->saved))
            continue;
        AUTO(json) json_t *value = matters ? members_json(job, job_members) : NULL;
        AUTO(free) char *name = string_printf("%lld", (long long)job->number);
        sink(context, "job", name, value);
    }
    if (has_changed(&memory->cluster, &memory->cluster.saved)) {
        AUTO(json) json_t *value = members_json(&memory->cluster, cluster_members);
        sink(context, "cluster", "", value);
    }
    FILTER(node, memory->nodes, node_matters(node, now));
    FILTER(job, memory->jobs, job_matters(job, now));
    if (memory->nodes.len + memory->jobs.len < before)
        reindex(memory);
}

void memory_restore(void *context, const char *kind, const char *name, const json_t *value)
{
    struct memory *memory = context;
    if (strcmp(kind, "node") == 0) {
        struct node_memory *node = memory_node(memory, name);
        read_members(node, node_members, value);
        SET_TEXT(node->reason, "%s", json_get_text(value, "reason"));
        has_changed(node, &node->saved);
    } else if (strcmp(kind, "job") == 0) {
        struct job_memory *job = memory_job(memory, (uint32_t)strtoul(name, NULL, 10));
        read_members(job, job_members, value);
        has_changed(job, &job->saved);
    } else {
        read_members(&memory->cluster, cluster_members, value);
    }
}

void memory_unsave(struct memory *memory)
{
    EACH (node, memory->nodes)
        node->saved = 1;
    EACH (job, memory->jobs)
        job->saved = 1;
    memory->cluster.saved = 1;
}

void memory_copy(struct memory *copy, const struct memory *memory)
{
    *copy = (struct memory){.cluster = memory->cluster};
    EACH (node, memory->nodes)
        PUSH(copy->nodes, *node);
    EACH (job, memory->jobs)
        PUSH(copy->jobs, *job);
    reindex(copy);
}

void memory_clear(struct memory *memory)
{
    free(memory->nodes.at);
    free(memory->jobs.at);
    map_clear(&memory->node_index);
    map_clear(&memory->job_index);
    *memory = (struct memory){0};
}
