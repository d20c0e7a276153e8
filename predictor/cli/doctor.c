/* srisk doctor: looks at a site from this host, and says how to mend what is wrong. It asks Slurm through Slurm's own
 * commands, so that it works on a host that has only the client. */
#include "cli/check.h"

#include "common/client.h"
#include "common/file.h"
#include "common/wire.h"

#include <glob.h>
#include <libgen.h>
#include <stdarg.h>

#define PATIENCE (10 * SECOND)
#define OLD_MODEL (90 * DAY)
#define UNREADABLE_SHARE 0.05
enum { MAX_PLUGSTACK_BYTES = 1 << 20, MAX_PLUGSTACK_FILES = 100 };

enum health { FINE, WARNING, PROBLEM };

struct doctor {
    const struct config *config;
    json_t *settings; /* Slurm's; empty if it did not answer */
    json_t *status;   /* sriskd's, or NULL */
    json_t *findings;
    const char *part; /* being checked */
    enum health worst;
};

/* `remedy` is NULL if all is fine. */
__attribute__((format(printf, 4, 5))) static void find(struct doctor *doctor, enum health health, const char *remedy,
                                                       const char *format, ...)
{
    static const char *const names[] = {"ok", "warning", "problem"};
    AUTO(free) buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    json_array_append_new(doctor->findings,
                          json_pack("{s:s, s:s, s:o, s:o}", "check", doctor->part, "state", names[health], "finding",
                                    json_words(text.at), "remedy", json_words(remedy)));
    doctor->worst = MAX(doctor->worst, health);
}

/* `command` is a constant. */
static void read_output(const char *command, buffer *output)
{
    FILE *pipe = popen(command, "re"); /* NOLINT(cert-env33-c) */
    char chunk[4096];
    for (size_t got; pipe && (got = fread(chunk, 1, sizeof chunk, pipe));)
        buffer_add(output, chunk, got);
    if (pipe)
        pclose(pipe);
}

static const char *setting(const struct doctor *doctor, const char *key)
{
    const char *value = json_get_text(doctor->settings, key);
    return strcmp(value, "(null)") == 0 ? "" : value;
}

static void check_slurm(struct doctor *doctor)
{
    AUTO(free) buffer output = {0};
    read_output("timeout 20 scontrol show config 2>&1", &output);
    for (struct span rest = buffer_span(&output); rest.len;) {
        struct span value = span_cut(&rest, '\n');
        AUTO(free) char *key = span_copy(span_trim(span_cut(&value, '=')));
        json_object_set_new(doctor->settings, key, json_text(span_trim(value)));
    }
    struct span rest = buffer_span(&output), first = span_cut(&rest, '\n');
    if (!*setting(doctor, "SLURM_VERSION"))
        find(doctor, PROBLEM, "make `scontrol show config` work on this host", "Slurm does not answer: %.*s",
             SHOWN(first));
    else if (!strstr(setting(doctor, "AccountingStorageType"), "slurmdbd"))
        find(doctor, WARNING, "set up slurmdbd, or import jobcomp files",
             "without slurmdbd there is no history to fetch, and finished jobs get no notes");
    else
        find(doctor, FINE, NULL, "Slurm %s answers", setting(doctor, "SLURM_VERSION"));
}

static void check_munge(struct doctor *doctor)
{
    AUTO(free) buffer credential = {0};
    struct error err;
    if (wire_seal_request(doctor->config->munge_socket, json_null(), &credential, &err))
        find(doctor, FINE, NULL, "munged answers");
    else if (strstr(setting(doctor, "AuthType"), "auth/slurm"))
        find(doctor, PROBLEM,
             "Slurm's auth/slurm needs no MUNGE, but srisk does: run munged, with one key, on every host", "%s",
             err.text);
    else
        find(doctor, PROBLEM, "start munged, or set MungeSocket to the socket in Slurm's AuthInfo", "%s", err.text);
}

static void check_daemon(struct doctor *doctor)
{
    struct error err;
    AUTO(json) json_t *reply =
        client_ask(doctor->config, json_pack("{s:s, s:s}", "command", "show", "what", "status"), PATIENCE, NULL, &err);
    const json_t *trouble;
    size_t i;
    doctor->status = json_incref(json_array_get(json_object_get(reply, "rows"), 0));
    if (!doctor->status)
        find(doctor, PROBLEM, "run `systemctl enable --now sriskd` on its host; on any other, set Server in srisk.conf",
             "%s", err.text);
    else if (!json_object_get(doctor->status, "sources"))
        find(doctor, WARNING, "run this as root", "sriskd shows its logs only to an admin, so they are not checked");
    else if (!json_array_size(json_object_get(doctor->status, "errors")))
        find(doctor, FINE, NULL, "sriskd is %s, with Mode=%s", json_get_text(doctor->status, "state"),
             json_get_text(doctor->status, "mode"));
    json_array_foreach (json_object_get(doctor->status, "errors"), i, trouble)
        find(doctor, PROBLEM, "mend that, and sriskd will recover by itself", "%s: %s", json_get_text(trouble, "part"),
             json_get_text(trouble, "error"));
}

