/* One line of the audit trail: something that srisk saw, did, or held back from. */
#pragma once

#include "base/records.h"
#include "common/json.h"

enum action_kind {
    ACTION_ALARM,
    ACTION_ALERT,    /* a person should look */
    ACTION_OVERRIDE, /* an admin's */
    ACTION_DISMISS,  /* an admin has put a node back in service, so its evidence is spent */
    ACTION_DRAIN,
    ACTION_RELEASE,
    ACTION_REBOOT,
    ACTION_HEALTH_CHECK,
    ACTION_CHECKPOINT,
    ACTION_REQUEUE,
    ACTION_RESTART, /* lets a requeued job start at once */
    ACTION_TELL,    /* a message in a job's output */
    ACTION_KINDS
};
extern const char *const action_kind_names[ACTION_KINDS];

enum action_status {
    ACTION_NOTED,    /* there was nothing to do but record it */
    ACTION_HELD,     /* the text says why */
    ACTION_OBSERVED, /* it would have been done under Mode=enforce */
    ACTION_INTENDED, /* to be done, once that is stored */
    ACTION_DONE,
    ACTION_MOOT,      /* things had changed, so nothing was written */
    ACTION_FAILED,    /* and certainly did not happen */
    ACTION_UNCERTAIN, /* Slurm did not answer, or sriskd stopped */
    ACTION_STATUSES
};
extern const char *const action_status_names[ACTION_STATUSES];

enum { MAX_ACTION_TEXT = 320 };

/* It owns all its text, none of which comes from a log. */
struct action {
    int64_t id; /* in the ledger */
    usec time;
    enum action_kind kind;
    enum action_status status;
    const char *source; /* a constant: what the evidence came from, or "" */
    float risk;
    bool quiet;  /* not worth a notification of its own */
    bool capped; /* held back by a cap */
    char node[MAX_NAME_BYTES + 1];
    char text[MAX_ACTION_TEXT]; /* a drain's reason, a message, or why */
    /* Of a job: */
    struct label job;
    uint32_t job_number;
    usec job_start;
    int signal;
    bool batch_only;
};
typedef ARRAY(struct action) action_list;

json_t *action_json(const struct action *action);
