#!/usr/bin/env bats
load cluster

@test "a node at risk is drained before it fails, and its look-alike is not" {
    start_sriskd Mode=enforce "$ROOMY"
    { signs n1 && look_alike n2 && line n3 "$LOCKUP" && signs login1; } >>messages
    await is_drained n1
    [[ $(reason_of n1) =~ ^srisk:\ soft\ lockup\ likely\ \(p=[01]\.[0-9]{2}\)$ ]]
    settle
    in_service n2
    equals "$(reason_of n3)" "srisk: soft lockup logged"
    holds 'map([.state, .action]) == [["at-risk", "drained"], ["ok", null], ["failed", "drained"], ["unknown", null]]' show nodes -p main
    has_action drain held "not a Slurm node"
    holds '.[0].other_hosts == "login1,marker"' show status
}

@test "in observe mode, the default, Slurm receives no write at all" {
    start_sriskd Annotate=all NodeComments=yes Reboot=yes
    start_job --srisk-checkpoint=B:USR1 --srisk-requeue=1 --open-mode=append
    local before
    before=$(writes)
    { signs "$NODE" && line n4 "$GPU_LOST"; } >>messages
    await has_action drain observed "" "== 2"
    await has_action checkpoint observed
    srisk inject n3
    sbatch --wait -w "$NODE" -o late --wrap 'env; false' || true
    settle
    equals "$(writes)" "$before"
    lacks "$(cat late)" SRISK_RISK
    lacks "$(sacct -X -o AdminComment%100 -j "$((JOB + 1))")" srisk
}

@test "the mode can differ by node and between rules and model" {
    start_sriskd "$ROOMY" RuleMode=enforce 'NodeName=n1 Mode=enforce'
    { signs n1 && signs n2 && line n3 "$LOCKUP"; } >>messages
    await is_drained n1
    await is_drained n3
    settle
    in_service n2
}

@test "an alarm from a plain file is shown and held" {
    SOURCE="Log=$WORK/messages" start_sriskd Mode=enforce "$ROOMY"
    { signs n1 && line n2 "$GPU_LOST"; } >>messages
    await has_action drain held "origin unproved" "== 2"
    is_empty out_of_service
}

@test "an admin's drain is never changed or lifted, also when it replaces or edits ours" {
    scontrol update NodeName=n1 State=drain Reason=mine
    scontrol update NodeName=n4 State=drain Reason="srisk: from long ago"
    start_sriskd Mode=enforce "$ROOMY"
    { signs n1 && signs n2 && signs n3; } >>messages
    await is_drained n2
    await is_drained n3
    local edited
    edited="$(reason_of n3); DIMM ordered"
    scontrol update NodeName=n2 State=drain Reason=replaced
    scontrol update NodeName=n3 State=drain Reason="$edited"
    srisk release all
    settle
    refuses "holds no drain on n4" srisk release n4
    srisk update NodeName='n[1-4]' State=repaired
    settle
    equals "$(sinfo -hN -o %E | paste -sd'|')" "mine|replaced|$edited|srisk: from long ago"
    has_action alert noted "no record of it" "== 1"
}

@test "the node is read again just before a write" {
    start_sriskd Mode=enforce PollInterval=600
    scontrol update NodeName=n1 State=drain Reason=mine
    signs n1 >>messages
    await has_action drain moot
    equals "$(reason_of n1)" mine
}

@test "after an admin resumes our drain, old evidence does not drain it again, but new does" {
    start_sriskd Mode=enforce
    signs n1 >>messages
    await is_drained n1
    settle
    scontrol update NodeName=n1 State=resume
    await has_action dismiss noted
    line n1 'kernel: nfs: server home OK' >>messages
    settle
    kill_sriskd
    start_sriskd Mode=enforce
    settle
    in_service n1
    line n1 "$GPU_LOST" >>messages
    await is_drained n1
}

# Moves what sriskd remembers of its drains two days into the past.
age_drains() {
    kill_sriskd
    rm "$CLUSTER"/srisk/store.db*
    : >messages
    sqlite3 "$CLUSTER/srisk/actions.db" "UPDATE memory SET value = json_set(value, '$.until', 1) WHERE kind = 'node'"
}

