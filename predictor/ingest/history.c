#include "ingest/history.h"

#include "ingest/dump.h"
#include "ingest/stamp.h"

#include <math.h>

static const char bad_time[] = "a time is not like 2026-01-14T08:00:00 or Unix seconds; unset SLURM_TIME_FORMAT";

struct context {
    const struct history_sink *sink;
    struct calendar calendar;
};

/* Gives 0 for Slurm's ways of saying that there is none. `after` places a time in daylight saving's repeated hour. */
static bool read_time(struct context *context, const char *text, usec after, usec *time)
{
    struct stamp stamp;
    *time = 0;
    if (!*text || !strcasecmp(text, "Unknown") || !strcasecmp(text, "None") || !strcasecmp(text, "N/A"))
        return true;
    if (!stamp_read(span_of(text), &stamp) || !stamp.year)
        return false;
    context->calendar.previous = after;
    *time = calendar_time(&context->calendar, &stamp);
    return true;
}

static uint32_t whole(double number)
{
    return isfinite(number) ? (uint32_t)CLAMP(number, 0, UINT32_MAX) : 0;
}

/* Slurm shortens counts with K, M and G, in powers of 1024. `plain` is the power of a number with no suffix. */
static double read_scaled(const char *text, int plain)
{
    static const char suffixes[] = "KMGTP";
    char *end;
    double number = strtod(text, &end);
    const char *suffix = *end ? strchr(suffixes, *end & ~0x20) : NULL;
    return ldexp(number, 10 * (suffix && *suffix ? (int)(suffix - suffixes) + 1 : plain));
}

static bool read_state(const char *text, enum job_state *state)
{
    static const struct {
        const char *name, *code;
        enum job_state state;
    } states[] = {
        {"COMPLETED", "CD", JOB_STATE_COMPLETED},
        {"FAILED", "F", JOB_STATE_FAILED},
        {"TIMEOUT", "TO", JOB_STATE_TIMEOUT},
        {"DEADLINE", "DL", JOB_STATE_TIMEOUT},
        {"NODE_FAIL", "NF", JOB_STATE_NODE_FAIL},
        {"BOOT_FAIL", "BF", JOB_STATE_NODE_FAIL},
        {"OUT_OF_MEMORY", "OOM", JOB_STATE_OUT_OF_MEMORY},
        {"OUT_OF_ME", "OOM", JOB_STATE_OUT_OF_MEMORY},
        {"CANCELLED", "CA", JOB_STATE_CANCELLED},
        {"REVOKED", "RV", JOB_STATE_CANCELLED},
        {"PREEMPTED", "PR", JOB_STATE_INTERRUPTED},
        {"REQUEUED", "RQ", JOB_STATE_INTERRUPTED},
        {"RESIZING", "RS", JOB_STATE_INTERRUPTED},
        {"PENDING", "PD", JOB_STATE_INTERRUPTED},
        {"RUNNING", "R", JOB_STATE_RUNNING},
        {"SUSPENDED", "S", JOB_STATE_RUNNING},
        {"COMPLETING", "CG", JOB_STATE_RUNNING},
    };
    struct span word = {text, strcspn(text, " +")}; /* "CANCELLED by 0", or cut short as "CANCELLED+" */
    for (size_t i = 0; i < COUNT(states); i++)
        if (span_is(word, states[i].name) || span_is(word, states[i].code)) {
            *state = states[i].state;
            return true;
        }
    return false;
}

enum {
    ID,
    RAW_ID,
    NAME,
    USER,
    ACCOUNT,
    PARTITION,
    QOS,
    SUBMIT,
    START,
    END,
    LIMIT,
    NODE_COUNT,
    CPUS,
    MEMORY,
    NODES,
    STATE,
    ARRAY_ID,
    TASK_ID,
    JOB_COLUMNS
};
static const struct dump_column job_columns[JOB_COLUMNS] = {
    [ID] = {"JobID JobIDRaw", .needed = true},
    [RAW_ID] = {"JobIDRaw JobID"},
    [NAME] = {"JobName Name", .free_text = true},
    [USER] = {"User UserId UID"},
    [ACCOUNT] = {"Account Group"},
    [PARTITION] = {"Partition"},
    [QOS] = {"QOS"},
    [SUBMIT] = {"Submit SubmitTime"},
    [START] = {"Start StartTime", .needed = true},
    [END] = {"End EndTime", .needed = true},
    [LIMIT] = {"Timelimit TimelimitRaw"},
    [NODE_COUNT] = {"NNodes AllocNodes NodeCnt"},
    [CPUS] = {"NCPUS AllocCPUS ProcCnt ReqCPUS"},
    [MEMORY] = {"ReqMem"},
    [NODES] = {"NodeList"},
    [STATE] = {"State JobState", .needed = true},
    [ARRAY_ID] = {"ArrayJobId"},
    [TASK_ID] = {"ArrayTaskId"},
};

