/* sriskd: starting, reloading, stopping, and the tick that drives the rest. */
#include "daemon/daemon.h"

#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#define TICK (50 * MILLISECOND)

static const char usage[] =
    "Usage: sriskd [--config FILE] [--state DIR]\n"
    "Follow a Slurm cluster's logs, predict its failures, and act on them.\n\n"
    "  --config FILE  read this file, not $SRISK_CONF or the installed srisk.conf\n"
    "  --state DIR    keep the store and models here, not in StateDir\n"
    "  --check        check the configuration and the rules, and exit\n"
    "  --help         show this help\n"
    "  --version      show the version\n\n"
    "It stays in the foreground and logs to standard error. SIGHUP reloads the configuration.\n";

struct process {
    struct daemon daemon;
    const char *config_path, *state_dir;
    struct server *server;
    struct event *tick;
    usec watchdog_fed;
};

static void on_tick(evutil_socket_t fd, short what, void *argument)
{
    struct process *process = argument;
    struct daemon *daemon = &process->daemon;
    bool more = intake_tick(daemon, clock_now());
    usec now = clock_now();
    link_tick(daemon, now);
    actor_tick(daemon, now);
    jobs_tick(daemon, now);
    notes_tick(daemon, now);
    retention_tick(daemon, now);
    if (llabs(now - process->watchdog_fed) > SECOND) {
        sd_notify(0, "WATCHDOG=1");
        process->watchdog_fed = now;
    }
    event_add(process->tick, &(struct timeval){0, more ? 0 : TICK});
}

static bool load_settings(const struct process *process, struct config **config, struct rules **rules,
                          struct error *err)
{
    AUTO(config) struct config *loaded = config_load(process->config_path, process->state_dir, err);
    if (!loaded || !(*rules = rules_load(loaded->rule_file, err)))
        return false;
    EACH (source, loaded->sources) {
        AUTO(follow) struct follow *follow = follow_new(source, NULL, 0, (struct follow_hooks){0}, err);
        if (!follow)
            return false;
    }
    *config = TAKE(loaded);
    return true;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool reload(struct process *process, struct error *err)
{
    struct daemon *daemon = &process->daemon;
    const struct config *old = daemon->config;
    AUTO(config) struct config *config = NULL;
    AUTO(rules) struct rules *rules = NULL;
    if (!load_settings(process, &config, &rules, err))
        return false;
    if (!same_text(config->state_dir, old->state_dir) || !same_text(config->server, old->server) ||
        !same_text(config->metrics, old->metrics) || !same_text(config->munge_socket, old->munge_socket))
        return FAIL(err, "StateDir, Server, Metrics and MungeSocket change only with a restart");
    intake_stop(daemon);
    config_free(daemon->config);
    rules_free(daemon->rules);
    daemon->config = TAKE(config);
    daemon->rules = TAKE(rules);
    intake_tick(daemon, clock_now());
    daemon_log("reloaded the configuration; Mode=%s", mode_names[daemon->config->mode[ACTOR_ANY]]);
    return true;
}

static void on_signal(evutil_socket_t number, short what, void *argument)
{
    struct process *process = argument;
    struct error err;
    if (number != SIGHUP)
        event_base_loopbreak(process->daemon.loop);
    else
        daemon_trouble(&process->daemon, TROUBLE_CONFIG,
                       reload(process, &err) || FAIL(&err, "%s; the old settings stay in force", err.text), &err);
}

/* The lock lasts as long as the process, however that ends. */
static bool lock_state(const char *directory, struct error *err)
{
    AUTO(free) char *path = string_printf("%s/sriskd.lock", directory);
    if (mkdir(directory, 0711) != 0 && errno != EEXIST)
        return FAIL(err, "cannot create the directory %s: %m", directory);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return FAIL(err, "cannot open %s: %m", path);
    file_adopt(fd, path);
    return lockf(fd, F_TLOCK, 0) == 0 || FAIL(err, "another sriskd is already running on %s", directory);
}

static bool start(struct process *process, struct error *err)
{
    struct daemon *daemon = &process->daemon;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    daemon->started = clock_now();
    daemon->loop = event_base_new();
    process->tick = evtimer_new(daemon->loop, on_tick, process);
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT(signals); i++)
        evsignal_add(evsignal_new(daemon->loop, signals[i], on_signal, process), NULL);
    if (!lock_state(daemon->config->state_dir, err) || !actor_start(daemon, err) || !intake_start(daemon, err) ||
        !link_start(daemon, err))
        return false;
    daemon_trouble(daemon, TROUBLE_METRICS, metrics_start(daemon, err), err);
    on_tick(-1, 0, process);
    return (process->server = server_start(daemon->loop, daemon->config, requests_handle, daemon, err));
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"state", required_argument, NULL, 's'},
        {"check", no_argument, NULL, 'k'},        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0}};
    /* Static, since workers may still be using it when main returns. */
    static struct process process;
    bool check = false;
    for (int option; (option = getopt_long(argc, argv, "hV", options, NULL)) != -1 || optind < argc;) {
        if (option == 'c' || option == 's')
            *(option == 'c' ? &process.config_path : &process.state_dir) = optarg;
        else if (option == 'k')
            check = true;
        else if (option == 'h' || option == 'V')
            return fputs(option == 'h' ? usage : "sriskd " PACKAGE_VERSION "\n", stdout) < 0;
        else
            return fputs(usage, stderr), 2;
    }
    struct daemon *daemon = &process.daemon;
    struct error err;
    bool ok = load_settings(&process, &daemon->config, &daemon->rules, &err) && (check || start(&process, &err));
    if (!ok) {
        daemon_log("%s", err.text);
    } else if (!check) {
        daemon_log("started; Mode=%s", mode_names[daemon->config->mode[ACTOR_ANY]]);
        sd_notify(0, "READY=1");
        event_base_dispatch(daemon->loop);
        server_stop(process.server);
        intake_stop(daemon);
        daemon_log("stopped");
    }
    /* Not exit: a worker may be inside libslurm, whose exit handlers would pull it apart. All that matters is stored.
     */
    _exit(!ok);
}
