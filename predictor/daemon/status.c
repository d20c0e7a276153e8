/* What sriskd says about itself: its log, its troubles and `show status`. */
#include "daemon/daemon.h"

#include <unistd.h>

static const char *const trouble_names[TROUBLES] = {"configuration", "store",      "ledger",        "model",
                                                    "Slurm",         "accounting", "NotifyProgram", "retention",
                                                    "job model",     "comments",   "Metrics"};

void daemon_log(const char *format, ...)
{
    struct error message;
    AUTO(free) buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    buffer_add_printable(&line, span_of(message.text));
    fprintf(stderr, "sriskd: %s\n", line.at);
}

bool daemon_trouble(struct daemon *daemon, enum trouble trouble, bool ok, const struct error *err)
{
    struct error *known = &daemon->troubles[trouble];
    if (ok && known->text[0])
        daemon_log("%s: working again", trouble_names[trouble]);
    else if (!ok && strcmp(known->text, err->text) != 0)
        daemon_log("error: %s: %s", trouble_names[trouble], err->text);
    if (ok)
        known->text[0] = '\0';
    else
        *known = *err;
    return ok;
}

struct outlook daemon_outlook(struct daemon *daemon)
{
    return (struct outlook){clock_now(),     daemon->config,   daemon->store,     daemon->ledger,
                            &daemon->memory, daemon->pipeline, daemon->cluster,   intake_is_unknown,
                            daemon,          daemon->tracker,  daemon->forecaster};
}

static json_t *source_rows(const struct daemon *daemon, usec now)
{
    static const char *const trusts[] = {"no", "yes", "origin"};
    json_t *rows = json_array();
    for (size_t i = 0; i < daemon->intake.follows.len; i++) {
        const struct follow_status *status = follow_status(daemon->intake.follows.at[i]);
        const struct config_source *source = &daemon->config->sources.at[i];
        json_array_append_new(
            rows, json_pack("{s:o, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:I, s:o}", "source", json_words(status->name),
                            "state", intake_source_state(daemon, i, now), "trust", trusts[source_trust(source)],
                            "files", json_count(status->files), "lines", json_count(status->lines), "unreadable",
                            json_count(status->unreadable), "unproved", json_count(status->unproved), "received",
                            json_time(status->received), "bytes_behind", (json_int_t)status->behind, "problem",
                            json_words(status->problem.text[0] ? status->problem.text : NULL)));
    }
    return rows;
}

void status_add(const struct daemon *daemon, json_t *status, bool admin)
{
    static const char *const phases[] = {"stopped", "catching-up", "warming-up", "ready"};
    usec now = clock_now();
    json_t *errors = json_array();
    for (enum trouble trouble = 0; trouble < TROUBLES; trouble++)
        if (daemon->troubles[trouble].text[0])
            json_array_append_new(errors, json_pack("{s:s, s:o}", "part", trouble_names[trouble], "error",
                                                    json_words(admin ? daemon->troubles[trouble].text : NULL)));
    const struct pipeline *pipeline = daemon->pipeline;
    json_object_update_new(status,
                           json_pack("{s:s, s:o, s:s, s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "version", PACKAGE_VERSION,
                                     "uid", json_count(geteuid()), "state", phases[daemon->intake.phase], "started",
                                     json_time(daemon->started), "slurm", link_current(daemon, now) ? "ok" : "unknown",
                                     "slurm_read", json_time(daemon->cluster ? daemon->cluster->read_at : 0), "lines",
                                     json_count(pipeline ? pipeline->lines : 0), "scored",
                                     json_count(pipeline ? pipeline->scored : 0), "lag",
                                     json_rounded(in_units(daemon->intake.lag, SECOND)), "errors", errors));
    if (admin)
        json_object_set_new(status, "sources", source_rows(daemon, now));
}
