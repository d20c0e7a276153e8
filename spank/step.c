/* In slurmstepd, for a job's batch script or first step. */
#include "spank/plugin.h"

#define BATCH_STEP 0xfffffffb

/* The asking is done as root, so that MUNGE says so; the user sees only what is logged later. */
static char risk[16], risky_node[64];

void step_starting(spank_t spank, struct arguments arguments)
{
    uint32_t step = 1, restarts = 0;
    char mode[8] = "", nodes[4096] = "";
    spank_get_item(spank, S_JOB_STEPID, &step);
    /* A step that inherits the risk belongs to a script that was warned. */
    if (step != BATCH_STEP && (step != 0 || spank_getenv(spank, "SRISK_RISK", mode, sizeof mode) != ESPANK_ENV_NOEXIST))
        return;
    spank_get_item(spank, S_SLURM_RESTART_COUNT, &restarts);
    json_t *report = report_new(step == BATCH_STEP ? "script" : "step", getenv("SLURMD_NODENAME"));
    report_add_job(spank, report, restarts);
    if (spank_getenv(spank, "SLURM_OPEN_MODE", mode, sizeof mode) == ESPANK_SUCCESS)
        json_object_set_new(report, "append", json_boolean(mode[0] == 'a'));
    if (spank_getenv(spank, "SLURM_JOB_NODELIST", nodes, sizeof nodes) == ESPANK_SUCCESS)
        json_object_set_new(report, "nodes", json_words(nodes));
    AUTO(json) json_t *reply = report_send(report, arguments, true);
    if (*json_get_text(reply, "node")) {
        snprintf(risk, sizeof risk, "%.2f", json_get_number(reply, "risk"));
        snprintf(risky_node, sizeof risky_node, "%s", json_get_text(reply, "node"));
    }
}

void step_warn(spank_t spank, struct arguments arguments)
{
    uint32_t place = 0;
    /* So that `srisk checkpoint-done` finds sriskd as the plugin does. */
    if (report_config_path(arguments))
        spank_setenv(spank, "SRISK_CONF", report_config_path(arguments), 0);
    if (!risk[0])
        return;
    spank_setenv(spank, "SRISK_RISK", risk, 1);
    spank_setenv(spank, "SRISK_NODE", risky_node, 1);
    spank_get_item(spank, S_JOB_NODEID, &place);
    if (place == 0)
        slurm_spank_log("srisk: node %s may fail soon (risk %s); save your work often", risky_node, risk);
}
