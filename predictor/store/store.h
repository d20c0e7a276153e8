/* store.db: what was logged, and what Slurm and the plugin reported. Everything else is derived on reading.
 *
 * Writes go between store_begin and store_commit, which reports the first that failed. One thread uses a store; other
 * threads and processes open their own. */
#pragma once

#include "base/cluster.h"
#include "common/json.h"
#include "store/batch.h"
#include "store/nodes.h"

struct store *store_open(const char *directory, struct error *err);
struct store *store_create(const char *directory, struct error *err); /* or opens it, if it exists */
void store_close(struct store *store);
DEFINE_AUTO(store, struct store *, store_close)

/* Every host in the store at opening, in order of name, and those met since. */
struct nodes *store_nodes(struct store *store);
bool store_backup(struct store *store, const char *directory, struct error *err);

void store_begin(struct store *store);
bool store_commit(struct store *store, struct error *err);

/* Sorts the lines by time and stores them. Returns with their nodes set. */
void store_put_lines(struct store *store, line_list *lines);
void store_put_mark(struct store *store, const struct mark *mark);
/* Removes the marks that rules made in a stretch of time, so that they can be made again. */
void store_clear_rule_marks(struct store *store, usec since, usec until);
/* These two return whether anything changed. A record that has ended is never replaced by one that has not. */
bool store_put_outage(struct store *store, const struct outage *outage);
bool store_put_job(struct store *store, const struct job *job);
/* Stores Slurm's names for hosts. They take effect at the next opening; returns whether that would change anything. */
bool store_put_cluster(struct store *store, const struct cluster *cluster);
/* A verdict replaces an earlier one only if it finds the node or the fleet at fault. `due` queues it for Slurm. */
void store_put_verdict(struct store *store, const struct verdict *verdict, bool due);
/* Changes nothing if the verdict has since been replaced. */
void store_set_verdict_due(struct store *store, const struct verdict *verdict, usec due);
/* Gives a position with no source its number. */
void store_put_position(struct store *store, struct position *position);

/* Records, in order of time when read from the store, and the text that they point to. Empty when zeroed. */
struct records {
    ARRAY(struct mark) marks;
    ARRAY(struct outage) outages;
    ARRAY(struct job) jobs;
    ARRAY(struct position) positions;
    ARRAY(struct verdict) verdicts;
    struct names text;
};
struct history_sink records_sink(struct records *records); /* adds copies */
void records_clear(struct records *records);
DEFINE_AUTO_VALUE(records, struct records, records_clear)

/* All the marks, outages and jobs lost to a node's failure that began before `until`. */
bool store_read_health(struct store *store, usec until, struct records *records, struct error *err);
bool store_read_open_outages(struct store *store, struct records *records, struct error *err);
/* The jobs that ran at any time in [since, until). */
bool store_read_jobs(struct store *store, usec since, usec until, struct records *records, struct error *err);
/* The first few thousand jobs that started in [since, until), with all that share the last one's start. */
bool store_read_next_jobs(struct store *store, usec since, usec until, struct records *records, struct error *err);
/* The verdict that has been due longest, with its job. Sets *waiting to whether any is due now or later. */
bool store_read_due_verdict(struct store *store, usec now, struct records *records, bool *waiting, struct error *err);
/* Every run of a job, or of each task or component of it, and their verdicts. */
bool store_read_job(struct store *store, const char *id, struct records *records, struct error *err);
/* Those that were saved at `stale` or later. */
bool store_read_positions(struct store *store, const char *log, usec stale, struct records *records, struct error *err);

/* What time the lines cover, leaving out what retention has thinned. All 0 if there are none. */
struct extent {
    usec first, last;
    size_t count;
};
bool store_extent(struct store *store, usec until, struct extent *extent, struct error *err);
/* The same for the starts of jobs and of outages. */
bool store_history_extents(struct store *store, struct extent *jobs, struct extent *outages, struct error *err);

/* What the plugin reports. store_put_node_report returns whether the boot id has changed. */
struct job_report {
    uint32_t number, restarts, uid;
    const char *node;
    usec start, end; /* either may be 0 */
    int exit_status; /* as from wait(2), or -1 */
};
bool store_put_node_report(struct store *store, const char *node, usec time, const char *boot_id, const char *kernel);
void store_put_job_report(struct store *store, const struct job_report *report);
/* Adds boot_id, kernel and the last few jobs to the object. */
bool store_read_reports(struct store *store, const char *node, json_t *object, struct error *err);
