/* srisk: the commands that go to sriskd. Every other is handed to srisk-offline. */
#include "cli/check.h"
#include "cli/show.h"

#include "common/client.h"

#include <libgen.h>
#include <unistd.h>

#define PATIENCE (30 * SECOND)

static bool run_offline(struct invocation *call, struct error *err)
{
    AUTO(free) char *self = realpath("/proc/self/exe", NULL);
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    bool together = call->command == COMMAND_TRAIN && tasks && strtol(tasks, NULL, 10) > 1;
    AUTO(free) char *path =
        string_printf("%s/%s/srisk-%s", self ? dirname(self) : ".", BIN_TO_LIBEXEC, together ? "mpi" : "offline");
    /* OpenBLAS would start a thread for each CPU as it loads, and each would spin for a while. */
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    execv(path, call->argv);
    if (together)
        return FAIL(err, "training as several tasks needs srisk built with MPI: cannot run %s: %m", path);
    return FAIL(err, "`srisk %s` needs the predictor, on the host that has the store: cannot run %s: %m", call->name,
                path);
}

/* With no daemon, a store that was named can still be looked at, and the configuration is at hand. */
static json_t *ask_to_show(struct invocation *call, json_t *request, struct error *err)
{
    bool away;
    json_t *reply = client_ask(call->config, json_copy(request), PATIENCE, &away, err);
    if (away && strcmp(json_get_text(request, "what"), "config") == 0)
        return json_pack("{s:[o]}", "rows", config_json(call->config));
    if (away && option_text(call, OPT_STATE) && !option_text(call, OPT_ITERATE))
        run_offline(call, err);
    return reply;
}

static bool command_show(struct invocation *call, struct error *err)
{
    return show_from(call, ask_to_show, err);
}

/* Takes ownership of the request. The answer is what went into the audit trail. */
static bool override(struct invocation *call, json_t *request, struct error *err)
{
    json_object_set_new(request, "command", json_string(call->name));
    AUTO(json) json_t *reply = client_ask(call->config, request, PATIENCE, NULL, err);
    return reply && sheet_print(call, action_columns, json_object_get(reply, "rows"), err);
}

static bool command_update(struct invocation *call, struct error *err)
{
    static const char *const states[] = {"ignore", "watch", "repaired", NULL};
    const char *nodes = NULL, *state = NULL;
    EACH (argument, call->arguments) {
        struct span value = span_of(*argument), key = span_cut(&value, '=');
        nodes = span_is(key, "NodeName") ? value.at : nodes;
        state = span_is(key, "State") ? value.at : state;
    }
    unsigned choice;
    if (!nodes || !state)
        return MISUSE(call, err, "write it as: srisk update NodeName=LIST State=ignore|watch|repaired");
    return word_choice(call, state, states, &choice, err) &&
           override(call, json_pack("{s:o, s:s}", "nodes", json_words(nodes), "state", states[choice]), err);
}

static bool command_pause_or_resume(struct invocation *call, struct error *err)
{
    usec until = 0;
    if (!option_time(call, OPT_UNTIL, &until, err))
        return false;
    if (until && until <= clock_now())
        return MISUSE(call, err, "--until %s has passed", time_text(until).text);
    return override(call, json_pack("{s:o}", "until", json_time(until)), err);
}

static bool command_for_nodes(struct invocation *call, struct error *err)
{
    return override(call, json_pack("{s:o}", "nodes", json_words(call->arguments.at[0])), err);
}

static bool command_checkpoint_done(struct invocation *call, struct error *err)
{
    const char *id = call->arguments.len ? call->arguments.at[0] : getenv("SLURM_JOB_ID");
    struct span digits = span_of(id ? id : "");
    int64_t job;
    if (!span_number(&digits, 1, 10, &job) || digits.len)
        return MISUSE(call, err, "run this inside a job, or give the number that SLURM_JOB_ID has there");
    AUTO(json) json_t *reply = client_ask(
        call->config, json_pack("{s:s, s:I}", "command", call->name, "job", (json_int_t)job), PATIENCE, NULL, err);
    if (reply && call->json)
        json_print(reply);
    return reply;
}

int main(int argc, char **argv)
{
    static command_function *const functions[COMMANDS] = {
        [COMMAND_SHOW] = command_show,
        [COMMAND_UPDATE] = command_update,
        [COMMAND_PAUSE] = command_pause_or_resume,
        [COMMAND_RESUME] = command_pause_or_resume,
        [COMMAND_RELEASE] = command_for_nodes,
        [COMMAND_INJECT] = command_for_nodes,
        [COMMAND_DOCTOR] = command_doctor,
        [COMMAND_CHECK] = command_check,
        [COMMAND_CHECKPOINT_DONE] = command_checkpoint_done,
    };
    return command_main(argv, functions, run_offline);
}
