/* The commands and options of srisk, each declared once; parsing, help and completion come from these tables.
 *
 * Two programs share them. `srisk` links little, so that it starts fast and suits every node, and hands the commands
 * that it cannot run to `srisk-offline`. */
#pragma once

#include "common/config.h"

enum option_id {
    OPT_STATE,
    OPT_CONFIG,
    OPT_JSON,
    OPT_HELP,
    OPT_VERSION,
    OPT_JOBS,
    OPT_EVENTS,
    OPT_FROM_SLURM,
    OPT_PATTERN,
    OPT_NODE,
    OPT_YEAR,
    OPT_SINCE,
    OPT_UNTIL,
    OPT_AT,
    OPT_PRESET,
    OPT_SEED,
    OPT_FORCE,
    OPT_PROTOCOL,
    OPT_TRIALS,
    OPT_HTML,
    OPT_COUNT,
    OPT_BEAMS,
    OPT_TEMPERATURE,
    OPT_TOP_K,
    OPT_TOP_P,
    OPT_PARTITION,
    OPT_USER,
    OPT_FORMAT,
    OPT_SORT,
    OPT_NOHEADER,
    OPT_PARSABLE,
    OPT_ITERATE,
    OPT_SUMMARIZE,
    OPT_NHC,
    OPTIONS
};

enum command_id {
    COMMAND_IMPORT,
    COMMAND_PARSE,
    COMMAND_TRAIN,
    COMMAND_ROLLBACK,
    COMMAND_EVALUATE,
    COMMAND_REPLAY,
    COMMAND_FORECAST,
    COMMAND_SHOW,
    COMMAND_UPDATE,
    COMMAND_PAUSE,
    COMMAND_RESUME,
    COMMAND_RELEASE,
    COMMAND_INJECT,
    COMMAND_REPORT,
    COMMAND_DOCTOR,
    COMMAND_CHECK,
    COMMAND_CHECKPOINT_DONE,
    COMMAND_BACKUP,
    COMMANDS
};

enum exit_status { STATUS_OK, STATUS_FAILED, STATUS_USAGE };
enum nagios_status { NAGIOS_OK, NAGIOS_WARNING, NAGIOS_CRITICAL, NAGIOS_UNKNOWN };

struct invocation {
    enum command_id command;
    const char *name;
    struct config *config;
    string_list options[OPTIONS]; /* each value given; "" for a flag */
    string_list arguments;
    char **argv;
    bool json;
    int status; /* to exit with if the command fails */
};

/* One that fails with no message has said all that there is to say. */
typedef bool command_function(struct invocation *call, struct error *err);

/* Parses the command line, runs the command, and returns the exit status. Commands with no function get `otherwise`. */
int command_main(char **argv, command_function *const functions[COMMANDS], command_function *otherwise);

/* The last value given, or NULL. */
const char *option_text(const struct invocation *call, enum option_id option);
/* These leave the value alone if the option was not given. */
bool option_number(struct invocation *call, enum option_id option, double least, double most, double *value,
                   struct error *err);
bool option_count(struct invocation *call, enum option_id option, size_t least, size_t most, size_t *value,
                  struct error *err);
bool option_time(struct invocation *call, enum option_id option, usec *value, struct error *err);

/* Finds a word, in any letter case, among choices that end with NULL. */
bool word_choice(struct invocation *call, const char *word, const char *const *choices, unsigned *choice,
                 struct error *err);

/* `return MISUSE(call, err, ...)`: a failure that is the command line's. */
#define MISUSE(call, ...) ((call)->status = STATUS_USAGE, FAIL(__VA_ARGS__))

/* Writes "srisk: " and a line to standard error, with control characters made harmless. */
void complain(const char *text);
