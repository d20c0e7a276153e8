#!/usr/bin/env bats
load cluster

notes_of() {
    sacct -X -D -n -P -j "$1" -o AdminComment
}

@test "a running job has a forecast, and its owner can see why" {
    start_sriskd
    start_job
    await holds ".[0] | .job == \"$JOB\" and (.states | add | . > 0.999 and . < 1.001) and (.reasons | length > 0)
        and (.problem - .states.FAILED - .states.NODE_FAIL - .states.OUT_OF_MEMORY | fabs < 1e-4)" show jobs -p main -u "$(id -un)"
    holds 'length == 0' show jobs -u someone
    prints "started on $NODE" srisk show job "$JOB"
}

@test "sacct says whether it was the node or the job, and says nothing of a job that completed" {
    start_sriskd Mode=annotate
    local fine mystery crashed
    fine=$(sbatch --parsable --wait -w n4 --wrap true)
    mystery=$(sbatch --parsable --wait -w n4 --wrap false) || true
    start_job -w n2
    crashed=$JOB
    line n2 'kernel: solver[7]: segfault at 0 ip 0 sp 0 error 4' >>messages
    start_job -w n1
    line n1 "$LOCKUP" >>messages
    settle
    scancel --batch --signal=USR2 "$crashed" "$JOB"
    await prints ",cause=node,node=n1,fault=soft-lockup" notes_of "$JOB"
    await prints cause=job notes_of "$crashed"
    await prints cause=unknown notes_of "$mystery"
    [[ $(notes_of "$mystery") =~ ^srisk:run=$(SLURM_TIME_FORMAT=%s sacct -XnP -j "$mystery" -o Start),p=[01]\.[0-9]{2},cause=unknown$ ]]
    is_empty notes_of "$fine"
    holds '.[0] | .state == "FAILED" and .cause_node == "n1" and (.timeline | any(.event == "node n1 failed (soft-lockup)"))' show job "$JOB"
    is_empty out_of_service
}

@test "a node found dead after the job has ended still gets the blame" {
    start_sriskd Mode=annotate
    JOB=$(sbatch --parsable --wait -w n3 --wrap false) || true
    await prints cause=unknown notes_of "$JOB"
    scontrol update NodeName=n3 State=down Reason="bad DIMM"
    await prints cause=node,node=n3,fault=down notes_of "$JOB"
    lacks "$(notes_of "$JOB")" unknown
}

@test "other text in AdminComment is kept, and JSON stays JSON" {
    start_sriskd Mode=annotate Annotate=all
    start_job
    local text=$JOB
    scontrol update JobId="$JOB" AdminComment="it's ticket 7"
    start_job
    scontrol update JobId="$JOB" AdminComment='{"a": [1.50, "b c"]}'
    scancel "$text" "$JOB"
    await prints "it's ticket 7 srisk:run=" notes_of "$text"
    await prints srisk notes_of "$JOB"
    notes_of "$JOB" | jq -e '.a == [1.5, "b c"] and (.srisk | startswith("srisk:run="))'
}

@test "each task of an array gets its own note" {
    start_sriskd Mode=annotate
    JOB=$(sbatch --parsable --wait --array=1-3 --wrap 'test $SLURM_ARRAY_TASK_ID = 2') || true
    await prints cause= notes_of "${JOB}_1"
    await prints cause= notes_of "${JOB}_3"
    is_empty notes_of "${JOB}_2"
}

@test "a rescued job's note says what srisk did, and to which run" {
    start_sriskd Mode=enforce
    start_job --srisk-checkpoint=B:USR1 --srisk-requeue=1 --open-mode=append
    local start
    start=$(SLURM_TIME_FORMAT=%s job_field "$JOB" StartTime)
    signs "$NODE" >>messages
    await prints did=checkpoint+requeue scontrol show job "$JOB"
    await prints RUNNING job_field "$JOB" State
    scancel "$JOB"
    await prints CANCELLED sacct -X -j "$JOB"
    await prints "srisk:run=$start," notes_of "$JOB"
    contains "$(notes_of "$JOB" | head -n 1)" did=checkpoint+requeue
}

@test "jobs that end while sriskd or slurmdbd is down still get their notes" {
    start_sriskd Mode=annotate
    kill_sriskd
    local first
    first=$(sbatch --parsable --wait --wrap false) || true
    stop_daemon slurmdbd
    start_sriskd Mode=annotate
    JOB=$(sbatch --parsable --wait --wrap false) || true
    await holds '.[0].errors | any(.part == "comments")' show status
    kill_sriskd
    revive slurmdbd
    start_sriskd Mode=annotate
    await prints cause=unknown notes_of "$first"
    await prints cause=unknown notes_of "$JOB"
}

@test "each node's risk can show in its comment, beside other text" {
    scontrol update NodeName=n1 Comment="rack 7"
    start_sriskd Mode=annotate NodeComments=yes
    await prints "rack 7 srisk:risk=unknown" sinfo -h -n n1 -O Comment:60
    signs n1 >>messages
    shows_risk() { sinfo -h -n n1 -O Comment:60 | grep -E '^rack 7 srisk:risk=(0\.[6-9]|1\.0) *$'; }
    await shows_risk
}

@test "an opted-in job that is likely to fail is warned, and nothing more" {
    start_sriskd Mode=enforce JobWarning=checkpoint JobWarningRisk=0
    start_job
    local bystander=$JOB
    start_job --srisk-checkpoint=B:USR1 --srisk-requeue=1 --open-mode=append
    await grep -q signalled "job.$JOB"
    settle
    run ! grep -q signalled "job.$bystander"
    equals "$(squeue -h -O State,RestartCnt | sort -u | xargs)" "RUNNING 0"
    lacks "$(sinfo)" drain
}
