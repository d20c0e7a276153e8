/* The tables behind command.c. */
#pragma once

#include "cli/command.h"

#define ONLY(option) ((uint64_t)1 << (option))
#define GLOBAL_OPTIONS (ONLY(OPT_VERSION + 1) - 1)

struct option_spec {
    const char *name;
    const char *value; /* what to call it in help; NULL for a flag */
    const char *help;
    char letter;
};

struct command_spec {
    const char *name, *arguments;
    size_t least, most; /* arguments */
    uint64_t options;
    const char *summary, *example;
};

extern const struct option_spec option_specs[OPTIONS];
extern const struct command_spec command_specs[COMMANDS];
