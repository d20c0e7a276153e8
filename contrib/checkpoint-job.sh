#!/bin/bash
#SBATCH --srisk-checkpoint=B:USR1
#SBATCH --srisk-requeue=120
#SBATCH --requeue
#SBATCH --open-mode=append

# Replace these with your program's own way to load, advance and save its state.
state=state.$SLURM_JOB_ID
step=$(cat "$state" 2>/dev/null || echo 0)
advance() { sleep 1; }
save() { echo "$step" >"$state.new" && mv "$state.new" "$state"; }

# The trap runs between steps. If srisk then requeues the job, it starts again from the top on another node.
trap 'save && echo "saved at step $step" && srisk checkpoint-done' USR1

echo "starting on $SLURMD_NODENAME at step $step"
while ((step < ${STEPS:-60})); do
    advance
    step=$((step + 1))
done
echo "finished on $SLURMD_NODENAME at step $step"
