#!/usr/bin/env bats
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

as_log() {
    sed 's/^/2026-01-14T08:00:00Z a /' >log
}

@test "lockups, panics and dead hardware are failures in each kernel's spelling" {
    as_log <<'EOF'
kernel: BUG: soft lockup detected on CPU#1!
kernel: BUG: soft lockup - CPU#1 stuck for 67s! [a:1]
kernel: [ 99.000001] NMI watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [a:1]
kernel: watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [a:1]
kernel: NMI Watchdog detected LOCKUP on CPU 1
kernel: BUG: NMI Watchdog detected LOCKUP on CPU1, ip 0
kernel: NMI watchdog: Watchdog detected hard LOCKUP on cpu 1
kernel: watchdog: CPU 1 self-detected hard LOCKUP @ f+0x1/0x2
kernel: watchdog: CPU 1 Hard LOCKUP
kernel: Kernel panic - not syncing: Fatal exception
kernel: ---[ end Kernel panic - not syncing: Fatal exception ]---
kernel: EDAC MC0: 1 UE memory read error on DIMM_A1 (channel:0 page:0x1)
kernel: EDAC MC0: UE page 0x1, offset 0x0, grain 8, row 1, labels "": x
kernel: MCE: Killing a:1 due to hardware memory corruption fault at 7f00
kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
kernel: NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.
kernel: NVRM: Xid (PCI:0000:3b:00): 48, pid=1, An uncorrectable double bit error (DBE) has been detected
EOF
    holds 'length == 17 and map(select(.failure | not)) == []' parse log
}

@test "a job's own trouble, and lines that only quote a failure, are none" {
    as_log <<'EOF'
kernel: NVRM: Xid (PCI:0000:3b:00): 13, pid=1, Graphics Exception
kernel: NVRM: Xid (PCI:0000:3b:00): 31, pid=79, MMU Fault
kernel: Memory cgroup out of memory: Killed process 1 (a)
kernel: EDAC MC0: 1 CE memory read error on DIMM_A1 (channel:0 page:0x1)
kernel: reboot: Restarting system
kernel: soft lockup[12]: segfault at 0 ip 0 sp 0 error 4
kernel: Kernel panic: x[12]: segfault at 0 ip 0 sp 0 error 4
kernel: 1 UE x on (y)[12]: segfault at 0 ip 0 sp 0 error 4
kernel: Kernel panic: x invoked oom-killer: gfp_mask=0x1
sudo[1]: ops : COMMAND=/usr/bin/grep 'BUG: soft lockup' /var/log/messages
sshd[1]: Invalid user kernel: Kernel panic - not syncing: x from 10.0.0.1
mira[1]: watchdog: BUG: soft lockup - CPU#1 stuck for 22s!
EOF
    holds 'length == 12 and map(select(.failure)) == []' parse log
}

@test "the journal's trusted fields decide who is the kernel" {
    local panic='Kernel panic - not syncing: x'
    local entry='{"__REALTIME_TIMESTAMP":"1768377605000000","_HOSTNAME":"a","SYSLOG_IDENTIFIER":"kernel","MESSAGE":"%s",%s}\n'
    # shellcheck disable=SC2059
    printf "$entry" "$panic" '"_TRANSPORT":"kernel"' "$panic" '"_TRANSPORT":"syslog","_UID":"0"' \
        "$panic" '"_TRANSPORT":"syslog","_UID":"1000"' "bad file name\\n$panic" '"_TRANSPORT":"kernel"' >log
    holds 'map(.failure) == [true, false, false, false, false] and map(.origin)[:3] == ["kernel", "system", "user"]' parse log
}

@test "a site's rules come first, and apply to history that is already stored" {
    { line a 'raidd: array lost' 60 && line b "$LOCKUP" 60; } >log
    srisk --state st import log
    printf '%s\n' 'hardware raid raidd ^array lost' 'normal noisy kernel ^watchdog' 'reason planned ^ticket' >rules
    echo "RuleFile=$PWD/rules" >conf
    holds 'map([.node, .source, .kind]) == [["a", "rule", "raid"]]' --config conf --state st replay nodes
    printf '%s\n' 'NodeName|Start|End|State|Reason' 'a|2026-01-01T00:00:00|Unknown|DOWN|Ticket 7' >events
    holds '.[0].reasons == [{class: "planned", reason: "Ticket 7", count: 1}]' --config conf --state st import --events events
    echo 'failure x kernel (' >>rules
    refuses "rules:4: bad pattern" srisk --config conf parse log
}
