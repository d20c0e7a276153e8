#include "base/action.h"

const char *const action_kind_names[ACTION_KINDS] = {"alarm",      "alert",   "override", "dismiss",
                                                     "drain",      "release", "reboot",   "health-check",
                                                     "checkpoint", "requeue", "restart",  "tell"};
const char *const action_status_names[ACTION_STATUSES] = {"noted", "held", "observed", "intended",
                                                          "done",  "moot", "failed",   "uncertain"};

static json_t *unless_empty(const char *text)
{
    return json_words(*text ? text : NULL);
}

json_t *action_json(const struct action *action)
{
    return json_pack("{s:o, s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "time", json_time(action->time), "action",
                     action_kind_names[action->kind], "status", action_status_names[action->status], "node",
                     unless_empty(action->node), "job", unless_empty(action->job.text), "source",
                     unless_empty(action->source), "risk", action->risk > 0 ? json_rounded(action->risk) : json_null(),
                     "reason", json_words(action->text));
}
