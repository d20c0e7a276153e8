/* Writes the history of a small invented cluster, for the demo and the tests.
 *
 *   simulate DIRECTORY [NODES [DAYS [SEED]]]
 *
 * The directory gets `messages`, `jobs` and `events`, in UTC, which end four days ago. Two faults give warning and one
 * does not; the same lines also come in harmless order, at a harmless pace, and on many nodes at once. */
#include "base/random.h"
#include "common/clock.h"
#include "common/file.h"

#include <time.h>

/* A line, after about `gap` seconds; or several, as `times` says. Each %d is a number from 1 to 900. */
struct step {
    const char *text;
    int gap, times;
};

#define TIMEOUT "kernel: nvme nvme0: I/O %d QID %d timeout, aborting"
#define RESET "kernel: nvme nvme0: controller is down; will reset"
#define IO_ERROR "kernel: blk_update_request: I/O error, dev nvme0n1, sector %d"
#define READY "kernel: nvme nvme0: 64/0/0 default/read/poll queues"
#define CORRECTED "kernel: EDAC MC0: 1 CE memory read error on DIMM_A1 (page:0x%d offset:0x%d)"
#define LOST "kernel: nfs: server home not responding, still trying"
#define LOCKUP "kernel: watchdog: BUG: soft lockup - CPU#%d stuck for 22s! [kworker/1:0:%d]"
#define FRAME "kernel:  io_schedule+0x%d/0x%d"

static const struct {
    double per_node_day;
    bool fatal;
    struct step steps[8];
} stories[] = {
    {0.016, true, {{TIMEOUT, 8, 3}, {RESET, 8}, {IO_ERROR, 8}, {LOCKUP, 500}, {FRAME, 0, 5}}},
    {0.010, true, {{CORRECTED, 60, 8}, {"kernel: Kernel panic - not syncing: Fatal machine check", 1500}}},
    {0.004, true, {{NULL}}},
    {0.060, false, {{TIMEOUT, 8, 3}, {RESET, 8}, {READY, 8}}},
    {0.030, false, {{IO_ERROR, 8}, {READY, 20}}},
    {0.050, false, {{CORRECTED, 4000, 3}}},
    {0.050, false, {{LOST, 0}, {"kernel: nfs: server home OK", 40}}},
    {0.300, false, {{"sshd[%d]: Accepted publickey for root from 10.0.0.2 port %d ssh2", 0}}},
    {12, false, {{"healthd[%d]: inlet fan at %d rpm", 0}}},
};
static const struct step storm[] = {{LOST, 20}, {TIMEOUT, 8, 3}, {RESET, 8}, {IO_ERROR, 8}, {NULL}};
static const struct step boot[] = {
    {"kernel: Linux version 6.1.0-18-amd64", 1}, {"systemd[1]: Started Slurm node daemon.", 9}, {NULL}};
static const struct step crash[] = {{"kernel: solver[%d]: segfault at 0 ip %d sp 0 error 4", 40}, {NULL}};

struct entry {
    usec time;
    char *text;
};

struct simulation {
    struct random random;
    usec start, end;
    ARRAY(struct entry) log;
    FILE *jobs, *events;
    unsigned job;
};

static usec around(struct simulation *s, usec median)
{
    return (usec)((double)median * exp(0.4 * random_normal(&s->random)));
}

static usec play(struct simulation *s, unsigned node, usec time, const struct step *step)
{
    for (; step->text; step++)
        for (int i = 0; i < MAX(step->times, 1); i++) {
            time += around(s, step->gap * SECOND) + MILLISECOND;
            int first = 1 + (int)random_below(&s->random, 900), second = 1 + (int)random_below(&s->random, 900);
            AUTO(free) char *text = string_printf(step->text, first, second);
            PUSH(s->log, (struct entry){time, string_printf("%s.%06d+00:00 sim%03u %s\n", time_text(time).text,
                                                            (int)(time % SECOND), node, text)});
        }
    return time;
}

/* Jobs follow one another until the node goes down. User 0's mostly crash. */
static void run_jobs(struct simulation *s, unsigned node, usec time, usec down, bool failed)
{
    for (time += MINUTE; time < down; time += MINUTE) {
        size_t user = random_below(&s->random, 8);
        bool crashes = random_unit(&s->random) < (user ? 0.05 : 0.7);
        usec start = time;
        time += around(s, crashes ? HOUR : 8 * HOUR);
        if (crashes)
            play(s, node, start, crash);
        const char *state = time < down ? (crashes ? "FAILED" : "COMPLETED")
                            : failed    ? (user % 3 ? "NODE_FAIL" : "FAILED")
                                        : "CANCELLED";
        fprintf(s->jobs, "%u|solver|user%zu|main|%s|%s|%s|1-00:00:00|1|sim%03u|%s\n", ++s->job, user,
                time_text(start - MINUTE).text, time_text(start).text, time_text(MIN(time, down + 2 * MINUTE)).text,
                node, state);
    }
}

static void live(struct simulation *s, unsigned node)
{
    double total = 0;
    for (size_t i = 0; i < COUNT(stories); i++)
        total += stories[i].per_node_day;
    usec up = s->start;
    for (usec time = up;
         (time += (usec)(-log(1 - random_unit(&s->random)) / total * (double)DAY)) < s->end - DAY / 2;) {
        size_t story = 0;
        for (double draw = random_unit(&s->random) * total;
             story + 1 < COUNT(stories) && (draw -= stories[story].per_node_day) >= 0;)
            story++;
        usec last = play(s, node, time, stories[story].steps);
        if (!stories[story].fatal)
            continue;
        run_jobs(s, node, up, last, true);
        time = up = play(s, node, last + around(s, 2 * HOUR), boot);
        fprintf(s->events, "sim%03u|%s|%s|DOWN*|Not responding\n", node, time_text(last + 5 * MINUTE).text,
                time_text(up).text);
    }
    run_jobs(s, node, up, s->end - DAY / 2, false);
    for (usec time = s->start + 3 * DAY; time < s->end - DAY; time += 9 * DAY)
        play(s, node, time, storm);
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct entry *)a)->time, ((const struct entry *)b)->time);
}

static unsigned argument(int argc, char **argv, int place, unsigned fallback)
{
    return argc > place ? (unsigned)strtoul(argv[place], NULL, 10) : fallback;
}

int main(int argc, char **argv)
{
    if (argc < 2 || chdir(argv[1]) != 0) {
        fputs("usage: simulate DIRECTORY [NODES [DAYS [SEED]]]\n", stderr);
        return 2;
    }
    AUTO(file) FILE *messages = fopen("messages", "we"), *jobs = fopen("jobs", "we"), *events = fopen("events", "we");
    if (!messages || !jobs || !events || setenv("TZ", "UTC", 1) != 0) {
        perror(argv[1]);
        return 1;
    }
    usec end = (clock_now() / DAY - 4) * DAY;
    struct simulation s = {
        {argument(argc, argv, 4, 1)}, end - argument(argc, argv, 3, 60) * DAY, end, .jobs = jobs, .events = events};
    fputs("JobID|JobName|User|Partition|Submit|Start|End|Timelimit|NNodes|NodeList|State\n", jobs);
    fputs("NodeName|TimeStart|TimeEnd|State|Reason\n", events);
    for (unsigned node = 1; node <= argument(argc, argv, 2, 120); node++)
        live(&s, node);
    SORT(s.log, by_time);
    EACH (entry, s.log) {
        fputs(entry->text, messages);
        free(entry->text);
    }
    free(s.log.at);
    return 0;
}