@test "an expired prediction's drain is released once the node is heard from; a rule's is not" {
    start_sriskd Mode=enforce "$ROOMY"
    { signs n1 && line n2 "$GPU_LOST"; } >>messages
    await has_action drain "done" "" "== 2"
    age_drains
    start_sriskd Mode=enforce "$ROOMY"
    await has_action release held unknown
    { line n1 'app: alive' && line n2 'app: alive'; } >>messages
    await in_service n1
    settle
    is_drained n2
    srisk release n2
    await in_service n2
}

@test "a rule's drain needs a new boot and a passing health check" {
    printf '#!/bin/sh\ntest -e "%s/healthy.$1"\n' "$WORK" | install /dev/stdin check
    touch healthy.n1
    start_sriskd Mode=enforce "$ROOMY" Reboot=yes "HealthCheckProgram=$WORK/check"
    { line n1 "$GPU_LOST" && line n2 "$GPU_LOST"; } >>messages
    await prints "reboot issued" reason_of n1
    await prints "reboot issued" reason_of n2
    settle
    for node in n1 n2; do
        stop_daemon "$node"
        start-daemon "$node" -b
    done
    await has_action release "done"
    await has_action health-check failed
    in_service n1
    is_drained n2
    has_action reboot "done" "" "== 2"
}

@test "a backlog causes no action on an expired prediction, but a hardware fault holds" {
    { signs n1 90000 && signs n3 40000 && line n4 "$GPU_LOST" 30 && line n4 'kernel: Linux version 6.1.0' 20 && line n2 "$GPU_LOST"; } >>messages
    srisk import messages
    start_sriskd Mode=enforce "$ROOMY"
    await is_drained n2
    settle
    equals "$(out_of_service)" "n2 drain"
}

@test "a node that is down or in maintenance gets no action or label; a reserved one does" {
    scontrol create reservation Reservation=work StartTime=now Duration=60 Nodes=n1 Users=root Flags=maint
    scontrol create reservation Reservation=class StartTime=now Duration=60 Nodes=n2 Users=root
    scontrol update NodeName=n3 State=down Reason=maintenance
    await prints maint sinfo -h -n n1 -o %T
    start_sriskd Mode=enforce "$ROOMY"
    settle
    for node in n1 n2 n3; do
        line "$node" "$LOCKUP"
    done >>messages
    await is_drained n2
    settle
    scontrol delete Reservation=work
    scontrol delete Reservation=class
    has_action drain "done" "" "== 1"
    holds 'map(.failures) == [0, 1, 0]' show node 'n[1-3]'
}

@test "a pause survives a restart, and ignore, repaired and a drill do as they say" {
    start_sriskd Mode=enforce "$ROOMY"
    holds 'map([.action, .status]) == [["alarm", "noted"], ["drain", "observed"]]' inject n4
    srisk pause
    srisk update NodeName=n2 State=ignore
    kill_sriskd
    start_sriskd Mode=enforce "$ROOMY"
    { signs n1 && signs n2; } >>messages
    await has_action drain held paused
    await has_action drain held ignore
    is_empty out_of_service
    srisk resume
    await is_drained n1
    srisk update NodeName=n1 State=repaired
    await in_service n1
    holds '.[0] | .state == "ok" and .risk < 0.2' show node n1
    in_service n2
    refuses "knows no node n9" srisk update NodeName=n2,n9 State=watch
    srisk update NodeName=n2 State=watch
    await is_drained n2
}

@test "NotifyProgram gets each alarm and action as JSON, and no log text" {
    printf '#!/bin/sh\ncat >>"%s/notices"\n' "$WORK" | install /dev/stdin 'notify; me'
    start_sriskd Mode=enforce "NotifyProgram=\"$WORK/notify; me\""
    line n1 "$LOCKUP"$' secret $(touch pwned) \033[2J' >>messages
    await grep -q '"done"' notices
    equals "$(jq -r '[.action, .status, .node] | join(" ")' notices | paste -sd,)" "alarm noted n1,drain done n1"
    lacks "$(cat notices sriskd.log && reason_of n1)" secret
    prints 'secret $(touch pwned) \x1b[2J' srisk show node n1
}
