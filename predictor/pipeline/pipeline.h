/* The one step from what happens to risks and alarms. It takes its time from each happening, so replay is the live
 * path with another clock. */
#pragma once

#include "risk/alarm.h"
#include "risk/scorer.h"

struct watch {
    usec scored;
    struct risk risk; /* at `scored` */
    struct alarm prediction, fault;
    bool heartbeat; /* it logs one, so its silence means something */
};

struct pipeline {
    struct stream stream;
    const struct model *model; /* or NULL */
    struct scorer *scorer;
    ARRAY(struct watch) watches; /* by node */
    size_t lines, scored;
    /* Fading counts, as of `counted`, that show when the cluster is no longer the one that the model learned. */
    double recent_events, recent_unseen, recent_alarms;
    usec counted;
    usec storm; /* when many nodes last showed the same sign, or failed, together */
};

/* The rules and the model, which may be NULL, must outlive it. */
struct pipeline *pipeline_new(const struct rules *rules, const struct model *model);
void pipeline_free(struct pipeline *pipeline);
DEFINE_AUTO(pipeline, struct pipeline *, pipeline_free)

/* Returns the alarm that the happening raised, or NULL. */
const struct alarm *pipeline_step(struct pipeline *pipeline, const struct happening *happening, struct step *step);

/* Steps through the store up to `until`, after enough of what came before `since`, and passes each step from `since` on
 * to `observe`, which may be NULL. */
struct observer {
    void (*observe)(void *context, const struct happening *happening, const struct step *step,
                    const struct alarm *alarm);
    void *context;
};
bool pipeline_replay(struct pipeline *pipeline, struct store *store, usec since, usec until, struct observer observer,
                     struct error *err);

const struct watch *pipeline_watch(const struct pipeline *pipeline, uint32_t node); /* never NULL */
usec pipeline_last_line(const struct pipeline *pipeline, uint32_t node);            /* 0 if there is none */
/* The node's risk at a later time. Once its last event has aged out, it is the risk of a node with no events. */
struct risk pipeline_risk(const struct pipeline *pipeline, uint32_t node, usec now);
/* Whether the node has lately shown a sign that many others have too. */
bool pipeline_in_storm(const struct pipeline *pipeline, uint32_t node, usec now);
/* Why the model may not act now, or NULL if it may. */
const char *pipeline_gate(const struct pipeline *pipeline);
