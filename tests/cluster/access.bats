#!/usr/bin/env bats
load cluster

seal() {
    munge -S "$CLUSTER/run/munge.sock" -s "$1"
}

send() {
    socat -t 30 - "UNIX-CONNECT:$CLUSTER/srisk/sriskd.sock"
}

@test "a user sees risk, but no log line and no file, and changes nothing" {
    needs_root
    start_sriskd Mode=enforce NodeComments=yes
    { signs n1 && line n1 "$LOCKUP secret"; } >>messages
    await is_drained n1
    prints secret srisk show node n1
    prints failed as_user srisk show nodes n1
    for what in nodes "node n1" actions status jobs; do
        # shellcheck disable=SC2086
        run -0 as_user srisk show $what --json
        [[ $output != *secret* && $output != *nvme* && $output != *messages* ]]
    done
    for command in pause resume "release n1" "inject n2" "update NodeName=n1 State=repaired"; do
        # shellcheck disable=SC2086
        refuses "permission denied" as_user srisk $command
    done
    refuses "Permission denied" as_user srisk replay nodes
    is_empty find "$CLUSTER/srisk" -type f -perm /077
    as_user munge -S "$CLUSTER/run/munge.sock" -s '{"version":1,"nonce":"a","command":"report","node":"n2","boot_id":"forged"}' | send >reply
    prints "only root and SlurmdUser" as_user unmunge -S "$CLUSTER/run/munge.sock" <reply
}

@test "AdminGroup may change things" {
    needs_root
    start_sriskd AdminGroup=nogroup
    as_user srisk pause
    holds '.[0].paused' show status
}

@test "a user can confirm only their own job's checkpoint" {
    needs_root
    start_sriskd Mode=enforce
    start_job --srisk-checkpoint=B:USR1 --srisk-requeue=1h --open-mode=append
    signs "$NODE" >>messages
    await grep -q signalled "job.$JOB"
    refuses "is not yours" as_user srisk checkpoint-done "$JOB"
    settle
    has_action requeue "done" "" "== 0"
    is_empty as_user srisk show jobs --noheader
    lacks "$(as_user srisk show actions)" checkpoint
    srisk checkpoint-done "$JOB"
    await has_action requeue "done"
}

@test "Slurm's PrivateData applies" {
    needs_root
    echo PrivateData=nodes >>"$SLURM_CONF"
    scontrol reconfigure
    start_sriskd
    sed -i /PrivateData/d "$SLURM_CONF"
    refuses PrivateData as_user srisk show nodes
    scontrol reconfigure
}

@test "replayed, altered, truncated, oversized and slow requests are refused" {
    start_sriskd
    seal '{"version":1,"nonce":"a","command":"pause"}' >request
    prints MUNGE: send <request
    srisk resume
    prints "refused: MUNGE: Replayed" send <request
    prints "refused: MUNGE" send < <(seal '{"version":1,"nonce":"a","command":"pause"}' | tr '[:upper:]' B-ZA)
    prints "refused: sriskd speaks version 1" send < <(seal '{"version":2,"nonce":"a","command":"pause"}')
    is_empty send < <(seal '{"version":1,"nonce":"a","command":"pause"}' | head -c 80)
    prints "refused: the request passes the limit" send < <(head -c 132000 /dev/zero)
    # This one sends nothing, and ends only when sriskd hangs up.
    timeout 60 socat -u "UNIX-CONNECT:$CLUSTER/srisk/sriskd.sock" -
    holds '.[0].paused | not' show status
}

@test "one client cannot starve the rest, and other hosts reach sriskd over TCP" {
    start_sriskd Server=127.0.0.1:6830
    prints State=ready srisk --state /nowhere show status
    local fd
    for _ in {1..100}; do
        exec {fd}<>/dev/tcp/127.0.0.1/6830
    done
    prints "too many connections" head -n 1 <&"$fd"
    holds '.[0].state == "ready"' show status
}
