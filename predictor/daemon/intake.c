/* From the logs to the store, and on to the pipeline. A line reaches the pipeline only once it is stored, together with
 * the position past it, so a crash at any moment loses and doubles nothing. */
#include "daemon/daemon.h"

#include "risk/train.h"
#include "store/shelf.h"

enum { BYTES_PER_TICK = 2 << 20, STEPS_PER_TICK = 100000, UNPARSED_RUN = 10 };
#define RETRY_STORE_AFTER (2 * SECOND)
#define POSITIONS_KEPT (400 * DAY)

static void take_line(void *context, const struct line *line)
{
    batch_add(&((struct daemon *)context)->intake.batch, line);
}

static void put_position(void *context, struct position *position)
{
    store_put_position(((struct daemon *)context)->store, position);
}

static bool enrol(void *context, struct position *position, struct error *err)
{
    struct daemon *daemon = context;
    store_begin(daemon->store);
    store_put_position(daemon->store, position);
    return store_commit(daemon->store, err);
}

static void drop_pipeline(struct daemon *daemon)
{
    auto_timeline(&daemon->intake.timeline);
    auto_tracker(&daemon->tracker);
    auto_pipeline(&daemon->pipeline);
    daemon->tracker = NULL;
    daemon->intake.timeline = NULL;
    daemon->pipeline = NULL;
}

/* A model that does not load leaves the old one in use. */
static void start_pipeline(struct daemon *daemon)
{
    struct model *model;
    struct error err;
    drop_pipeline(daemon);
    daemon->intake.model_stamp = shelf_stamp(daemon->config, NODE_MODEL_FILE);
    if (daemon_trouble(daemon, TROUBLE_MODEL, model_load(daemon->config, &model, &err), &err)) {
        auto_model(&daemon->model);
        daemon->model = model;
    }
    daemon->pipeline = pipeline_new(daemon->rules, daemon->model);
    daemon->intake.phase = INTAKE_CATCHING_UP;
    daemon->link.synced = false;
}

bool intake_start(struct daemon *daemon, struct error *err)
{
    if (!(daemon->store = store_create(daemon->config->state_dir, err)))
        return false;
    EACH (source, daemon->config->sources) {
        AUTO(records) struct records saved = {0};
        struct follow *follow = NULL;
        if (store_read_positions(daemon->store, source_name(source), clock_now() - POSITIONS_KEPT, &saved, err))
            follow = follow_new(source, saved.positions.at, saved.positions.len,
                                (struct follow_hooks){take_line, enrol, daemon}, err);
        if (!follow)
            return false;
        PUSH(daemon->intake.follows, follow);
    }
    start_pipeline(daemon);
    return true;
}

void intake_stop(struct daemon *daemon)
{
    struct intake *intake = &daemon->intake;
    drop_pipeline(daemon);
    EACH (follow, intake->follows)
        follow_free(*follow);
    free(intake->follows.at);
    free(intake->heard.at);
    batch_clear(&intake->batch);
    records_clear(&intake->late_marks);
    auto_store(&daemon->store);
    daemon->store = NULL;
    *intake = (struct intake){0};
}

void intake_step(struct daemon *daemon, const struct happening *happening)
{
    struct step step;
    daemon->undecided |= tracker_step(daemon->tracker, happening, &step) || step.turn != TURN_NONE;
}

static void step_mark(struct daemon *daemon, const struct mark *mark)
{
    uint32_t node = nodes_add(store_nodes(daemon->store), span_of(mark->host));
    if (node != NONE)
        intake_step(daemon, &(struct happening){HAPPENING_MARK, mark->time, node, .mark = mark});
}

bool intake_mark(struct daemon *daemon, const char *node, enum mark_kind kind, struct error *err)
{
    struct records *late = &daemon->intake.late_marks;
    struct mark mark = {clock_now(), kind, node, "", true};
    if (!daemon->store)
        return FAIL(err, "the store is out of order; see `srisk show status`");
    store_begin(daemon->store);
    store_put_mark(daemon->store, &mark);
    if (!store_commit(daemon->store, err))
        return false;
    if (daemon->intake.phase == INTAKE_LIVE) {
        step_mark(daemon, &mark);
    } else if (daemon->intake.phase == INTAKE_WARMING) {
        mark.host = names_keep(&late->text, span_of(node));
        PUSH(late->marks, mark);
    }
    return true;
}

static bool store_batch(struct daemon *daemon, struct error *err)
{
    struct intake *intake = &daemon->intake;
    store_begin(daemon->store);
    store_put_lines(daemon->store, &intake->batch.lines);
    EACH (line, intake->batch.lines) {
        struct mark mark;
        if (line->node != NONE &&
            rule_mark(rules_match(daemon->rules, line), line, store_nodes(daemon->store)->names.at[line->node], &mark))
            store_put_mark(daemon->store, &mark);
    }
    EACH (follow, intake->follows)
        follow_positions(*follow, put_position, daemon);
    if (!store_commit(daemon->store, err))
        return false;
    EACH (follow, intake->follows)
        follow_saved(*follow);
    return true;
}

