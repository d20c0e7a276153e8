#include "common/optin.h"

#include <signal.h>

#define DEFAULT_GRACE (5 * MINUTE)

bool optin_checkpoint(struct optin *optin, struct span value, struct error *err)
{
    /* Only signals that a job can catch, and that Slurm passes on as they are. */
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"HUP", SIGHUP},   {"INT", SIGINT}, {"QUIT", SIGQUIT},
                   {"ALRM", SIGALRM}, {"TERM", SIGTERM}, {"XCPU", SIGXCPU}, {"URG", SIGURG}};
    struct span name = value;
    bool batch_only = span_eat(&name, SPAN("B:")) || span_eat(&name, SPAN("b:"));
    (void)(span_eat(&name, SPAN("SIG")) || span_eat(&name, SPAN("sig")));
    struct span digits = name;
    int64_t number;
    if (!span_number(&digits, 1, 2, &number) || digits.len)
        number = 0;
    for (size_t i = 0; i < COUNT(signals); i++)
        if (number == signals[i].number || span_is(name, signals[i].name)) {
            optin->signal = signals[i].number;
            optin->batch_only = batch_only;
            return true;
        }
    return FAIL(err,
                "'%.*s' is not [B:]SIGNAL; write it as B:USR1 for the batch script or USR1 for the steps, with one of "
                "USR1, USR2, HUP, INT, QUIT, ALRM, TERM, XCPU or URG",
                SHOWN(value));
}

bool optin_requeue(struct optin *optin, struct span value, struct error *err)
{
    struct span unit = value;
    int64_t number;
    usec grace = value.len ? 0 : DEFAULT_GRACE;
    if (span_contains(value, SPAN(":")))
        grace = duration_parse(value, &grace) ? grace : 0;
    else if (span_number(&unit, 1, 6, &number))
        grace = number * (!unit.len || span_is(unit, "s") ? SECOND
                          : span_is(unit, "m")            ? MINUTE
                          : span_is(unit, "h")            ? HOUR
                                                          : 0);
    if (grace < SECOND || grace > DAY)
        return FAIL(
            err, "'%.*s' is not a grace time from a second to a day; write it in seconds as 90, or as 5m or 01:30:00",
            SHOWN(value));
    optin->grace = grace;
    return true;
}

bool optin_comment(struct optin *optin, const char *comment, struct error *err)
{
    const char *start = strstr(comment, "srisk:");
    struct optin asked = *optin;
    for (struct span rest = start ? (struct span){start + 6, strcspn(start + 6, " \t\n;\"'")} : SPAN(""); rest.len;) {
        struct span value = span_cut(&rest, ','), name = span_cut(&value, '=');
        if (span_is(name, "append") && !value.len)
            asked.append = asked.append ? asked.append : 1;
        else if (!span_is(name, "checkpoint") && !span_is(name, "requeue"))
            return FAIL(err, "'%.*s' is not checkpoint=[B:]SIGNAL, requeue[=GRACE] or append", SHOWN(name));
        else if (!(span_is(name, "requeue") ? optin_requeue : optin_checkpoint)(&asked, value, err))
            return false;
    }
    *optin = asked;
    return true;
}
