/* srisk-mpi: `srisk train`, when it is started as several tasks. */
#include "cli/offline.h"
#include "mpi/ranks.h"

static bool train_together(struct invocation *call, struct error *err)
{
    /* Started without a PMI that this MPI speaks, every task would take itself for the only one. */
    if (!getenv("PMI_RANK") && !getenv("PMIX_RANK"))
        return FAIL(err, "these tasks cannot find each other; use srun --mpi=pmi2 for MPICH, or --mpi=pmix");
    ranks_join();
    bool ok = train_with(call, ranks_gradient, err);
    ranks_leave();
    return ok;
}

int main(int argc, char **argv)
{
    static command_function *const functions[COMMANDS] = {[COMMAND_TRAIN] = train_together};
    return command_main(argv, functions, needs_client);
}
