/* srisk-offline: the commands that need the store, the models or libslurm. */
#include "cli/offline.h"

int main(int argc, char **argv)
{
    static command_function *const functions[COMMANDS] = {
        [COMMAND_IMPORT] = command_import,     [COMMAND_PARSE] = command_parse,
        [COMMAND_TRAIN] = command_train,       [COMMAND_ROLLBACK] = command_rollback,
        [COMMAND_REPLAY] = command_replay,     [COMMAND_EVALUATE] = command_evaluate,
        [COMMAND_FORECAST] = command_forecast, [COMMAND_SHOW] = command_show_stored,
        [COMMAND_BACKUP] = command_backup,     [COMMAND_REPORT] = command_report,
    };
    return command_main(argv, functions, needs_client);
}
