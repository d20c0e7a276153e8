/* sriskd's state. One thread, the loop, owns all of it; workers get copies of what they need.
 *
 *   intake.c      logs to the store and the pipeline      slurm_link.c  Slurm's state to the store and the pipeline
 *   actor.c       the policy's decisions to Slurm         requests.c    what clients ask
 *   jobs.c        forecasts and verdicts                  notes.c       those to Slurm's comments
 *   retention.c   keeps the store small                   status.c      show status
 *   metrics.c     the same for Prometheus
 */
#pragma once

#include "daemon/server.h"
#include "ingest/follow.h"
#include "query/query.h"

/* What can go wrong while sriskd runs. Each is logged when it starts and ends, and shows in `show status`. */
enum trouble {
    TROUBLE_CONFIG,
    TROUBLE_STORE,
    TROUBLE_LEDGER,
    TROUBLE_MODEL,
    TROUBLE_SLURM,
    TROUBLE_ACCOUNTING,
    TROUBLE_NOTIFY,
    TROUBLE_RETENTION,
    TROUBLE_JOB_MODEL,
    TROUBLE_NOTES,
    TROUBLE_METRICS,
    TROUBLES
};

struct heard {
    usec at;
    uint32_t source; /* an index into `follows` */
};

struct intake {
    /* The logs are first read to their ends into the store, and the pipeline is then filled from the store. So what was
     * both imported and followed counts once. */
    enum { INTAKE_STOPPED, INTAKE_CATCHING_UP, INTAKE_WARMING, INTAKE_LIVE } phase;
    ARRAY(struct follow *) follows;
    struct batch batch;
    struct timeline *timeline;
    struct records late_marks; /* given while the pipeline was being filled */
    ARRAY(struct heard) heard; /* by node */
    uint64_t model_stamp;
    usec retry, lag;
};

struct slurm_link {
    struct worker *worker, *accounting;
    bool started; /* libslurm */
    bool polling, wanted;
    usec asked, accounted;
    usec missing_since;     /* when a running job last dropped off the list */
    bool synced;            /* the store has what the snapshot says */
    struct map stored_jobs; /* run to state, of the last snapshot */
};

struct notes {
    bool busy, nodes_first;
    bool waiting; /* a verdict may be */
    usec next, round_ended;
    size_t next_node;
};

struct daemon {
    struct event_base *loop;
    struct config *config;
    struct rules *rules;
    struct store *store;
    struct model *model;
    struct pipeline *pipeline;
    struct tracker *tracker; /* once the pipeline is being filled */
    struct forecaster *forecaster;
    uint64_t forecaster_stamp;
    struct records verdicts; /* to be stored */
    job_doubts doubts;
    struct notes notes;
    struct intake intake;
    struct slurm_link link;
    struct cluster *cluster; /* the latest snapshot, or NULL */
    struct ledger *ledger;
    struct memory memory;
    struct worker *hooks, *notifier, *janitor;
    bool undecided; /* something has happened that the policy has not seen */
    usec started, decided, tidied, measured;
    size_t action_counts[ACTION_KINDS][ACTION_STATUSES], capped;
    buffer metrics; /* as of `measured` */
    struct error troubles[TROUBLES];
};

void daemon_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Notes a trouble, or with `ok`, its end. Returns `ok`. */
bool daemon_trouble(struct daemon *daemon, enum trouble trouble, bool ok, const struct error *err);
struct outlook daemon_outlook(struct daemon *daemon);

/* Opens the store and follows the configured sources, from where they were left. */
bool intake_start(struct daemon *daemon, struct error *err);
void intake_stop(struct daemon *daemon);
/* Each tick does a slice of work. This one returns whether more is waiting. */
bool intake_tick(struct daemon *daemon, usec now);
/* Stores a mark that no line made, and gives it to the pipeline. */
bool intake_mark(struct daemon *daemon, const char *node, enum mark_kind kind, struct error *err);
void intake_step(struct daemon *daemon, const struct happening *happening);
bool intake_is_unknown(const void *daemon, uint32_t node);
/* "ok", or what is wrong with a source. */
const char *intake_source_state(const struct daemon *daemon, size_t source, usec now);

bool link_start(struct daemon *daemon, struct error *err);
void link_tick(struct daemon *daemon, usec now);
/* The snapshot, if it is recent enough to act on. */
const struct cluster *link_current(const struct daemon *daemon, usec now);

bool actor_start(struct daemon *daemon, struct error *err);
void actor_tick(struct daemon *daemon, usec now);
/* Saves the memory and the actions together; then notifies, and carries out those that are intended. */
bool actor_commit(struct daemon *daemon, action_list *actions, struct error *err);
/* What an alarm on the node would lead to, with nothing done or remembered. */
void actor_drill(struct daemon *daemon, const char *node, action_list *actions);

bool jobs_start(struct daemon *daemon, struct error *err);
void jobs_polled(struct daemon *daemon);
void jobs_tick(struct daemon *daemon, usec now);
void notes_tick(struct daemon *daemon, usec now);
/* The note of a run that the action is about to end, for the caller to free. */
char *notes_for_requeue(struct daemon *daemon, const struct action *action);
void retention_tick(struct daemon *daemon, usec now);

bool metrics_start(struct daemon *daemon, struct error *err);

request_handler requests_handle;
json_t *requests_report(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err);
void status_add(const struct daemon *daemon, json_t *status, bool admin);
