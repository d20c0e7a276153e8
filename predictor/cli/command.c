#include "cli/command_table.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>

enum { FIRST_OPTION = 256 }; /* getopt's value for an option is its letter, or this plus its id */

void complain(const char *text)
{
    AUTO(free) buffer line = {0};
    buffer_add_printable(&line, span_of(text));
    fflush(stdout);
    fprintf(stderr, "srisk: %s\n", line.at);
}

static void print_options(uint64_t which)
{
    for (enum option_id id = 0; id < OPTIONS; id++) {
        const struct option_spec *option = &option_specs[id];
        AUTO(free) char *usage = string_printf("--%s %s", option->name, option->value ? option->value : "");
        if (which & ONLY(id))
            printf("  %s%c%s %-19s %s\n", option->letter ? "-" : " ", option->letter ? option->letter : ' ',
                   option->letter ? "," : " ", usage, option->help);
    }
}

static void print_help(const struct command_spec *command)
{
    if (command) {
        printf("Usage: srisk %s [OPTION...] %s\n%s.\n\n", command->name, command->arguments, command->summary);
        print_options(command->options | GLOBAL_OPTIONS);
        printf("\nExample:\n  %s\n", command->example);
        return;
    }
    puts("Usage: srisk [--state DIR] [--config FILE] COMMAND\nPredict the failures of a Slurm cluster's nodes and "
         "jobs.\n");
    for (command = command_specs; command < command_specs + COMMANDS; command++)
        printf("  %-16s %s\n", command->name, command->summary);
    putchar('\n');
    print_options(GLOBAL_OPTIONS);
    puts("\nEach command has its own --help, with an example.");
}

static bool bad_option(const char *word, bool lacks_value, struct error *err)
{
    if (lacks_value)
        return FAIL(err, "%s needs a value", word);
    AUTO(free) char *name = span_copy((struct span){word, strcspn(word, "=")});
    struct suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (enum option_id id = 0; id < OPTIONS; id++)
        suggestion_offer(&suggestion, option_specs[id].name);
    if (optopt > 0 && optopt < FIRST_OPTION)
        return FAIL(err, "unknown option -%c; see --help", optopt);
    return FAIL(err, "unknown option %s%s", word, suggestion_text(&suggestion));
}

