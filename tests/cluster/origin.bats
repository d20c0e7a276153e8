#!/usr/bin/env bats
# The shipped rsyslog files, on real rsyslogd and journald processes, against an ordinary user who forges lines.
load cluster

SHIPPED=$BATS_TEST_DIRNAME/../../contrib/rsyslog

# start_rsyslog NAME, with its configuration on standard input; paths are moved into the test's directory.
start_rsyslog() {
    sed "s|/etc/srisk/|$WORK/|; s|/var/log/srisk/cluster.log|$WORK/messages|; s|\"/dev/log\"|\"$WORK/dev-log\"|; s|fileGroup=\"slurm\"||
        s|load=\"imklog\"|& LogPath=\"$WORK/kmsg\"|; s|interval=\"300\"|interval=\"1\"|" >"$1.conf"
    rsyslogd -n -i NONE -f "$1.conf" >"$1.log" 2>&1 3>&- &
    STARTED+=" $!"
}

start_centre() {
    needs_root
    printf %s "secret$RANDOM" | install -m 600 /dev/stdin log.key
    start_rsyslog centre <"$SHIPPED/centre.conf"
    SOURCE="Log=$WORK/messages Trust=origin" start_sriskd Mode=enforce "$ROOMY"
}

# The messages of a failure's signs and of the failure, with no time or host.
forgeries() {
    { signs x && line x "$GPU_LOST"; } | cut -d' ' -f4-
}

forge_through() {
    forgeries | as_user logger -u "$1" -t kernel -p kern.emerg
    forgeries | while read -r text; do
        as_user socat -u - "UNIX-SENDTO:$1" <<<"<0>kernel: $text"
    done
    printf '<0>kernel: %s %09000d\n' "${GPU_LOST#kernel: }" 0 | as_user socat -b 10000 -u - "UNIX-SENDTO:$1"
    await prints 13 grep -c 'by="user".*\(nvme\|Xid\)' messages
}

@test "with imklog, a user's forgeries cause no action, and the kernel's line does" {
    start_centre
    mkfifo kmsg
    exec 5<>kmsg
    { echo 'global(localHostname="n1")' && cat "$SHIPPED"/node-{imklog,forward}.conf; } >node.in
    start_rsyslog node <node.in
    await test -S dev-log
    forge_through "$WORK/dev-log"
    forgeries | while read -r text; do
        echo "<0>1 $(date +%FT%TZ) n2 kernel - - [key@32473 k=\"guess\" by=\"kernel\"] $text"
        echo "<0>1 $(date +%FT%TZ) n3 kernel - - [origin@32473 by=\"kernel\"] $text"
        echo "<0>$(date '+%b %e %T') n4 kernel: $text"
    done | as_user socat -u - TCP:127.0.0.1:5514
    await has_action drain held "origin unproved" ">= 3"
    await grep -q srisk-heartbeat messages
    settle
    is_empty out_of_service
    holds '.[0].state == "ok"' show node n1
    lacks "$(cat messages)" secret
    echo "<0>${GPU_LOST#kernel: }" >&5
    await is_drained n1
}

start_journald() {
    mount -t tmpfs journal /run
    [[ ! -d /var/log/journal ]] || mount -t tmpfs journal /var/log/journal
    [[ -s /etc/machine-id ]] || skip "journald needs a machine id"
    unshare --uts sh -c 'hostname n1; exec /lib/systemd/systemd-journald' >journald.log 2>&1 3>&- &
    STARTED+=" $!"
    await test -S /run/systemd/journal/dev-log
}

@test "with imjournal, a user's forgeries cause no action" {
    start_centre
    start_journald
    { echo 'global(localHostname="n1") module(load="imjournal" IgnorePreviousMessages="off")' && cat "$SHIPPED"/node-{imjournal,forward}.conf; } >node.in
    start_rsyslog node <node.in
    forge_through /run/systemd/journal/dev-log
    logger -u /run/systemd/journal/dev-log -t probe from root
    await grep -q 'probe .*by="system"' messages
    settle
    has_action alarm noted "" "== 0"
}

@test "the journal is followed live and across a restart, and its files can be imported" {
    needs_root
    start_journald
    echo 'drain probe probe ^broken' >rules
    SOURCE=Journal=system start_sriskd Mode=enforce "RuleFile=$WORK/rules"
    local socket=/run/systemd/journal/dev-log
    { forgeries && echo broken; } | as_user logger -u "$socket" -t kernel
    as_user logger -u "$socket" -t probe broken
    await holds 'map(select(.tag == "probe")) | length == 1' parse /run/log/journal
    kill_sriskd
    SOURCE=Journal=system start_sriskd Mode=enforce "RuleFile=$WORK/rules"
    has_action alarm noted "" "== 0"
    logger -u "$socket" -t probe broken
    await is_drained n1
    holds '.[0].lines.read > 8' import /run/log/journal
}
