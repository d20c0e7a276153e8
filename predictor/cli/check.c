/* srisk check: a node's state for Nagios, or with --nhc, for LBNL's Node Health Check. */
#include "cli/check.h"

#include "common/client.h"

#include <stdio.h>
#include <sys/utsname.h>

#define NAGIOS_PATIENCE (8 * SECOND)
#define NHC_PATIENCE (500 * MILLISECOND)

/* From best to worst. */
static const struct grade {
    const char *state, *word;
    enum nagios_status status;
} grades[] = {{"ok", "OK", NAGIOS_OK},
              {"planned", "OK", NAGIOS_OK},
              {"unknown", "UNKNOWN", NAGIOS_UNKNOWN},
              {"at-risk", "WARNING", NAGIOS_WARNING},
              {"failed", "CRITICAL", NAGIOS_CRITICAL}};

/* NHC drains a node for any failed check, so nothing fails for it but a drain that the policy has approved. */
static const struct grade *grade_of(const json_t *node, bool nhc)
{
    if (nhc)
        return strcmp(json_get_text(node, "action"), "drained") == 0 ? &grades[COUNT(grades) - 1] : grades;
    size_t grade = COUNT(grades) - 1;
    while (grade && strcmp(grades[grade].state, json_get_text(node, "state")) != 0)
        grade--;
    return &grades[grade];
}

static void print_verdict(const json_t *node, const struct grade *grade)
{
    const char *kind = json_get_text(node, "kind"), *action = json_get_text(node, "action");
    printf("SRISK %s: %s is %s%s%s%s%s", grade->word, json_get_text(node, "node"), json_get_text(node, "state"),
           *kind ? ", " : "", kind, *action ? ", " : "", action);
    if (json_is_number(json_object_get(node, "risk")))
        printf(" | risk=%.3f;;;0;1", json_get_number(node, "risk"));
    putchar('\n');
}

bool command_check(struct invocation *call, struct error *err)
{
    struct utsname host = {0};
    bool nhc = option_text(call, OPT_NHC);
    const char *name = call->arguments.len ? call->arguments.at[0] : getenv("SLURMD_NODENAME");
    uname(&host);
    AUTO(json) json_t *reply = client_ask(call->config,
                                          json_pack("{s:s, s:s, s:o}", "command", "show", "what", "nodes", "name",
                                                    json_words(name ? name : host.nodename)),
                                          nhc ? NHC_PATIENCE : NAGIOS_PATIENCE, NULL, err);
    json_t *worst = NULL, *node;
    size_t i;
    json_array_foreach (json_object_get(reply, "rows"), i, node)
        worst = !worst || grade_of(node, nhc) > grade_of(worst, nhc) ? node : worst;
    if (!worst)
        return reply && FAIL(err, "%s is not a Slurm node", name ? name : host.nodename);
    const struct grade *grade = grade_of(worst, nhc);
    json_object_set_new(worst, "check", json_string(grade->word));
    if (call->json)
        json_print(worst);
    else
        print_verdict(worst, grade);
    call->status = (int)grade->status;
    return grade->status == NAGIOS_OK;
}
