/* Follows jobs beside a pipeline: matches lines to them, sketches them for the job model, and at each one's end says
 * what it died of. Like the pipeline, it takes its time from what it is given. */
#pragma once

#include "outcome/note.h"
#include "outcome/sketch.h"
#include "pipeline/pipeline.h"

/* Slurm may take this long to notice that the node under a job has died. */
#define VERDICT_DELAY (10 * MINUTE)

struct run {
    struct job job; /* its end and state may lie in the future, and so are not for sketches */
    id_list nodes;
    struct verdict verdict; /* `problem` is the hooks' to set */
    size_t tag;             /* and so is this */
    /* The tracker's own: */
    enum { RUN_WAITING, RUN_RUNNING, RUN_ENDED } stage;
    struct kinship kinship;
    shape_tallies shapes;
    size_t lines;
    bool crashed; /* a line that is certainly about it matched a `job` rule */
    char *text;   /* that `job` points into */
};

/* Any may be NULL. */
struct tracker_hooks {
    /* Called at each of these rising ages that a job outlives, and at 0 for every job. */
    const usec *ages;
    size_t age_count;
    void (*probe)(void *context, struct run *run, usec now);
    /* Called at a job's end, whenever its cause changes after that, and a last time with `final`. */
    void (*judge)(void *context, struct run *run, bool final);
    /* Called for each line that is matched to a job. */
    void (*match)(void *context, struct run *run, const struct line *line);
    void *context;
};

struct tracker *tracker_new(struct pipeline *pipeline, struct nodes *nodes, struct tracker_hooks hooks);
void tracker_free(struct tracker *tracker);
DEFINE_AUTO(tracker, struct tracker *, tracker_free)

/* Adds a run, or the end of one that it has. Either may lie in the past or the future. */
void tracker_put(struct tracker *tracker, const struct job *job);
/* Lets everything happen that is due before `now`. */
void tracker_advance(struct tracker *tracker, usec now);
/* Advances to the happening, and steps the pipeline through it. */
const struct alarm *tracker_step(struct tracker *tracker, const struct happening *happening, struct step *step);

/* The sketch borrows the run's shapes. */
void tracker_sketch(const struct tracker *tracker, const struct run *run, usec now, struct sketch *sketch);
/* The job's run, if it has started and not ended; else NULL. The tracker may be NULL. */
struct run *tracker_find(const struct tracker *tracker, const struct job *job);
/* Passes on each run that has started and not ended. */
void tracker_each_running(const struct tracker *tracker, void (*take)(void *context, struct run *run), void *context);

/* Puts the stored jobs that ran at any time in [since, until). */
bool tracker_load(struct tracker *tracker, struct store *store, usec since, usec until, struct error *err);
/* Runs through all of the store's time up to `until`, with the lines from `since` on. */
bool tracker_run(struct tracker *tracker, struct store *store, usec since, usec until, struct error *err);
/* The same, with every stored job. */
bool tracker_replay(struct tracker *tracker, struct store *store, usec since, usec until, struct error *err);