static void check_rights(struct doctor *doctor)
{
    /* Such as slurm(64030). */
    const char *user = setting(doctor, "SlurmUser"), *number = strchr(user, '(');
    if (!number || !doctor->status)
        return;
    int64_t uid = json_get_integer(doctor->status, "uid");
    if (uid == 0 || uid == strtoll(number + 1, NULL, 10))
        find(doctor, FINE, NULL, "sriskd may drain nodes and signal jobs");
    else
        find(doctor, PROBLEM, "run sriskd as that user, and set SlurmUser in srisk.conf to match",
             "sriskd runs as uid %lld, but Slurm gives full rights only to root and %s", (long long)uid, user);
}

/* The first word of srisk's line, in a file or those that it includes, for the caller to free; or NULL. */
static char *plugin_keyword(const char *path)
{
    glob_t files = {0};
    char *keyword = NULL;
    glob(path, 0, NULL, &files);
    for (size_t i = 0; !keyword && i < MIN(files.gl_pathc, MAX_PLUGSTACK_FILES); i++) {
        AUTO(free) buffer text = {0};
        file_read(files.gl_pathv[i], MAX_PLUGSTACK_BYTES, &text, &(struct error){0});
        for (struct span rest = buffer_span(&text); !keyword && rest.len;) {
            struct span commented = span_cut(&rest, '\n'), line = span_trim(span_cut(&commented, '#'));
            if (span_eat(&line, SPAN("include"))) {
                AUTO(free) char *name = span_copy(span_trim(line)), *parent = copy_string(files.gl_pathv[i]);
                AUTO(free) char *pattern = string_printf("%s/%s", *name == '/' ? "" : dirname(parent), name);
                glob(pattern, GLOB_APPEND, NULL, &files);
            } else if (span_contains(line, SPAN("spank_srisk.so"))) {
                keyword = span_copy(span_word(&line));
            }
        }
    }
    globfree(&files);
    return keyword;
}

static void check_plugin(struct doctor *doctor)
{
    if (!*setting(doctor, "SLURM_VERSION"))
        return;
    AUTO(free) char *beside = copy_string(setting(doctor, "SLURM_CONF"));
    const char *name = *setting(doctor, "PlugStackConfig") ? setting(doctor, "PlugStackConfig") : "plugstack.conf";
    AUTO(free) char *path = *name == '/' ? copy_string(name) : string_printf("%s/%s", dirname(beside), name);
    AUTO(free) char *keyword = plugin_keyword(path);
    AUTO(free) buffer help = {0};
    /* Slurm's own loader is the judge of the plugin's version. */
    read_output("timeout 20 sbatch --help 2>&1", &help);
    struct span rest = buffer_span(&help), complaint = span_cut(&rest, '\n');
    bool loads = strstr(buffer_text(&help), "--srisk-checkpoint");
    if (!loads && !keyword)
        find(doctor, WARNING, "add the line in " PKGDATADIR "/plugstack.conf; draining works without it",
             "%s has no line for spank_srisk.so, so jobs cannot use its options", path);
    else if (!loads)
        find(doctor, PROBLEM, "check its path, and install the plugin that was built for this release of Slurm",
             "Slurm %s does not load the plugin: %.*s", setting(doctor, "SLURM_VERSION"), SHOWN(complaint));
    else if (keyword && strcmp(keyword, "optional") != 0)
        find(doctor, PROBLEM, "change that word to optional",
             "the plugin is %s, so no job will start once Slurm is upgraded without it", keyword);
    else if (!doctor->config->server)
        find(doctor, WARNING, "set Server in srisk.conf, on every host",
             "the plugin reaches sriskd only on its own host");
    else
        find(doctor, FINE, NULL, "Slurm loads the plugin");
    doctor->part = "prolog";
    if (loads && !strcasestr(setting(doctor, "PrologFlags"), "Alloc"))
        find(doctor, WARNING, "add PrologFlags=Alloc to slurm.conf",
             "a job's nodes report it only at their first step, and those of salloc may never do so");
    else if (loads)
        find(doctor, FINE, NULL, "PrologFlags has Alloc");
}

