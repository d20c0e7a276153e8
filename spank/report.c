/* What every context sends, and how. */
#include "spank/plugin.h"

#include "common/file.h"

#include <sys/utsname.h>

json_t *report_new(const char *event, const char *node)
{
    AUTO(free) buffer boot_id = {0};
    struct utsname system = {0};
    file_read("/proc/sys/kernel/random/boot_id", 64, &boot_id, &(struct error){0});
    uname(&system);
    return json_pack("{s:s, s:s, s:o, s:o, s:o}", "command", "report", "event", event, "node",
                     json_words(node ? node : system.nodename), "boot_id", json_text(span_trim(buffer_span(&boot_id))),
                     "kernel", json_words(system.release));
}

void report_add_job(spank_t spank, json_t *report, uint32_t restarts)
{
    uint32_t job = 0;
    uid_t uid = 0;
    spank_get_item(spank, S_JOB_ID, &job);
    spank_get_item(spank, S_JOB_UID, &uid);
    json_object_update_new(report, json_pack("{s:I, s:I, s:I}", "job", (json_int_t)job, "uid", (json_int_t)uid,
                                             "restarts", (json_int_t)restarts));
    options_add(spank, report);
}

const char *report_config_path(struct arguments arguments)
{
    for (int i = 0; i < arguments.count; i++)
        if (strncmp(arguments.words[i], "config=", 7) == 0)
            return arguments.words[i] + 7;
    return NULL;
}

json_t *report_send(json_t *report, struct arguments arguments, bool wants_reply)
{
    struct error err = {""};
    AUTO(config) struct config *config = config_load(report_config_path(arguments), NULL, &err);
    json_t *reply = NULL;
    if (!config)
        json_decref(report);
    else if (wants_reply)
        reply = client_ask(config, report, PATIENCE, NULL, &err);
    else
        client_tell(config, report, PATIENCE, &err);
    if (err.text[0])
        slurm_verbose("srisk: %s", err.text);
    return reply;
}
