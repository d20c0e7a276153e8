#!/usr/bin/env bats
load cluster

small_history() {
    "$BUILD/contrib/simulate" . 30 30
    srisk --state st import --events events messages
    echo "Steps=$1" >conf
}

on_two_nodes() {
    srun -N 2 --kill-on-bad-exit --mpi=pmi2 "$@"
}

@test "two ranks have the gradient of one, and train to the same held-out loss" {
    on_two_nodes "$BUILD/tests/cluster/gradient" | jq -e '.largest > 0.01 and .difference < 1e-5'
    small_history 100
    srisk --config conf --state st train nodes --json >alone
    on_two_nodes srisk --config conf --state st train nodes --force --json >together
    jq -es 'length == 2 and .[1].installed and (.[0].held_out_loss / .[1].held_out_loss - 1 | fabs) < 0.01' alone together
    run ! srun -N 2 srisk --state st train
    contains "$output" "--mpi=pmi2"
}

@test "a lost rank leaves the installed model untouched" {
    small_history 1000000
    cp "$HISTORY/state/nodes.model" st
    on_two_nodes sh -c 'echo $$ >pid.$SLURM_PROCID && exec srisk --config conf --state st train nodes --force' 2>log 3>&- &
    local step=$!
    await grep -q Training log
    kill -KILL "$(cat pid.1)"
    await is_gone "$step"
    run ! wait "$step"
    cmp "$HISTORY/state/nodes.model" st/nodes.model
}
