/* In a job's prolog and epilog, on each of its nodes. */
#include "spank/plugin.h"

void job_script_ran(spank_t spank, struct arguments arguments, const char *event)
{
    const char *restarts = getenv("SLURM_JOB_RESTART_COUNT"), *status = getenv("SLURM_JOB_EXIT_CODE");
    json_t *report = report_new(event, getenv("SLURMD_NODENAME"));
    report_add_job(spank, report, restarts ? (uint32_t)strtoul(restarts, NULL, 10) : 0);
    if (status)
        json_object_set_new(report, "status", json_integer(strtol(status, NULL, 10)));
    report_send(report, arguments, false);
}
