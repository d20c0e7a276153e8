# What the command tests and the cluster tests share.
# shellcheck disable=SC2154  # bats sets status, output and stderr
bats_require_minimum_version 1.8.0

LOCKUP='kernel: watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [kworker/1:0:88]'
GPU_LOST='kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.'
export LOCKUP GPU_LOST TZ=UTC

fail() {
    echo "$*" >&2
    return 1
}

# Waits for a command to succeed.
await() {
    local deadline=$((SECONDS + ${PATIENCE:-60}))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "waited in vain for: $*" || { "$@" >&2 || return; }
        sleep 0.1
    done
}

contains() {
    [[ $1 == *"$2"* ]] || fail "'$1' lacks '$2'"
}

lacks() {
    [[ $1 != *"$2"* ]] || fail "'$1' has '$2'"
}

equals() {
    [[ $1 == "$2" ]] || fail "'$1' is not '$2'"
}

# prints TEXT COMMAND...
prints() {
    contains "$("${@:2}" 2>&1)" "$1"
}

# holds JQ-CONDITION ARGUMENT...: of the array of all that `srisk --json ARGUMENT...` prints.
holds() {
    local printed
    printed=$(srisk --json "${@:2}") || return
    jq -es "$1" <<<"$printed" >/dev/null || fail "not $1 in: ${printed:0:3000}"
}

# refuses TEXT COMMAND...: with one line on standard error, and nothing else.
refuses() {
    run --separate-stderr "${@:2}"
    ((status > 0 && status < 3)) || fail "exit status $status: $output$stderr"
    equals "$output" ""
    equals "${#stderr_lines[@]}" 1
    contains "$stderr" "$1"
}

# Simulates a history in a directory, and trains on it in its `state`.
train_once() {
    mkdir -p "$1"
    "$BUILD/contrib/simulate" "$1"
    srisk --state "$1/state" import --jobs "$1/jobs" --events "$1/events" "$1/messages"
    srisk --state "$1/state" train --json >"$1/report"
}

# line NODE TEXT [SECONDS-AGO]
line() {
    local now=$((${EPOCHREALTIME/[.,]/} - ${3:-0} * 1000000))
    printf '%(%Y-%m-%dT%H:%M:%S)T.%06d+00:00 %s %s\n' $((now / 1000000)) $((now % 1000000)) "$1" "$2"
}

# signs NODE [SECONDS-AGO [LAST-LINE]]: what comes before a lockup in the simulated history.
signs() {
    local ago=${2:-0} before
    for before in 32 24 16; do
        line "$1" "kernel: nvme nvme0: I/O 4$before QID 450 timeout, aborting" $((ago + before))
    done
    line "$1" 'kernel: nvme nvme0: controller is down; will reset' $((ago + 8))
    line "$1" "${3:-kernel: blk_update_request: I/O error, dev nvme0n1, sector 450}" "$ago"
}

look_alike() {
    signs "$1" 0 'kernel: nvme nvme0: 64/0/0 default/read/poll queues'
}
