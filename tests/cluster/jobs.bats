#!/usr/bin/env bats
load cluster

count() {
    grep -c "$1" "$2" || true
}

@test "the documented job is signalled, saves, is requeued at once, and resumes elsewhere" {
    start_sriskd Mode=enforce
    JOB=$(STEPS=1000 sbatch --parsable -o out "$BATS_TEST_DIRNAME/../../contrib/checkpoint-job.sh")
    await grep -q starting out
    NODE=$(job_field "$JOB" BatchHost)
    signs "$NODE" >>messages
    await prints 2 count starting out
    local step
    step=$(sed -n 's/saved at step //p' out)
    contains "$(tail -n 1 out)" "at step $step"
    lacks "$(tail -n 1 out)" "$NODE"
    holds 'map(select(.status == "done").action) | index("drain") < index("requeue")' show actions
}

@test "a two-node job is requeued when its grace ends, and reuses its good node" {
    scontrol update NodeName=n4 State=drain Reason=spare
    start_sriskd Mode=enforce "$ROOMY"
    start_job -N 2 --srisk-requeue=1 --open-mode=append
    local sick
    sick=$(scontrol show hostnames "$(job_field "$JOB" NodeList)" | tail -n 1)
    signs "$sick" >>messages
    # Slurm's own delay is two minutes, which this would not wait for.
    await prints 2 count "started on" "job.$JOB"
    scontrol show hostnames "$(job_field "$JOB" NodeList)" | grep -qx "$NODE"
    srun --jobid "$JOB" -N 2 true
}

@test "only jobs that asked are signalled, and only once" {
    start_sriskd Mode=enforce
    start_job -w n1
    local bystander=$JOB
    start_job -w n1 --export=NONE --srisk-checkpoint=B:USR1
    signs n1 >>messages
    await grep -q signalled "job.$JOB"
    kill_sriskd
    start_sriskd Mode=enforce
    line n1 "$LOCKUP" >>messages
    settle
    equals "$(count signalled "job.$JOB") $(count signalled "job.$bystander")" "1 0"
    equals "$(job_field "$JOB" RestartCnt)" 0
}

@test "a job that cannot safely be requeued is told, signalled and left running" {
    start_sriskd Mode=enforce "$ROOMY"
    local jobs=() asks=(--exclusive --srisk-checkpoint=B:USR1 --srisk-requeue=1)
    for options in "" "--open-mode=append --no-requeue" "--open-mode=append -w n4"; do
        # shellcheck disable=SC2086
        start_job "${asks[@]}" $options
        jobs+=("job.$JOB")
        signs "$NODE" >>messages
    done
    await grep -q "submit it with --open-mode=append" "${jobs[0]}"
    await grep -q "no-requeue" "${jobs[1]}"
    await grep -q "asked for that node by name" "${jobs[2]}"
    settle
    equals "$(cat "${jobs[@]}" | grep -c signalled)" 3
    equals "$(squeue -h -O State,RestartCnt | sort -u | xargs)" "RUNNING 0"
}

@test "restarts are capped" {
    start_sriskd Mode=enforce MaxRestarts=0
    start_job --srisk-requeue=1 --open-mode=append
    signs "$NODE" >>messages
    await grep -q "restarted too often" "job.$JOB"
}

@test "a token in the comment works with no plugin" {
    mv "$CLUSTER/etc/plugstack.conf" plugstack.conf
    start_sriskd Mode=enforce
    start_job --open-mode=append --comment="mine srisk:checkpoint=B:USR1,requeue=1,append" || true
    mv plugstack.conf "$CLUSTER/etc"
    signs "$NODE" >>messages
    await prints 2 count "started on" "job.$JOB"
    grep -q signalled "job.$JOB"
}

@test "one task of an array is addressed exactly, even the one with the array's own id" {
    start_sriskd Mode=enforce
    start_job --array=1-2 --exclusive --srisk-checkpoint=B:USR1 --srisk-requeue=1 --open-mode=append
    await grep -q started "job.$((JOB + 1))"
    signs "$(job_field "${JOB}_2" BatchHost)" >>messages
    await prints 2 count "started on" "job.$JOB"
    equals "$(count signalled "job.$JOB") $(count signalled "job.$((JOB + 1))")" "1 0"
    equals "$(job_field "${JOB}_1" RestartCnt)" 0
}

@test "a heterogeneous job is handled whole, through its leader" {
    start_sriskd Mode=enforce
    printf '%s\n' '#!/bin/sh' '#SBATCH --exclusive -o out --open-mode=append --comment=srisk:checkpoint=B:USR1,requeue=1' '#SBATCH hetjob' \
        '#SBATCH --exclusive' 'trap "echo signalled" USR1; echo started; while :; do sleep 0.1; done' >script
    JOB=$(sbatch --parsable script)
    await grep -q started out
    signs "$(squeue -h -o "%i %N" | awk '/\+1/ { print $2 }')" >>messages
    # Only the backfill scheduler starts such a job, and on a cluster where nothing changes it never runs.
    stir_and_count() { scontrol update PartitionName=main State=UP && count started out; }
    await prints 2 stir_and_count
    equals "$(count signalled out)" 1
}

@test "a site's hook can checkpoint instead" {
    printf '#!/bin/sh\necho "$1 $2 $(jq -r .action)" >"%s/hooked"\n' "$WORK" | install /dev/stdin hook
    start_sriskd Mode=enforce "CheckpointProgram=$WORK/hook"
    start_job --srisk-checkpoint=B:USR1
    signs "$NODE" >>messages
    await has_action checkpoint "done"
    equals "$(cat hooked) $(count signalled "job.$JOB")" "$JOB $NODE checkpoint 0"
}

@test "trouble that follows a job to a second node stops the actions for it" {
    start_sriskd Mode=enforce "$ROOMY"
    start_job --srisk-requeue=1 --open-mode=append
    signs "$NODE" >>messages
    await prints 2 count "started on" "job.$JOB"
    settle
    NODE=$(job_field "$JOB" BatchHost)
    signs "$NODE" >>messages
    await has_action alert noted "followed this job"
    settle
    equals "$(job_field "$JOB" RestartCnt)" 1
    in_service "$NODE"
}

@test "a bad option fails at submission, with the right spelling" {
    run ! sbatch --srisk-checkpoint=URS1 --wrap true
    contains "$output" "write it as B:USR1"
    run ! srun --srisk-requeue=soon true
    contains "$output" "write it in seconds"
}

@test "a job that starts on a node at risk gets one line, and the risk in its environment" {
    start_sriskd Mode=enforce MaxDrainsPerHour=0
    signs n2 >>messages
    await has_action drain held
    sbatch --wait -w n1,n2 -o out --wrap 'srun -N 2 true; echo "$SRISK_NODE $SRISK_RISK"'
    equals "$(count "node n2 may fail soon" out)" 1
    [[ $(tail -n 1 out) =~ ^n2\ [01]\.[0-9]{2}$ ]]
    prints SRISK_NODE=n2 srun -w n2 env
    lacks "$(srun -w n3 env 2>&1)" SRISK_RISK
}
