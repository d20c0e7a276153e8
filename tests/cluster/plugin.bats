#!/usr/bin/env bats
load cluster

@test "the plugin reports node and job context" {
    start_sriskd
    stop_daemon n2
    start-daemon n2
    await holds ".[0] | .boot_id == \"$(cat /proc/sys/kernel/random/boot_id)\" and .kernel == \"$(uname -r)\"" show node n2
    JOB=$(sbatch --parsable -w n1 --wrap 'exit 3')
    await holds ".[0].jobs[0] | .job == $JOB and .uid == $EUID and .start > 0 and .end >= .start and .exit_code == \"3:0\"" show node n1
}

# Prints what a job's process and its slurmstepd have that the plugin could have left behind.
job_traces() {
    sbatch --wait -o traces --wrap 'ls /proc/self/fd; grep -E "^Sig(Blk|Ign|Cgt)" /proc/self/status; grep -E "^Sig(Ign|Cgt)" /proc/$PPID/status
        ls /proc/$PPID/fd | wc -l; srun echo ran' >/dev/null
    cat traces
}

@test "with sriskd dead, frozen or answering garbage, jobs run as with no plugin" {
    local expected
    mv "$CLUSTER/etc/plugstack.conf" plugstack.conf
    expected=$(job_traces)
    mv plugstack.conf "$CLUSTER/etc"
    contains "$expected" ran
    # A required plugin that failed would drain the node.
    sed -i s/^optional/required/ "$CLUSTER/etc/plugstack.conf"
    equals "$(job_traces)" "$expected"
    start_sriskd
    kill -STOP "$SRISKD"
    equals "$(job_traces)" "$expected"
    kill_sriskd
    socat "UNIX-LISTEN:$CLUSTER/srisk/sriskd.sock,unlink-early,fork" SYSTEM:'head -c 3000 /dev/urandom' 2>/dev/null 3>&- &
    export STARTED=$!
    equals "$(job_traces)" "$expected"
    echo nonsense >>"$SRISK_CONF"
    equals "$(job_traces)" "$expected"
    sed -i s/^required/optional/ "$CLUSTER/etc/plugstack.conf"
    await is_empty out_of_service
}

@test "the plugin starts no thread, sets no handler, and exports and links the least" {
    local plugin
    plugin=$(find "$CLUSTER/root" -name spank_srisk.so)
    run ! grep -E 'pthread_create|sigaction|signal|fork' <(nm -Du "$plugin")
    is_empty awk '$3 !~ /^(slurm_spank_|plugin_|spank_plugin_)/' <(nm -D --defined-only "$plugin")
    for program in "$plugin" "$CLUSTER/bin/srisk"; do
        is_empty awk '/NEEDED/ && $2 !~ /^lib(c|m|munge|jansson)\./' <(objdump -p "$program")
    done
}
