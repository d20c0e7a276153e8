/* The plain records that pass between ingest, the store, Slurm and the pipeline. Their text is borrowed. The values
 * of these enumerations are stored: add to their ends only. */
#pragma once

#include "common/clock.h"

/* Who wrote a line, from least to most trusted. It comes from the source, never from the line's text. */
enum origin {
    ORIGIN_USER,     /* proved to be an ordinary user */
    ORIGIN_UNPROVED, /* could be anyone */
    ORIGIN_SYSTEM,   /* proved to be a system uid, and so not the kernel */
    ORIGIN_VOUCHED,  /* an admin imported it, or marked its source as trusted */
    ORIGIN_KERNEL,
    ORIGINS
};

enum { MAX_LINE_BYTES = 65536, MAX_NAME_BYTES = 255 };

struct line {
    usec time;
    struct span host, tag, message;
    uint32_t pid;   /* 0 if not logged */
    uint32_t count; /* how many times it was logged */
    enum origin origin;
    uint32_t source; /* the file that it came from */
    uint32_t node;   /* set by the store, on reading */
    size_t number;   /* in its file; not stored */
};

/* A time that Slurm held a node down or drained. */
struct outage {
    const char *node, *state, *reason;
    usec start, end; /* end is 0 while it lasts */
};

/* The first OUTCOMES states are the ones that are forecast. */
enum job_state {
    JOB_STATE_COMPLETED,
    JOB_STATE_FAILED,
    JOB_STATE_TIMEOUT,
    JOB_STATE_NODE_FAIL,
    JOB_STATE_OUT_OF_MEMORY,
    JOB_STATE_CANCELLED,
    JOB_STATE_INTERRUPTED, /* preempted or requeued */
    JOB_STATE_RUNNING,
    JOB_STATES,
    OUTCOMES = JOB_STATE_CANCELLED
};
extern const char *const job_state_names[JOB_STATES];

/* One run of a job. Text that is not known is "", and a number is 0. */
struct job {
    const char *id; /* as sacct shows it: 12, 12_3 or 12+1 */
    const char *name, *user, *account, *partition, *qos, *nodes;
    usec submit, start, end, limit;
    uint32_t number; /* JobIDRaw */
    uint32_t node_count, cpus, memory_mb;
    enum job_state state;
};

/* Points at each of a job's texts, for whoever must copy them. */
enum { JOB_TEXTS = 7 };
void job_texts(struct job *job, const char **texts[JOB_TEXTS]);

/* What srisk made of a run. */
struct verdict {
    const char *id;
    usec start;
    float problem;  /* as forecast at its start, or NaN */
    unsigned cause; /* enum cause, in outcome/note.h */
    const char *node, *fault;
    const char *first_node; /* of the run, whose Mode applies to it */
};

/* A turn in a node's health, indexed apart from the lines so that years of it can be read at once. */
enum mark_kind {
    MARK_FAILURE,  /* a line matched a `failure` rule */
    MARK_HARDWARE, /* a line matched a `hardware` rule */
    MARK_DRAIN,    /* a line matched a `drain` rule */
    MARK_BOOT,     /* a line matched a `boot` rule */
    MARK_SHUTDOWN, /* a line matched a `shutdown` rule */
    MARK_BOOT_ID,  /* the plugin reported a new boot id */
    MARK_REPAIRED, /* an admin said so */
    MARK_RESUMED,  /* an admin lifted srisk's drain */
    MARK_KINDS
};

struct mark {
    usec time;
    enum mark_kind kind;
    const char *host, *what; /* what: the rule's name */
    bool proved;
};

/* How far one followed file, or journal, has been read. A file is known by its content, so that it may be renamed,
 * copied or compressed. */
struct position {
    uint32_t source; /* 0 until stored */
    const char *log; /* the Log= or Journal= value that it belongs to */
    uint64_t head;   /* hash of the first line */
    uint64_t tail;   /* hash of the bytes just before `offset` */
    int64_t offset;
    usec last_time; /* of the last line read */
    usec saved;
    const char *cursor; /* in a journal; else "" */
};

/* Takes Slurm's history, whether from a dump or from slurmdbd. The records last only for the call. */
struct history_sink {
    void (*job)(void *context, const struct job *job);
    void (*outage)(void *context, const struct outage *outage);
    void *context;
};