static void check_logs(struct doctor *doctor)
{
    const json_t *sources = json_object_get(doctor->status, "sources"), *source;
    size_t i;
    if (sources && !json_array_size(sources))
        find(doctor, PROBLEM, "add a Log= or Journal= line to srisk.conf, and reload sriskd", "sriskd follows no log");
    json_array_foreach (sources, i, source) {
        const char *name = json_get_text(source, "source"), *state = json_get_text(source, "state");
        double lines = json_get_number(source, "lines"), unreadable = json_get_number(source, "unreadable");
        if (strcmp(state, "unreadable") == 0)
            find(doctor, PROBLEM, "check the path, and that sriskd's user may read it", "%s: %s", name,
                 json_get_text(source, "problem"));
        else if (strcmp(state, "not-parsing") == 0 || unreadable > UNREADABLE_SHARE * lines)
            find(doctor, PROBLEM, "see why with `srisk parse FILE`; Pattern= reads any other format",
                 "%s: %.0f of %.0f lines were unreadable", name, unreadable, lines + unreadable);
        else if (strcmp(state, "stalled") == 0)
            find(doctor, PROBLEM, "check that the nodes forward their logs, with the heartbeat",
                 "%s: no line has come within StaleAfter", name);
        else if (!lines)
            find(doctor, WARNING, "run `logger hello` on a node, and try again", "%s: no line has come yet", name);
        else
            find(doctor, FINE, NULL, "%s: %.0f lines have come and parsed", name, lines);
    }
}

static void check_hosts(struct doctor *doctor)
{
    const char *others = json_get_text(doctor->status, "other_hosts");
    double unknown = json_get_number(doctor->status, "unknown");
    if (strcmp(json_get_text(doctor->status, "slurm"), "ok") != 0)
        return;
    if (unknown && *others)
        find(doctor, WARNING, "if those are nodes, make them log under their NodeName or NodeHostname",
             "%.0f of Slurm's nodes have no recent lines, while these hosts are not Slurm's: %s", unknown, others);
    else if (unknown)
        find(doctor, WARNING, "see which with `srisk show nodes -s`, and check that they forward their logs",
             "%.0f of Slurm's nodes have no recent lines", unknown);
    else
        find(doctor, FINE, NULL, "each of Slurm's nodes has recent lines");
}

static void check_origin(struct doctor *doctor)
{
    static const char remedy[] = "use the files in " PKGDATADIR "/rsyslog with Trust=origin, and one key on every host";
    bool enforcing = strcmp(json_get_text(doctor->status, "mode"), mode_names[MODE_ENFORCE]) == 0;
    const json_t *source;
    size_t i;
    json_array_foreach (json_object_get(doctor->status, "sources"), i, source) {
        const char *name = json_get_text(source, "source"), *trust = json_get_text(source, "trust");
        double unproved = json_get_number(source, "unproved");
        if (strcmp(trust, "yes") == 0)
            find(doctor, WARNING, remedy, "%s has Trust=yes, so whoever can write to it can drain a node", name);
        else if (strcmp(trust, "no") == 0)
            find(doctor, enforcing ? PROBLEM : WARNING, remedy, "%s proves no origin, so its alarms will never act",
                 name);
        else if (unproved)
            find(doctor, unproved < json_get_number(source, "lines") ? WARNING : PROBLEM, remedy,
                 "%s: %.0f lines came with no proof of origin, and cannot act", name, unproved);
        else
            find(doctor, FINE, NULL, "%s says who wrote each line", name);
    }
}

static void check_model(struct doctor *doctor)
{
    usec until = json_get_time(doctor->status, "model_until"), age = clock_now() - until;
    if (!doctor->status)
        return;
    if (!until) {
        find(doctor, WARNING, "import some months of history, and run `srisk train`",
             "there is no model, so only the rules act");
        return;
    }
    if (age > OLD_MODEL)
        find(doctor, WARNING, "run `srisk train`, and `systemctl enable --now srisk-train.timer`",
             "the model's history ended %s ago", duration_text(age).text);
    if (strcmp(json_get_text(doctor->status, "gate"), "open") != 0)
        find(doctor, WARNING, "do as that says; the rules act meanwhile", "the gate is shut: %s",
             json_get_text(doctor->status, "gate_reason"));
    else
        find(doctor, FINE, NULL, "the gate is open");
}

static void print_finding(const json_t *finding)
{
    printf("%-8s %-7s %s\n", json_get_text(finding, "state"), json_get_text(finding, "check"),
           json_get_text(finding, "finding"));
    if (*json_get_text(finding, "remedy"))
        printf("%17sTo mend: %s\n", "", json_get_text(finding, "remedy"));
}

bool command_doctor(struct invocation *call, struct error *err)
{
    static const struct {
        const char *part;
        void (*check)(struct doctor *doctor);
    } checks[] = {{"slurm", check_slurm},   {"munge", check_munge},   {"sriskd", check_daemon},
                  {"rights", check_rights}, {"plugin", check_plugin}, {"logs", check_logs},
                  {"hosts", check_hosts},   {"origin", check_origin}, {"model", check_model}};
    AUTO(json) json_t *settings = json_object(), *findings = json_array();
    struct doctor doctor = {call->config, settings, .findings = findings};
    for (size_t i = 0; i < COUNT(checks); i++) {
        doctor.part = checks[i].part;
        checks[i].check(&doctor);
    }
    for (size_t i = 0; i < json_array_size(findings); i++)
        (call->json ? json_print : print_finding)(json_array_get(findings, i));
    json_decref(doctor.status);
    return doctor.worst < PROBLEM;
}
