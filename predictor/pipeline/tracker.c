#include "pipeline/tracker.h"

#include "pipeline/blame.h"

/* A live job is heard of some seconds after its start, so each node's last lines are kept for it. */
enum { RECENT_LINES = 32, MAX_RUN_SHAPES = 96 };

struct recent {
    usec time;
    uint32_t shape, job; /* the job that the line names, or 0 */
    bool crash;
};

struct berth {
    ARRAY(struct run *) runs;
    ARRAY(struct recent) recent; /* a ring */
    size_t lines;
};

/* In the order that they take at one time: a job's start must not see its own end. */
enum occasion { ON_END, ON_START, ON_PROBE, ON_INSTANT_END, ON_VERDICT };

struct moment {
    usec time;
    enum occasion occasion;
    uint32_t run;
};

struct tracker {
    struct pipeline *pipeline;
    struct nodes *nodes;
    struct tracker_hooks hooks;
    struct habits habits;
    struct map run_numbers;
    ARRAY(struct run *) runs; /* NULL once judged */
    id_list open;             /* those that have started; judged ones are dropped now and then */
    ARRAY(struct berth) berths;
    ARRAY(struct moment) agenda; /* latest first, unless `unsorted` */
    bool unsorted;
};

struct tracker *tracker_new(struct pipeline *pipeline, struct nodes *nodes, struct tracker_hooks hooks)
{
    struct tracker *tracker = NEW(struct tracker, 1);
    *tracker = (struct tracker){pipeline, nodes, hooks};
    return tracker;
}

static void run_free(struct run *run)
{
    free(run->nodes.at);
    free(run->shapes.at);
    free(run->text);
    free(run);
}
DEFINE_AUTO(run, struct run *, run_free)

void tracker_free(struct tracker *tracker)
{
    EACH (run, tracker->runs)
        auto_run(run);
    EACH (berth, tracker->berths) {
        free(berth->runs.at);
        free(berth->recent.at);
    }
    habits_clear(&tracker->habits);
    map_clear(&tracker->run_numbers);
    free(tracker->runs.at);
    free(tracker->open.at);
    free(tracker->berths.at);
    free(tracker->agenda.at);
    free(tracker);
}

static void plan(struct tracker *tracker, usec time, enum occasion occasion, uint32_t run)
{
    PUSH(tracker->agenda, (struct moment){time, occasion, run});
    tracker->unsorted = true;
}

static struct run *run_new(const struct job *job)
{
    struct run *run = NEW(struct run, 1);
    *run = (struct run){*job, .verdict = {.start = job->start, .problem = NAN, .node = "", .fault = ""}};
    const char **texts[JOB_TEXTS];
    buffer text = {0};
    job_texts(&run->job, texts);
    for (size_t i = 0; i < JOB_TEXTS; i++)
        buffer_add(&text, *texts[i], strlen(*texts[i]) + 1);
    run->text = text.at;
    for (size_t i = 0; i < JOB_TEXTS; text.at += strlen(text.at) + 1)
        *texts[i++] = text.at;
    run->verdict.id = run->job.id;
    run->job.end = 0;
    return run;
}

static uint64_t run_key(const struct job *job)
{
    return hash_bytes(job->id, strlen(job->id), (uint64_t)job->start);
}

struct run *tracker_find(const struct tracker *tracker, const struct job *job)
{
    uint32_t number = tracker ? map_get(&tracker->run_numbers, run_key(job)) : NONE;
    struct run *run = number == NONE ? NULL : tracker->runs.at[number];
    return run && run->stage == RUN_RUNNING ? run : NULL;
}

void tracker_put(struct tracker *tracker, const struct job *job)
{
    uint32_t number = map_number(&tracker->run_numbers, run_key(job));
    if (number == tracker->runs.len) {
        PUSH(tracker->runs, run_new(job));
        plan(tracker, job->start, ON_START, number);
        for (size_t i = 0;
             i < tracker->hooks.age_count && (!job->end || job->start + tracker->hooks.ages[i] < job->end); i++)
            plan(tracker, job->start + tracker->hooks.ages[i], ON_PROBE, number);
    }
    struct run *run = tracker->runs.at[number];
    if (!run || run->job.end || !job->end)
        return;
    run->job.end = MAX(job->end, job->start);
    run->job.state = job->state;
    plan(tracker, run->job.end, job->end > job->start ? ON_END : ON_INSTANT_END, number);
    plan(tracker, run->job.end + VERDICT_DELAY, ON_VERDICT, number);
}

