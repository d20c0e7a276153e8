/* srisk show, when there is no daemon: the state as it stood at the end of the stored logs. */
#include "cli/show.h"
#include "cli/survey.h"

static json_t *answer_from_store(struct invocation *call, json_t *request, struct error *err)
{
    AUTO(survey) struct survey survey = {0};
    const struct outlook *outlook = &survey.outlook;
    bool of_jobs = strncmp(json_get_text(request, "what"), "job", 3) == 0;
    if (!survey_open(&survey, call->config, err) ||
        !(of_jobs ? tracker_replay : tracker_run)(outlook->tracker, outlook->store,
                                                  outlook->now - ALARM_STANDS - WARM_UP, outlook->now + 1, err))
        return NULL;
    json_t *reply = query_answer(outlook, request, (struct asker){.admin = true}, err);
    if (reply && strcmp(json_get_text(request, "what"), "status") == 0)
        json_object_set_new(json_array_get(json_object_get(reply, "rows"), 0), "state", json_string("not-running"));
    if (reply && !call->json) {
        AUTO(free) char *note =
            string_printf("sriskd is not running; this is the store as of %s", time_text(outlook->now).text);
        complain(note);
    }
    return reply;
}

bool command_show_stored(struct invocation *call, struct error *err)
{
    return show_from(call, answer_from_store, err);
}
