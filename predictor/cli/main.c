/* srisk: talks to sriskd, and hands every other command to srisk-offline. */
#include "cli/command.h"
#include <unistd.h>
#include <libgen.h>
static bool run_offline(struct invocation *call, struct error *err)
{
    AUTO(free) char *self = realpath("/proc/self/exe", NULL);
    AUTO(free) char *path = string_printf("%s/%s/srisk-offline", self ? dirname(self) : ".", BIN_TO_LIBEXEC);
    execv(path, call->argv);
    return FAIL(err, "cannot run %s: %m", path);
}
int main(int argc, char **argv)
{
    static command_function *const functions[COMMANDS] = {0};
    return command_main(argv, functions, run_offline);
}
