/* --srisk-checkpoint and --srisk-requeue. */
#include "spank/plugin.h"

#include "common/optin.h"

enum { CHECKPOINT, REQUEUE, OPTION_COUNT };
static const char *const keys[OPTION_COUNT] = {"checkpoint", "requeue"};

/* SPANK's callbacks take no context, so what they learn has to live here. */
static char given[OPTION_COUNT][32];
static bool was_given[OPTION_COUNT];

/* A bad value fails the submission. Nothing fails on a node, where the value has been checked already. */
static int take_option(int option, const char *value, int remote)
{
    struct error err;
    value = value && strcmp(value, "(null)") != 0 ? value : "";
    if (!(option == CHECKPOINT ? optin_checkpoint : optin_requeue)(&(struct optin){0}, span_of(value), &err)) {
        slurm_error("--srisk-%s: %s", keys[option], err.text);
        return remote ? ESPANK_SUCCESS : -1;
    }
    snprintf(given[option], sizeof given[option], "%s", value);
    was_given[option] = true;
    return ESPANK_SUCCESS;
}

static const struct spank_option options[OPTION_COUNT] = {
    {"srisk-checkpoint", "[B:]SIGNAL", "Send this signal, once, when one of the job's nodes is about to fail.", 1,
     CHECKPOINT, take_option},
    {"srisk-requeue", "GRACE",
     "Then requeue the job, when it runs `srisk checkpoint-done` or after GRACE seconds (300).", 2, REQUEUE,
     take_option},
};

void options_register(spank_t spank)
{
    for (int i = 0; i < OPTION_COUNT; i++)
        spank_option_register(spank, (struct spank_option *)&options[i]);
}

void options_add(spank_t spank, json_t *report)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        char *value = NULL;
        /* A prolog is a new process, in which no callback has run. */
        if (spank_context() == S_CTX_JOB_SCRIPT &&
            spank_option_getopt(spank, (struct spank_option *)&options[i], &value) == ESPANK_SUCCESS)
            take_option(i, value, true);
        if (was_given[i])
            json_object_set_new(report, keys[i], json_words(given[i]));
    }
}