/* The number after "JobId=", "StepId=", "job_" or the like, or 0. */
static uint32_t job_named_in(struct span message)
{
    for (; message.len > 3; span_skip(&message, 1)) {
        struct span rest = message;
        int64_t number;
        if (!span_eat(&rest, SPAN("Job")) && !span_eat(&rest, SPAN("job")) && !span_eat(&rest, SPAN("JOB")) &&
            !span_eat(&rest, SPAN("Step")))
            continue;
        (void)(span_eat(&rest, SPAN("Id")) || span_eat(&rest, SPAN("id")) || span_eat(&rest, SPAN("ID")));
        if (rest.len && strchr(" =_", rest.at[0]))
            span_skip(&rest, 1);
        if (span_number(&rest, 1, 9, &number))
            return (uint32_t)number;
    }
    return 0;
}

/* A line that names a job on its node is that job's; any other is every job's there. */
static bool take_line(const struct berth *berth, struct run *run, const struct recent *line)
{
    bool named = line->job && line->job == run->job.number;
    EACH (other, berth->runs)
        if (!named && line->job && (*other)->job.number == line->job)
            return false;
    run->crashed |=
        line->crash && (named || berth->runs.len == 1) && (!run->job.end || line->time <= run->job.end + SECOND);
    run->lines++;
    EACH (tally, run->shapes)
        if (tally->shape == line->shape)
            return ++tally->lines;
    if (run->shapes.len < MAX_RUN_SHAPES)
        PUSH(run->shapes, (struct tally_of_shape){line->shape, 1});
    return true;
}

static void start(struct tracker *tracker, struct run *run)
{
    nodes_of_hostlist(tracker->nodes, run->job.nodes, &run->nodes);
    run->kinship = habits_start(&tracker->habits, &run->job);
    run->stage = RUN_RUNNING;
    if (tracker->hooks.probe)
        tracker->hooks.probe(tracker->hooks.context, run, run->job.start);
    EACH (node, run->nodes) {
        EXTEND(tracker->berths, *node + 1);
        struct berth *berth = &tracker->berths.at[*node];
        PUSH(berth->runs, run);
        EACH (line, berth->recent)
            if (line->time >= run->job.start)
                take_line(berth, run, line);
    }
}

static void judge(struct tracker *tracker, struct run *run, usec now, bool final)
{
    bool changed = blame(tracker->pipeline, tracker->nodes, run, now);
    if (tracker->hooks.judge && (changed || final || now == run->job.end))
        tracker->hooks.judge(tracker->hooks.context, run, final);
}

static void end(struct tracker *tracker, struct run *run)
{
    habits_end(&tracker->habits, run->kinship, &run->job);
    EACH (node, run->nodes)
        FILTER(other, tracker->berths.at[*node].runs, *other != run);
    run->stage = RUN_ENDED;
    judge(tracker, run, run->job.end, false);
}

static int latest_first(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    if (a->time != b->time)
        return ORDER(b->time, a->time);
    return a->occasion != b->occasion ? ORDER(b->occasion, a->occasion) : ORDER(b->run, a->run);
}

void tracker_advance(struct tracker *tracker, usec now)
{
    if (tracker->unsorted)
        SORT(tracker->agenda, latest_first);
    tracker->unsorted = false;
    while (tracker->agenda.len && LAST(tracker->agenda).time < now) {
        struct moment moment = tracker->agenda.at[--tracker->agenda.len];
        struct run **run = &tracker->runs.at[moment.run];
        if (moment.occasion == ON_START) {
            if (tracker->open.len == tracker->open.cap)
                FILTER(number, tracker->open, tracker->runs.at[*number]);
            RESERVE(tracker->open, 2 * tracker->open.len);
            PUSH(tracker->open, moment.run);
            start(tracker, *run);
        } else if (moment.occasion == ON_VERDICT) {
            judge(tracker, *run, moment.time, true);
            run_free(TAKE(*run));
        } else if (moment.occasion != ON_PROBE) {
            end(tracker, *run);
        } else if (*run && (*run)->stage == RUN_RUNNING) {
            tracker->hooks.probe(tracker->hooks.context, *run, moment.time);
        }
    }
}

static void match_line(struct tracker *tracker, const struct line *line, const struct step *step)
{
    EXTEND(tracker->berths, line->node + 1);
    struct berth *berth = &tracker->berths.at[line->node];
    struct shape shape;
    if (!step->read)
        shape_of(line->tag, line->message, &shape);
    struct recent recent = {line->time, (uint32_t)(step->read ? step->meaning.shape : shape.hash), 0,
                            step->rule->class == RULE_JOB};
    if (step->rule->class == RULE_TRACE)
        recent.shape = 0;
    if (berth->runs.len > 1 || recent.crash)
        recent.job = job_named_in(line->message);
    EXTEND(berth->recent, MIN(berth->lines + 1, RECENT_LINES));
    berth->recent.at[berth->lines++ % RECENT_LINES] = recent;
    EACH (run, berth->runs)
        if (take_line(berth, *run, &recent) && tracker->hooks.match)
            tracker->hooks.match(tracker->hooks.context, *run, line);
}

