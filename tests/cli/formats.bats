#!/usr/bin/env bats
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# The given keys of each line that `parse` reads, joined by "|".
parsed() {
    srisk parse --json "${@:2}" | jq -r "[$1] | map(tostring) | join(\"|\")"
}

@test "every spelling of syslog, mixed in one file, gives the same record" {
    cat >log <<'EOF'
2026-01-14T08:00:05Z cn1 app[7]: hello there
2026-01-14T08:00:05+00:00 cn1 app[7]: hello there
2026-01-14T09:00:05.000+0100 cn1.example.org app[7]: hello there
2026-01-14T02:30:05-05:30 CN1 app[7]: hello there
2026-01-14t10:00:05+02 cn1 app[7]: hello there
2026-01-14 08:00:05 cn1 app[7]: hello there
Jan 14 08:00:05 cn1 app[7]: hello there
<13>Jan 14 08:00:05.000000 cn1 app[7]: hello there
<13>1 2026-01-14T08:00:05Z cn1 app 7 - - hello there
<13>1 2026-01-14T08:00:05Z cn1 app 7 ID [a@1 x="]\"" y="2"][b@1] hello there
{"__REALTIME_TIMESTAMP":"1768377605000000","_HOSTNAME":"cn1","SYSLOG_IDENTIFIER":"app","MESSAGE":"hello there"}
EOF
    equals "$(parsed .time,.node,.tag,.message log | uniq -c | xargs)" "11 1768377605|cn1|app|hello there"
}

@test "a journal's message may be null, bytes or several lines, as in its short form" {
    local entry='{"__REALTIME_TIMESTAMP":"1768377605000000","_HOSTNAME":"cn1","_COMM":"app","MESSAGE":%s}\n'
    # shellcheck disable=SC2059
    printf "$entry" null '[104,105,255]' '"one\n  two"' >json
    equals "$(parsed .tag,.message json)" $'app|\napp|hi\\xff\napp|one\napp|two'
    printf '%s\n' '-- Boot 5f13 --' '2026-01-14T08:00:05+0000 cn1 app[7]: one' '                    two' >short
    equals "$(parsed .time,.tag,.message short)" "$(parsed .time,.tag,.message json | tail -n 2)"
}

@test "dmesg and console logs take their node from --node or from the file's name" {
    echo '[Wed Jan 14 08:00:05 2026] NMI watchdog: BUG: soft lockup - CPU#1 stuck for 22s!' >dmesg
    echo 'kern  :emerg : 2026-01-14T08:00:05,000000+00:00 NMI watchdog: BUG: soft lockup - CPU#1 stuck for 22s!' >cn1.dmesg
    echo '2026-01-14T08:00:05,000000+00:00 NMI watchdog: BUG: soft lockup - CPU#1 stuck for 22s!' >dmesg-cn1.log
    printf '%s\r\n' '<ConMan> Console [cn1] log opened at 2026-01-14 07:00:00 UTC.' \
        '2026-01-14 08:00:05 NMI watchdog: BUG: soft lockup - CPU#1 stuck for 22s!' >console.cn1-20260115
    equals "$(parsed .time,.node,.tag,.failure cn1.dmesg dmesg-cn1.log console.* | uniq -c | xargs)" "3 1768377605|cn1|kernel|true"
    equals "$(parsed .node,.failure --node cn9 - <dmesg)" "cn9|true"
    refuses "name one with --node" srisk parse dmesg
}

@test "input with no wall-clock time is refused, with the remedy" {
    refuses "use dmesg -T" srisk parse --node n - <<<'[   12.345678] eth0: link up'
    refuses "use dmesg -T" srisk parse --node n - <<<'6,3964,206764307,-;eth0: link up'
}

@test "a pattern reads any other form" {
    printf '9 node-7 fan 1077804742 too slow\r\nnoise\n' >log
    run --separate-stderr parsed .line,.time,.node,.tag,.message --pattern '^\d+ (?<node>\S+) (?<tag>\S+) (?<time>\d+) (?<message>.*)' log
    equals "$output" "1|1077804742|node-7|fan|too slow"
    contains "${stderr:?}" "log:2, as it does not match the pattern: noise"
    refuses "no group (?<message>" srisk parse --pattern '(?<time>.)' log
    refuses "bad pattern" srisk parse --pattern '(' log
}

@test "lines with no year cross New Year, whenever the file was last touched" {
    printf '%s a x: y\n' 'Oct  1 00:00:00' 'Dec 31 23:59:59' 'Jan  1 00:00:01' 'Dec 31 23:59:58' 'Sep  4 00:00:00' 'Jan 14 00:00:00' >log
    local dates='.time | todate[:10]' expected='2024-10-01 2024-12-31 2025-01-01 2024-12-31 2024-09-04 2025-01-14'
    for touched in 2025-01-14 2025-11-20 2026-01-02; do
        touch -d "$touched" log
        equals "$(parsed "$dates" log | xargs)" "$expected"
    done
    cp log log-20250115
    equals "$(parsed "$dates" log-20250115 | xargs)" "$expected"
    equals "$(parsed "$dates" --year 2019 log | sed -n '1p;$p' | xargs)" "2019-10-01 2020-01-14"
}

@test "daylight saving's repeated hour runs on, and its skipped hour is read" {
    printf '%s a x: y\n' 'Mar 30 02:30:00' 'Jul  1 12:00:00' 'Oct 26 02:10:00' 'Oct 26 02:50:00' 'Oct 26 02:49:59' \
        'Oct 26 02:10:00' 'Oct 26 02:50:00' 'Oct 26 03:10:00' >log
    equals "$(TZ=Europe/Berlin parsed '.time | todate[11:16]' --year 2025 log | xargs)" "01:30 10:00 00:10 00:50 00:49 01:10 01:50 02:10"
}

@test "repeats are expanded, and the kernel's uptime is dropped" {
    printf '2026-01-14T08:00:0%s\n' '1Z a kernel: [  12.345678] first' '2Z b app: second' '3Z a last message repeated 4 times' \
        '4Z b app: message repeated 2 times: [ third]' >log
    equals "$(parsed .node,.tag,.message,.count log | xargs)" "a|kernel|first|1 b|app|second|1 a|kernel|first|4 b|app|third|2"
}

@test "CRLF, a byte-order mark, blank lines, NULs, bad UTF-8 and a missing newline lose nothing" {
    local at=2026-01-14T08:00:00Z
    printf '\xef\xbb\xbf%s a x: one\r\n\r\n\n%s a x: tw\0\0\0\0%s a x: th\xffree \033[2J\n%s a x: fo' "$at" "$at" "$at" "$at" >log
    equals "$(parsed .message log)" $'one\ntw\nth\\xffree \\x1b[2J\nfo'
}

@test "a line past the limit is cut, and said to be" {
    { printf '2026-01-14T08:00:00Z a x: %01000000d\n' 0 && line a 'x: next'; } >log
    holds '.[0].lines | .read == 2 and .cut == 1' --state st import log
}

@test "parse keeps codes apart from the template" {
    for code in 13 13 94; do
        line a "kernel: NVRM: Xid (PCI:0000:3b:00): $code, pid=$RANDOM, channel 7"
    done >log
    equals "$(parsed .template log | uniq)" 'kernel: NVRM: Xid (PCI:<*>): <*>, pid=<*>, channel <*>'
    equals "$(parsed '.codes[]' log | xargs)" "13 13 94"
}
