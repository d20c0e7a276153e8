#!/usr/bin/env bats
# These run on a cluster of 200 nodes.
load ../cluster

drained() {
    sinfo -hN -t drain -o %N | wc -l
}

all_nodes_log() {
    local at
    at=$(line "" "")
    seq -f "${at%% *} n%g $1" "$NODES" >>messages
}

@test "200 nodes alarm together: drains stop at 1% and at 5 an hour, across a restart, and releases go on" {
    start_sriskd Mode=enforce
    all_nodes_log "$GPU_LOST"
    await has_action drain held MaxDrainPercent "== 198"
    await has_action drain "done" "" "== 2"
    for total in 4 5; do
        kill_sriskd
        start_sriskd Mode=enforce
        srisk release all
        await has_action drain "done" "" "== $total"
    done
    await has_action drain held MaxDrainsPerHour
    srisk release all
    await prints 0 drained
    settle
    equals "$(controller_logged 'reason set to: srisk')" 5
}

@test "drains stop when too much of the partition is out for any reason" {
    scontrol update NodeName='n[1-39]' State=drain Reason=mine
    start_sriskd Mode=enforce
    { line n100 "$GPU_LOST" && line n101 "$GPU_LOST"; } >>messages
    await has_action drain held MaxOutPercent
    settle
    equals "$(drained)" 40
}

@test "a file-system outage gives one alert and no drain" {
    printf '#!/bin/sh\ncat >>"%s/notices"\n' "$WORK" | install /dev/stdin notify
    start_sriskd Mode=enforce "NotifyProgram=$WORK/notify"
    for ((node = 1; node <= NODES; node++)); do
        line "n$node" 'kernel: nfs: server home not responding, still trying' $((50 + node % 9))
        signs "n$node" 5
    done | sort >>messages
    await test -s notices
    all_nodes_log "$LOCKUP"
    await has_action drain held "many nodes" ">= 200"
    settle
    equals "$(jq -r .action notices | xargs) $(drained)" "alert 0"
}