const struct alarm *tracker_step(struct tracker *tracker, const struct happening *happening, struct step *step)
{
    tracker_advance(tracker, happening->time);
    const struct alarm *alarm = pipeline_step(tracker->pipeline, happening, step);
    if (happening->kind == HAPPENING_LINE && step->rule->class != RULE_IGNORE)
        match_line(tracker, happening->line, step);
    for (size_t i = 0; step->turn == TURN_FAILED && i < tracker->open.len; i++) {
        struct run *run = tracker->runs.at[tracker->open.at[i]];
        if (run && run->stage == RUN_ENDED)
            judge(tracker, run, MAX(happening->time, run->job.end + 1), false);
    }
    return alarm;
}

void tracker_sketch(const struct tracker *tracker, const struct run *run, usec now, struct sketch *sketch)
{
    const struct pipeline *pipeline = tracker->pipeline;
    float *features = sketch->features;
    usec age = MAX(now - run->job.start, 0);
    sketch_request(&run->job, age, features);
    habits_describe(&tracker->habits, run->kinship, &run->job, now, features + FEATURE_HABITS);
    features[FEATURE_NODE_RISK] = features[FEATURE_OFFENCES] = NAN;
    EACH (node, run->nodes) {
        const struct watch *watch = pipeline_watch(pipeline, *node);
        float risk = health_is_failing(&pipeline->stream.health, *node, now)
                         ? 1
                         : risk_after(&watch->risk, now - watch->scored).within[WITHIN_A_DAY];
        features[FEATURE_NODE_RISK] = fmaxf(features[FEATURE_NODE_RISK], risk);
        features[FEATURE_OFFENCES] =
            fmaxf(features[FEATURE_OFFENCES], (float)health_offences(&pipeline->stream.health, *node, now));
    }
    features[FEATURE_LINE_RATE] =
        age && run->lines ? (float)((double)run->lines / (double)run->nodes.len / in_units(age, HOUR)) : NAN;
    sketch->shapes = age ? run->shapes : (shape_tallies){0};
}

void tracker_each_running(const struct tracker *tracker, void (*take)(void *context, struct run *run), void *context)
{
    EACH (number, tracker->open)
        if (tracker->runs.at[*number] && tracker->runs.at[*number]->stage == RUN_RUNNING)
            take(context, tracker->runs.at[*number]);
}

bool tracker_load(struct tracker *tracker, struct store *store, usec since, usec until, struct error *err)
{
    AUTO(records) struct records records = {0};
    if (!store_read_jobs(store, since, until, &records, err))
        return false;
    EACH (job, records.jobs)
        tracker_put(tracker, job);
    return true;
}

/* Advances to `now`, and puts the stored jobs from `*unread` on as their time nears. */
static bool catch_up(struct tracker *tracker, struct store *store, usec *unread, usec now, usec until,
                     struct error *err)
{
    while (*unread < now) {
        AUTO(records) struct records records = {0};
        tracker_advance(tracker, *unread);
        if (!store_read_next_jobs(store, *unread, until, &records, err))
            return false;
        EACH (job, records.jobs)
            tracker_put(tracker, job);
        *unread = records.jobs.len ? LAST(records.jobs).start + 1 : until;
    }
    tracker_advance(tracker, now);
    return true;
}

static bool run_through(struct tracker *tracker, struct store *store, usec unread, usec since, usec until,
                        struct error *err)
{
    AUTO(timeline) struct timeline *timeline = timeline_open(store, since, until, err);
    if (!timeline)
        return false;
    for (const struct happening *happening; (happening = timeline_next(timeline));) {
        if (!catch_up(tracker, store, &unread, happening->time, until, err))
            return false;
        tracker_step(tracker, happening, &(struct step){0});
    }
    return catch_up(tracker, store, &unread, until, until, err) && timeline_check(timeline, err);
}

bool tracker_run(struct tracker *tracker, struct store *store, usec since, usec until, struct error *err)
{
    return run_through(tracker, store, FOREVER, since, until, err);
}

bool tracker_replay(struct tracker *tracker, struct store *store, usec since, usec until, struct error *err)
{
    return run_through(tracker, store, 0, since, until, err);
}
