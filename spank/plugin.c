/* The entry points that Slurm looks for, and nothing else. */
#pragma GCC visibility push(default)
#include <slurm/spank.h>
SPANK_PLUGIN(srisk, 1)
#pragma GCC visibility pop

#include "spank/plugin.h"

int slurm_spank_init(spank_t spank, int ac, char **argv)
{
    if (spank_context() == S_CTX_SLURMD)
        slurmd_started((struct arguments){ac, argv});
    else
        options_register(spank);
    return ESPANK_SUCCESS;
}

int slurm_spank_job_prolog(spank_t spank, int ac, char **argv)
{
    job_script_ran(spank, (struct arguments){ac, argv}, "start");
    return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int ac, char **argv)
{
    if (spank_context() == S_CTX_REMOTE)
        step_starting(spank, (struct arguments){ac, argv});
    return ESPANK_SUCCESS;
}

int slurm_spank_user_init(spank_t spank, int ac, char **argv)
{
    step_warn(spank, (struct arguments){ac, argv});
    return ESPANK_SUCCESS;
}

int slurm_spank_job_epilog(spank_t spank, int ac, char **argv)
{
    job_script_ran(spank, (struct arguments){ac, argv}, "end");
    return ESPANK_SUCCESS;
}
