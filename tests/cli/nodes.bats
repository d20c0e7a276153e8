#!/usr/bin/env bats
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$HISTORY/state" st
    echo Steps=40 >quick
}

@test "the model earns its gate, and tells signs from a look-alike and from a storm" {
    jq -es '.[0] | .gate_open and .installed and .held_out.f1 > 0.8 and .last_loss < .first_loss' "$HISTORY/report"
    {
        signs sick 7200
        look_alike well
        for node in {1..60}; do
            line "s$node" 'kernel: nfs: server home not responding, still trying' 60
            signs "s$node"
        done
    } >log
    srisk --state st import log
    holds 'map([.node, .source, .kind, .acts]) == [["sick", "model", "soft-lockup", true]]' --state st replay nodes --since now-1day
    holds '.[0] | .risk > 0.7 and .risk_5m <= .risk_30m and .risk_30m <= .risk_2h and .risk_2h <= .risk and .expected_in < 7200' \
        --state st replay nodes --since now-1day
}

@test "an alarm explains itself" {
    { line sick 'sshd[1]: Accepted publickey for root from 10.0.0.2 port 22 ssh2' 900 && signs sick; } >log
    srisk --state st import log
    holds '.[0] | .state == "at-risk" and .kind == "soft-lockup" and (.similar | length) == 3
        and (.evidence[0] | .effect > 0.1 and (.line | test("nvme")))' --state st show node sick
    prints "Evidence" srisk --state st show node sick
}

@test "cutting the input just after an alarm leaves it and all before it as they were" {
    local alarms cut
    alarms=$(srisk --state st replay nodes --json | jq -c 'select(.source == "model")' | head -n 40)
    cut=$(tail -n 1 <<<"$alarms" | jq -r '.time + 1 | floor | todate[:19]')
    awk -v cut="$cut" '$1 < cut' "$HISTORY/messages" >messages
    awk -F'|' -v OFS='|' -v cut="$cut" 'NR > 1 && $3 >= cut { $3 = "Unknown" } NR == 1 || $2 < cut' "$HISTORY/events" >events
    srisk --state cut import --events events messages
    cp st/nodes.model cut
    equals "$(srisk --state cut replay nodes --json | jq -c 'select(.source == "model")')" "$alarms"
}

@test "training shows its progress, and repeats exactly for a seed" {
    run srisk --config quick --state st train nodes --force --seed 5
    [[ $output =~ step\ 160\ of\ 160.*left ]]
    cp st/nodes.model first
    srisk --config quick --state st train nodes --force --seed 5
    cmp first st/nodes.model
    srisk --config quick --state st train nodes --force --seed 6
    run ! cmp -s first st/nodes.model
}

@test "a decoder may have any size" {
    echo 'Layers=3 Heads=2 Width=14 FeedForward=9 Context=5 Steps=5' >conf
    srisk --config conf --state st train nodes --force
    holds 'length == 5' --state st forecast sim007
    refuses "not a number from 1 to 5" srisk --state st forecast sim007 --count 6
    echo 'Width=600 MaxMemoryMB=8' >conf
    refuses "passes MaxMemoryMB=8" srisk --config conf --state st train nodes
}

@test "a worse model is not installed unless forced, and can be rolled back" {
    echo 'reason ignored Not responding' >rules
    printf '%s\n' 'failure noise sshd ^Accepted.*port \d\d ' >>rules
    echo "RuleFile=$PWD/rules Steps=1" >conf
    holds '.[0] | (.installed | not) and (.kept | test("held-out F1"))' --config conf --state st train nodes
    cmp st/nodes.model "$HISTORY/state/nodes.model"
    holds '.[0].installed' --config conf --state st train nodes --force
    run ! cmp -s st/nodes.model "$HISTORY/state/nodes.model"
    srisk --state st rollback
    cmp st/nodes.model "$HISTORY/state/nodes.model"
}

@test "with failure times shuffled, the gate stays shut and says why" {
    grep -vE 'lockup|panic|Linux version' "$HISTORY/messages" >messages
    paste -d'|' <(echo NodeName && cut -d'|' -f1 "$HISTORY/events" | sed 1d | shuf --random-source="$HISTORY/messages") \
        <(cut -d'|' -f2- "$HISTORY/events") >events
    srisk --state shuffled import --events events messages
    holds '.[0] | .failures > 100 and (.gate_open | not)' --state shuffled train nodes
    holds '.[0] | .gate == "shut" and (.gate_reason | test("alarms came true"))' --state shuffled show status
    holds 'length > 0 and all(.acts | not)' --state shuffled replay nodes
}

@test "a surge of unseen lines shuts the gate, but a flood on one node does not" {
    local now
    now=$(date -d -1hour +%FT%T)
    seq 20000 | awk -v now="$now" '{ word = $1; gsub(/1/, "q", word); gsub(/[0-9]/, "z", word); printf "%s.%06dZ noisy app: %s\n", now, $1, word }' >log
    {
        signs first 1800
        for node in {1..300}; do
            line "u$node" 'kernel: a message of the new kernel' 600
        done
        signs second
    } >>log
    srisk --state st import log
    holds 'map([.node, .acts]) == [["first", true], ["second", false]]' --state st replay nodes --since now-1day
    prints "new to the model" srisk --state st show status
}

@test "too little history, or no failure in it, is a clear message" {
    grep healthd "$HISTORY/messages" >quiet
    srisk --state none import quiet
    refuses "cover 0 node failures, and training needs 10" srisk --state none train nodes
    refuses "srisk import" srisk --state nowhere train
    refuses "there is no node model" srisk --state none forecast sim001
}

@test "a damaged model is one clear message, and training mends it" {
    printf X | dd of=st/nodes.model bs=1 seek=5000 conv=notrunc status=none
    refuses "nodes.model: it is damaged (wrong checksum); run" srisk --state st replay nodes
    truncate -s 0 st/nodes.model
    refuses "nodes.model: it is damaged" srisk --state st forecast sim001
    holds '.[0].installed' --config quick --state st train nodes
}

@test "forecast foresees the lockup, with each way of decoding" {
    signs sick >log
    srisk --state st import log
    for decoding in "" "--beams 4" "--top-k 1" "--top-p 0.3" "--temperature 0.1"; do
        # shellcheck disable=SC2086
        holds 'length == 3 and .[0].failure and (.[0].event | test("soft lockup"))' --state st forecast sick --count 3 $decoding
    done
    refuses "no line from nobody" srisk --state st forecast nobody
    refuses "cannot be combined" srisk --state st forecast sick --beams 2 --top-k 3
}

@test "repeat offenders are scored with no model" {
    rm st/nodes.model
    local worst
    worst=$(srisk --state st show nodes --sort -offences -o node --noheader | head -n 1)
    (($(grep -c "^$worst|" "$HISTORY/events") >= 4))
}

@test "a training that is stopped goes on where it was, to the same model, though the logs have grown" {
    "$BUILD/contrib/simulate" . 30 30
    srisk --state whole import --events events messages
    cp -r whole parts
    echo 'Steps=400 Threads=1' >conf
    srisk --config conf --state whole train nodes
    mkfifo progress
    srisk --config conf --state parts train nodes 2>progress 3>&- &
    { read -r && kill -TERM $! && cat; } <progress >said
    contains "$(cat said)" "stopped at step"
    [[ ! -e parts/nodes.model ]]
    signs sim001 | srisk --state parts import -
    run srisk --config conf --state parts train nodes
    lacks "$output" "of 1600"
    cmp whole/nodes.model parts/nodes.model
    [[ ! -e parts/training.0 ]]
}
