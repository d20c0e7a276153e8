#!/usr/bin/env bats
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    head -n 3000 "$HISTORY/messages" >log
    printf '%s\n' 'JobID|JobName|User|Start|End|State|NodeList' '7|a b|ana|2026-01-14T08:00:00|2026-01-14T09:00:00|FAILED|n[1-2]' \
        '8_1|c|bo|2026-01-14T08:30:00|Unknown|RUNNING|n3' >clean
}

jobs_from() {
    rm -rf st
    srisk --state st import --jobs "$1" >&2
    sqlite3 st/store.db 'SELECT id, name, user, start, end, state, nodes FROM jobs'
}

@test "import reports what it read, skipped and could not read" {
    printf '\nnonsense\n' >>log
    run srisk --state st import log
    contains "$output" "Log lines: 3000 read (3000 new), 1 skipped, 1 unreadable"
    contains "$output" "unreadable, log:3002, as it is in no known form; describe it with --pattern: nonsense"
    equals "$(stat -c %a st st/store.db | xargs)" "711 600"
    equals "$(sqlite3 st/store.db 'PRAGMA journal_mode; PRAGMA user_version' | xargs)" "wal 1"
}

@test "compressed, overlapping and empty files, in a directory, a glob or a pipe, give each line once" {
    mkdir -p logs/old
    sed -n 1,1000p log | gzip >logs/old/m.4.gz
    sed -n 900,1500p log | xz >logs/m.3.xz
    sed -n 1400,2000p log | zstd >logs/m.2.zst
    sed -n 2001,2500p log | bzip2 >logs/m.1.bz2
    sed -n 2400,3000p log | tac >logs/m
    touch logs/empty
    gzip </dev/null >logs/empty.gz
    holds '.[0].lines.new == 3000' --state st import logs
    holds '.[0].lines.new == 0' --state st import 'logs/m*'
    gzip <log | holds '.[0] | .lines.read == 3000 and .lines.new == 0 and .stored.lines == 3000' --state st import -
}

@test "bad input gives one message, and leaves the store as it was" {
    srisk --state st import --jobs clean
    local before
    before=$(sqlite3 st/store.db .sha3sum)
    gzip <log >checksum.gz
    printf X | dd of=checksum.gz bs=1 seek=$(($(stat -c %s checksum.gz) - 6)) conv=notrunc status=none
    for tool in gzip xz zstd bzip2; do
        "$tool" <log | head -c -40 >"short.$tool"
    done
    for damaged in checksum.gz short.*; do
        refuses "$damaged is damaged" srisk --state st import log "$damaged"
    done
    echo nonsense >nonsense
    refuses "cannot open missing: No such file" srisk --state st import log missing
    refuses "nonsense has no readable line" srisk --state st import log nonsense
    head -n 3 log | tr "\n" "\r" >old-mac
    refuses "ends its lines with CR alone" srisk --state st import old-mac
    refuses "it is empty" srisk --state st import /dev/null
    refuses "give Slurm's dumps to --jobs" srisk --state st import clean
    refuses "has no header line" srisk --state st import --events log
    echo Mdoe=enforce >conf
    refuses "conf:1: unknown key Mdoe; did you mean Mode?" srisk --config conf --state st import log
    equals "$(sqlite3 st/store.db .sha3sum)" "$before"
    refuses missing srisk --state new import missing
    [[ ! -e new ]]
}

@test "a damaged store is an error" {
    srisk --state st import log
    sqlite3 st/store.db "UPDATE blocks SET data = substr(data, 1, 200) || 'x' || substr(data, 202)"
    run ! srisk --state st replay nodes
    contains "$output" "a block of log lines is damaged"
    head -c 9000 log >st/store.db
    refuses "the file is damaged" srisk --state st import log
}

@test "sacct dumps give the same jobs however they were made or saved" {
    local expected
    expected=$(jobs_from clean)
    equals "$expected" $'7|a b|ana|1768377600000000|1768381200000000|1|n[1-2]\n8_1|c|bo|1768379400000000|0|7|n3'
    sed 's/$/|/' clean >v1
    sed 's/|/|#/g' clean >v2
    sed '1s/.*/\L&/; s/|/;/g; s/$/\r/; s/4T/4 /g' clean >v3
    { printf '\xef\xbb\xbfJobs of January\n\n' && tr '|' '\t' <clean && printf '\t\t\t\t\t\t\n'; } >v4
    sed 's/^/"/; s/|/","/g; s/$/"/' clean >v5
    awk -F'|' -v OFS='|' '{ print $6, $5, "x", $4, $1, $7, $3, $2 }' clean >v6
    sed '2a 7.batch|batch||2026-01-14T08:00:00|2026-01-14T09:00:00|FAILED|n1\n9|d|cy|None|Unknown|PENDING|None assigned' clean >v7
    sed '1s/^/Comment|/; 2s/^/two\n\nlines \xff|/; 3s/^/|/' clean >v8
    cat clean clean >v9
    for variant in v?; do
        equals "$variant $(jobs_from "$variant")" "$variant $expected"
    done
    sed 's/a b/a|b/' clean >piped
    contains "$(jobs_from piped)" "7|a|b|ana|1768377600000000"
}

@test "jobcomp/filetxt is read" {
    echo 'JobId=7 UserId=ana(1000) GroupId=g(1) Name=a b JobState=FAILED Partition=p TimeLimit=60 StartTime=2026-01-14T08:00:00' \
        'EndTime=2026-01-14T09:00:00 NodeList=n[1-2] NodeCnt=2 Tres=cpu=2,node=2 ExitCode=1:0' >jobcomp
    equals "$(jobs_from jobcomp)" "$(jobs_from clean | head -n 1)"
}

@test "a missing column or an ambiguous date is named, with the remedy" {
    cut -d'|' -f1-5 clean >partial
    refuses "partial has no column State; make it with: sacct -a -X" srisk --state st import --jobs partial
    sed 's|2026-01-14T|01/02/2026 |g' clean >dates
    refuses "a time is not like 2026-01-14T08:00:00" srisk --state st import --jobs dates
}

@test "import warns of periods that differ, and of a clock that is years off" {
    holds '.[0].warnings == []' --state all import --jobs "$HISTORY/jobs" --events "$HISTORY/events" "$HISTORY/messages"
    holds '.[0].warnings[0] | test("jobs cover a different period")' --state st import --jobs clean log
    sed -E '/ sim007 /s/^[0-9]{4}/2011/; / sim008 /s/^[0-9]{4}/2099/' "$HISTORY/messages" >skewed
    holds '.[0] | .lines.restamped > 0 and (.warnings[-1] | test("sim007, from 2011.*check its clock"))' \
        --state skewed.state import --events "$HISTORY/events" skewed
    holds '.[0].gate_open' --state skewed.state train nodes
}

@test "a clock that stays wrong does not pile its lines on one instant" {
    { echo "2024-03-01T10:00:00Z n1 app: right" && seq -f "1970-01-02T00:00:00Z n1 app: line %g" 1500; } >reset
    holds '.[0].lines | .read == 1001 and .restamped == 1000' --state st import reset
    srisk --state st import reset | grep -q '500 unreadable'
}

@test "a backup is a state directory" {
    srisk --state "$HISTORY/state" backup copy
    equals "$(srisk --state copy replay nodes --since now-12days)" "$(srisk --state "$HISTORY/state" replay nodes --since now-12days)"
    refuses "exists already" srisk --state "$HISTORY/state" backup copy
}
