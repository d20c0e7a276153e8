# Each test gets the cluster idle, a trained model, an empty log, and a directory that any user can reach.
# shellcheck source=tests/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../helpers.bash"

# Caps that a cluster of four does not reach.
ROOMY='MaxDrainPercent=100 MaxOutPercent=100'
export ROOMY

setup() {
    WORK=$(mktemp -d "$CLUSTER/test.XXXXXX")
    chmod 1777 "$WORK"
    cd "$WORK" || return
    mkdir -m 711 "$CLUSTER/srisk"
    cp "$HISTORY"/state/*.model "$CLUSTER/srisk"
    touch messages
    FIRST_LOG_LINE=$(($(wc -l <"$CLUSTER/log/slurmctld.log") + 1))
}

teardown() {
    local pid
    for pid in ${SRISKD:-} ${STARTED:-}; do
        kill -KILL "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    cat sriskd.log 2>/dev/null || true
    rm -rf "$CLUSTER/srisk"
    cp "$CLUSTER/etc/srisk.conf.base" "$SRISK_CONF"
    revive munged slurmdbd slurmctld
    squeue -h -o %A | xargs -r scancel
    await is_empty squeue -h
    sinfo -hR -o %N | xargs -r -I{} scontrol update NodeName={} State=resume
    await is_empty out_of_service
}

is_empty() {
    local printed
    printed=$("$@") && equals "$printed" ""
}

out_of_service() {
    sinfo -hN -o '%N %t' | awk '$2 != "idle"'
}

pid_of() {
    cat "$CLUSTER/run/$1.pid"
}

is_gone() {
    ! kill -0 "$1"
}

stop_daemon() {
    local pid
    pid=$(pid_of "$1")
    kill "$pid"
    await is_gone "$pid"
}

# Thaws or starts each daemon.
revive() {
    local name
    for name; do
        kill -CONT "$(pid_of "$name" 2>/dev/null)" 2>/dev/null || start-daemon "$name"
    done
    await sinfo
}

# configure LINE...; the log is trusted unless SOURCE says otherwise.
configure() {
    {
        cat "$CLUSTER/etc/srisk.conf.base"
        printf '%s\n' "${SOURCE:-Log=$WORK/messages Trust=yes}" PollInterval=0.5 "$@"
    } >"$SRISK_CONF"
}

launch_sriskd() {
    sriskd >>sriskd.log 2>&1 3>&- &
    SRISKD=$!
}

start_sriskd() {
    configure "$@"
    launch_sriskd
    await holds '.[0] | .state == "ready" and .slurm == "ok"' show status
}

kill_sriskd() {
    kill -KILL "$SRISKD"
    wait "$SRISKD" || true
}

# Returns once sriskd has read the whole log, and has decided on news from Slurm that came after.
settle() {
    local second=$EPOCHSECONDS
    line marker "app: $RANDOM" >>messages
    local now=$EPOCHREALTIME
    await holds ".[0].last_line >= $second" show node marker
    await holds ".[0].slurm_read > $now + 1.2" show status
}

reason_of() {
    sinfo -h -n "$1" -o %E
}

is_drained() {
    contains "$(sinfo -h -n "$1" -o %T)" drain
}

in_service() {
    lacks "$(sinfo -h -n "$1" -o %T)" drain
}

# has_action ACTION STATUS [PART-OF-REASON [COUNT]]
has_action() {
    holds "map(select(.action == \"$1\" and .status == \"$2\" and (.reason | contains(\"${3:-}\")))) | length ${4:-> 0}" show actions
}

# How often slurmctld has logged something during this test.
controller_logged() {
    tail -n "+$FIRST_LOG_LINE" "$CLUSTER/log/slurmctld.log" | grep -c -- "$1" || true
}

# How many requests to change anything slurmctld has ever had.
writes() {
    sdiag | awk '/REQUEST_(UPDATE_|KILL_JOB|JOB_NOTIFY|JOB_REQUEUE|REBOOT|CANCEL_JOB_STEP)/ { sub(/.*count:/, ""); n += $1 } END { print n + 0 }'
}

job_field() {
    squeue -h -j "$1" -O "$2:40" | xargs
}

# Submits a job that notes each USR1 in its output and runs until it is ended. Sets JOB and NODE.
start_job() {
    # shellcheck disable=SC2016
    JOB=$(sbatch --parsable -o job.%j "$@" --wrap 'trap "echo signalled" USR1; echo "started on $SLURMD_NODENAME"; while :; do sleep 0.1; done')
    await grep -q started "job.$JOB"
    NODE=$(job_field "$JOB" BatchHost)
    export NODE
}

needs_root() {
    ((EUID == 0)) || skip "it takes root to be another user"
}

as_user() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
}