static bool parse_options(struct invocation *call, struct error *err)
{
    struct option longs[OPTIONS + 1] = {0};
    AUTO(free) buffer letters = {0};
    buffer_printf(&letters, "-:");
    for (int id = 0; id < OPTIONS; id++) {
        const struct option_spec *option = &option_specs[id];
        longs[id] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL, FIRST_OPTION + id};
        if (option->letter)
            buffer_printf(&letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    int argc = 0;
    while (call->argv[argc])
        argc++;
    for (int found; (found = getopt_long(argc, call->argv, letters.at, longs, NULL)) != -1;) {
        if (found == '?' || found == ':')
            return bad_option(call->argv[optind - 1], found == ':', err);
        if (found == 1)
            PUSH(call->arguments, optarg);
        for (int id = 0; id < OPTIONS; id++)
            if (found == FIRST_OPTION + id || found == option_specs[id].letter)
                PUSH(call->options[id], optarg ? optarg : "");
    }
    while (optind < argc)
        PUSH(call->arguments, call->argv[optind++]);
    call->json = option_text(call, OPT_JSON);
    return true;
}

static bool take_command(struct invocation *call, struct error *err)
{
    const char *names[COMMANDS + 1] = {0};
    for (size_t i = 0; i < COMMANDS; i++)
        names[i] = command_specs[i].name;
    unsigned choice;
    if (!word_choice(call, call->arguments.at[0], names, &choice, err))
        return false;
    call->command = choice;
    call->name = names[choice];
    memmove(call->arguments.at, call->arguments.at + 1, --call->arguments.len * sizeof *call->arguments.at);
    return true;
}

static bool check_usage(const struct invocation *call, struct error *err)
{
    const struct command_spec *command = &command_specs[call->command];
    for (enum option_id id = 0; id < OPTIONS; id++)
        if (call->options[id].len && !((command->options | GLOBAL_OPTIONS) & ONLY(id)))
            return FAIL(err, "%s takes no --%s; see srisk %s --help", command->name, option_specs[id].name,
                        command->name);
    return (call->arguments.len >= command->least && call->arguments.len <= command->most) ||
           FAIL(err, "usage: srisk %s [OPTION...] %s", command->name, command->arguments);
}

static bool run(struct invocation *call, command_function *const *functions, command_function *otherwise,
                struct error *err)
{
    call->status = STATUS_USAGE;
    if (!parse_options(call, err) || (call->arguments.len && !take_command(call, err)))
        return false;
    if (option_text(call, OPT_VERSION))
        return puts("srisk " PACKAGE_VERSION) >= 0;
    if (option_text(call, OPT_HELP)) {
        print_help(call->name ? &command_specs[call->command] : NULL);
        return true;
    }
    if (!call->name)
        return FAIL(err, "which command? See srisk --help");
    if (!check_usage(call, err))
        return false;
    call->status = STATUS_FAILED;
    call->config = config_load(option_text(call, OPT_CONFIG), option_text(call, OPT_STATE), err);
    return call->config && (functions[call->command] ? functions[call->command] : otherwise)(call, err);
}

int command_main(char **argv, command_function *const functions[COMMANDS], command_function *otherwise)
{
    struct invocation call = {.argv = argv};
    struct error err = {""};
    bool ok = run(&call, functions, otherwise, &err) &&
              ((fflush(stdout) == 0 && !ferror(stdout)) || FAIL(&err, "cannot write the output: %m"));
    if (!ok && err.text[0])
        complain(err.text);
    /* Our own trouble must not read as a verdict on a node, least of all to NHC, which would drain it. */
    if (!ok && err.text[0] && call.command == COMMAND_CHECK)
        call.status = option_text(&call, OPT_NHC) ? NAGIOS_OK : NAGIOS_UNKNOWN;
    for (enum option_id id = 0; id < OPTIONS; id++)
        free(call.options[id].at);
    free(call.arguments.at);
    auto_config(&call.config);
    return ok ? STATUS_OK : call.status;
}

const char *option_text(const struct invocation *call, enum option_id option)
{
    return call->options[option].len ? LAST(call->options[option]) : NULL;
}

bool option_number(struct invocation *call, enum option_id option, double least, double most, double *value,
                   struct error *err)
{
    const char *text = option_text(call, option);
    char *end;
    if (!text)
        return true;
    *value = strtod(text, &end);
    return (*text && !*end && *value >= least && *value <= most) ||
           MISUSE(call, err, "--%s %s is not a number from %.15g to %.15g", option_specs[option].name, text, least,
                  most);
}

bool option_count(struct invocation *call, enum option_id option, size_t least, size_t most, size_t *value,
                  struct error *err)
{
    double number = (double)*value;
    if (!option_number(call, option, (double)least, (double)most, &number, err))
        return false;
    *value = (size_t)number;
    return number == floor(number) ||
           MISUSE(call, err, "--%s %g is not a whole number", option_specs[option].name, number);
}

bool option_time(struct invocation *call, enum option_id option, usec *value, struct error *err)
{
    const char *text = option_text(call, option);
    return !text || time_parse(text, clock_now(), value, err) ||
           MISUSE(call, err, "--%s: %s", option_specs[option].name, err->text);
}

bool word_choice(struct invocation *call, const char *word, const char *const *choices, unsigned *choice,
                 struct error *err)
{
    struct suggestion suggestion = {.typed = word};
    AUTO(free) buffer known = {0};
    for (*choice = 0; choices[*choice]; ++*choice) {
        if (strcasecmp(word, choices[*choice]) == 0)
            return true;
        suggestion_offer(&suggestion, choices[*choice]);
        buffer_printf(&known, "%s%s", known.len ? ", " : "", choices[*choice]);
    }
    if (suggestion.best)
        return MISUSE(call, err, "unknown word '%s'%s", word, suggestion_text(&suggestion));
    return MISUSE(call, err, "'%s' is not one of %s", word, known.at);
}
