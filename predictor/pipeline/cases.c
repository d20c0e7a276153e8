#include "pipeline/cases.h"

#include "pipeline/tracker.h"

enum { SAMPLED_ONE_IN = 6, MOST_AT_START = 400000, MOST_LATER = 250000 };

struct collector {
    struct tracker *tracker;
    case_list *cases;
    size_t at_start; /* how many of the cases are */
    uint64_t stride; /* one family in this many is sketched at later ages */
};

/* Returns false, for FILTER. */
static bool drop(struct case_history *one)
{
    free(one->sketch.shapes.at);
    return false;
}

/* Bounds the memory: the oldest starts go, and the later ages are thinned evenly. */
static void make_room(struct collector *collector)
{
    size_t surplus = collector->at_start < MOST_AT_START ? 0 : MOST_AT_START / 4;
    if (!surplus && collector->cases->len - collector->at_start < MOST_LATER)
        return;
    collector->stride *= surplus ? 1 : 2;
    collector->at_start -= surplus;
    FILTER(one, *collector->cases,
           (one->sketch.features[FEATURE_AGE] > 0 ? one->family % collector->stride == 0 : !surplus || !surplus--) ||
               drop(one));
}

static void add_case(void *context, struct run *run, usec now)
{
    struct collector *collector = context;
    const struct job *job = &run->job;
    usec age = now - job->start;
    /* Whether a sketch is kept must not depend on how the job ends. */
    bool sampled =
        !age || age == EARLY_AGE || hash_bytes(job->id, strlen(job->id), (uint64_t)age) % SAMPLED_ONE_IN == 0;
    if (!sampled || !job->end || job->state >= OUTCOMES)
        return;
    uint64_t family = hash_bytes(job->id, strcspn(job->id, "_+"), (uint64_t)(strpbrk(job->id, "_+") ? 0 : job->start));
    if (age && family % collector->stride)
        return;
    make_room(collector);
    collector->at_start += !age;
    struct case_history one = {.start = job->start, .end = job->end, .family = family, .state = job->state};
    tracker_sketch(collector->tracker, run, now, &one.sketch);
    shape_tallies borrowed = one.sketch.shapes;
    one.sketch.shapes = (shape_tallies){0};
    EACH (tally, borrowed)
        PUSH(one.sketch.shapes, *tally);
    PUSH(*collector->cases, one);
}

bool cases_collect(struct store *store, const struct training *training, const struct model *model, case_list *cases,
                   struct error *err)
{
    static const usec ages[] = {20 * SECOND, MINUTE,   EARLY_AGE, 20 * MINUTE, HOUR,
                                2 * HOUR,    4 * HOUR, 8 * HOUR,  16 * HOUR,   2 * DAY};
    struct collector collector = {.cases = cases, .stride = 1};
    AUTO(pipeline) struct pipeline *pipeline = pipeline_new(training->rules, model);
    AUTO(tracker) struct tracker *tracker = collector.tracker = tracker_new(
        pipeline, store_nodes(store), (struct tracker_hooks){ages, COUNT(ages), add_case, .context = &collector});
    return tracker_replay(tracker, store, 0, training->until, err);
}