static enum row_result refuse(enum row_result result, const char **why, const char *reason)
{
    *why = reason;
    return result;
}

static enum row_result take_job(void *argument, const char *const *field, const char **why)
{
    struct context *context = argument;
    if (!is_digit(*field[ID]))
        return refuse(ROW_UNREADABLE, why, "its JobID is not a number");
    if (strchr(field[ID], '.'))
        return refuse(ROW_SKIPPED, why, "it is a step of a job");
    AUTO(free) char *user = span_copy((struct span){field[USER], strcspn(field[USER], "(")});
    AUTO(free) char *task = *field[TASK_ID] ? string_printf("%s_%s", field[ARRAY_ID], field[TASK_ID]) : NULL;
    bool has_nodes = strncasecmp(field[NODES], "None", 4) != 0 && strcmp(field[NODES], "(null)") != 0;
    struct job job = {.id = task ? task : field[ID],
                      .name = field[NAME],
                      .user = user,
                      .account = field[ACCOUNT],
                      .partition = field[PARTITION],
                      .qos = field[QOS],
                      .nodes = has_nodes ? field[NODES] : "",
                      .number = strpbrk(field[RAW_ID], "_+") ? 0 : whole(read_scaled(field[RAW_ID], 0)),
                      .node_count = whole(read_scaled(field[NODE_COUNT], 0)),
                      .cpus = whole(read_scaled(field[CPUS], 0)),
                      .memory_mb = whole(ldexp(read_scaled(field[MEMORY], 2), -20))};
    if (!read_time(context, field[SUBMIT], 0, &job.submit) ||
        !read_time(context, field[START], job.submit, &job.start) ||
        !read_time(context, field[END], job.start, &job.end))
        return refuse(ROW_UNREADABLE, why, bad_time);
    if (!job.start)
        return refuse(ROW_SKIPPED, why, "the job never started");
    if (!read_state(field[STATE], &job.state))
        return refuse(ROW_UNREADABLE, why, "its State is not one of Slurm's");
    if (!duration_parse(span_of(field[LIMIT]), &job.limit))
        job.limit = 0;
    if (!job.end || job.state == JOB_STATE_RUNNING) {
        job.end = 0;
        job.state = JOB_STATE_RUNNING;
    } else {
        job.end = MAX(job.end, job.start);
    }
    context->sink->job(context->sink->context, &job);
    return ROW_READ;
}

bool history_read_jobs(struct input *input, const struct history_sink *sink, struct tally *tally, struct error *err)
{
    static const struct dump_kind kind = {job_columns, JOB_COLUMNS,
                                          "sacct -a -X -D -P -S now-52weeks -o JobID,JobIDRaw,User,Account,Partition,"
                                          "QOS,Submit,Start,End,Timelimit,NNodes,NCPUS,ReqMem,NodeList,State,JobName",
                                          take_job};
    return dump_read(&kind, input, &(struct context){.sink = sink}, tally, err);
}

enum { NODE, DOWN_AT, UP_AT, NODE_STATE, REASON, OUTAGE_COLUMNS };
static const struct dump_column outage_columns[OUTAGE_COLUMNS] = {
    [NODE] = {"NodeName Node", .needed = true},
    [DOWN_AT] = {"TimeStart Start", .needed = true},
    [UP_AT] = {"TimeEnd End", .needed = true},
    [NODE_STATE] = {"State", .needed = true},
    [REASON] = {"Reason", .needed = true, .free_text = true},
};

static enum row_result take_outage(void *argument, const char *const *field, const char **why)
{
    struct context *context = argument;
    struct outage outage = {.node = field[NODE], .state = field[NODE_STATE], .reason = field[REASON]};
    if (!*outage.node)
        return refuse(ROW_SKIPPED, why, "it is about the whole cluster");
    if (!read_time(context, field[DOWN_AT], 0, &outage.start) || !outage.start ||
        !read_time(context, field[UP_AT], outage.start, &outage.end))
        return refuse(ROW_UNREADABLE, why, bad_time);
    if (outage.end)
        outage.end = MAX(outage.end, outage.start);
    context->sink->outage(context->sink->context, &outage);
    return ROW_READ;
}

bool history_read_outages(struct input *input, const struct history_sink *sink, struct tally *tally, struct error *err)
{
    static const struct dump_kind kind = {
        outage_columns, OUTAGE_COLUMNS,
        "sacctmgr -P show event start=now-52weeks format=NodeName,TimeStart,TimeEnd,State,Reason", take_outage};
    return dump_read(&kind, input, &(struct context){.sink = sink}, tally, err);
}