static void note_heard(struct daemon *daemon, size_t first, uint32_t source)
{
    struct intake *intake = &daemon->intake;
    usec received = follow_status(intake->follows.at[source])->received;
    for (const struct line *line = intake->batch.lines.at + first; first++ < intake->batch.lines.len; line++) {
        uint32_t node = nodes_add(store_nodes(daemon->store), line->host);
        if (node == NONE || line->origin == ORIGIN_USER)
            continue;
        EXTEND(intake->heard, node + 1);
        /* In a backlog, a line's own time is the best guess at when it came. */
        intake->heard.at[node] =
            (struct heard){intake->phase == INTAKE_LIVE ? received : MIN(line->time, received), source};
    }
}

static bool read_logs(struct daemon *daemon, usec now, bool *more, struct error *err)
{
    struct intake *intake = &daemon->intake;
    line_list *lines = &intake->batch.lines;
    for (uint32_t source = 0; source < intake->follows.len; source++) {
        size_t first = lines->len;
        *more |= follow_poll(intake->follows.at[source], now, BYTES_PER_TICK);
        if (lines->len > first)
            note_heard(daemon, first, source);
    }
    if (!lines->len)
        return true;
    if (!store_batch(daemon, err))
        return false;
    daemon_trouble(daemon, TROUBLE_STORE, true, err);
    if (intake->phase == INTAKE_LIVE) {
        lines_settle(lines);
        EACH (line, *lines)
            if (line->node != NONE)
                intake_step(daemon, &(struct happening){HAPPENING_LINE, line->time, line->node, .line = line});
        intake->lag = MAX(clock_now() - lines->at[lines->len / 2].time, 0);
    }
    batch_clear(&intake->batch);
    return true;
}

static bool warm_up(struct daemon *daemon, bool *more, struct error *err)
{
    struct intake *intake = &daemon->intake;
    const struct happening *happening = NULL;
    for (size_t i = 0; i < STEPS_PER_TICK && (happening = timeline_next(intake->timeline)); i++)
        intake_step(daemon, happening);
    *more = true;
    if (happening)
        return true;
    if (!timeline_check(intake->timeline, err))
        return false;
    timeline_close(TAKE(intake->timeline));
    EACH (mark, intake->late_marks.marks)
        step_mark(daemon, mark);
    records_clear(&intake->late_marks);
    intake->phase = INTAKE_LIVE;
    daemon->notes.waiting = true;
    daemon->undecided = true;
    return true;
}

static bool advance(struct daemon *daemon, usec now, bool *more, struct error *err)
{
    struct intake *intake = &daemon->intake;
    if (intake->phase == INTAKE_STOPPED && !intake_start(daemon, err))
        return false;
    if (intake->model_stamp != shelf_stamp(daemon->config, NODE_MODEL_FILE)) {
        daemon_log("loading the new node model");
        start_pipeline(daemon);
    }
    if (intake->phase != INTAKE_WARMING && !read_logs(daemon, now, more, err))
        return false;
    if (intake->phase == INTAKE_CATCHING_UP && !*more) {
        /* An alarm stands for a day, and must come out as it did the first time. */
        if (!(intake->timeline = timeline_open(daemon->store, now - ALARM_STANDS - WARM_UP, FOREVER, err)) ||
            !jobs_start(daemon, err))
            return false;
        intake->phase = INTAKE_WARMING;
    }
    return intake->phase != INTAKE_WARMING || warm_up(daemon, more, err);
}

/* After any failure of the store, everything starts again from what it holds. The logs keep what it does not. */
bool intake_tick(struct daemon *daemon, usec now)
{
    struct error err;
    bool more = false, was_live = daemon->intake.phase == INTAKE_LIVE;
    if (now < daemon->intake.retry)
        return false;
    if (advance(daemon, now, &more, &err)) {
        if (!was_live && daemon->intake.phase == INTAKE_LIVE)
            daemon_trouble(daemon, TROUBLE_STORE, true, &err);
        return more;
    }
    daemon_trouble(daemon, TROUBLE_STORE, false, &err);
    intake_stop(daemon);
    daemon->intake.retry = now + RETRY_STORE_AFTER;
    return false;
}

const char *intake_source_state(const struct daemon *daemon, size_t source, usec now)
{
    const struct follow_status *status = follow_status(daemon->intake.follows.at[source]);
    if (status->unreadable_run >= UNPARSED_RUN)
        return "not-parsing";
    if (status->problem.text[0] && (!status->files || !status->received))
        return "unreadable";
    return now - MAX(status->received, daemon->started) > daemon->config->stale_after ? "stalled" : "ok";
}

/* A node that logs a heartbeat is judged by its own lines. Any other may just be quiet, for as long as its source
 * works. */
bool intake_is_unknown(const void *context, uint32_t node)
{
    const struct daemon *daemon = context;
    const struct intake *intake = &daemon->intake;
    const struct watch *watch = pipeline_watch(daemon->pipeline, node);
    struct heard heard = node < intake->heard.len ? intake->heard.at[node] : (struct heard){0};
    usec now = clock_now(), silence = now - (heard.at ? heard.at : pipeline_last_line(daemon->pipeline, node));
    if (intake->phase != INTAKE_LIVE ||
        silence > (watch->heartbeat ? daemon->config->stale_after : MAX(DAY, daemon->config->stale_after)))
        return true;
    for (size_t source = 0; source < intake->follows.len; source++)
        if ((!heard.at || source == heard.source) && strcmp(intake_source_state(daemon, source, now), "ok") == 0)
            return false;
    return true;
}
