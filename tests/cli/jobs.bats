#!/usr/bin/env bats
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$HISTORY/state" st
}

@test "the job model beats the user's last outcome, and the logs improve it" {
    holds '.[0].forecasts | map(.auc) as [$start, $last, $survivors, $later, $blind]
        | $start > $last + 0.03 and $later > $survivors + 0.05 and $later > $blind + 0.05' --state st evaluate jobs
}

@test "it works with accounting alone" {
    cut -d'|' -f1-8,11 "$HISTORY/jobs" >dump
    srisk --state alone import --jobs dump
    holds 'map(.model) == ["jobs"] and .[0].auc > 0.7' --state alone train
    holds 'length > 100 and all(.states | add | . > 0.999 and . < 1.001)' --state alone replay jobs --since now-7days
    refuses "jobs have log lines" srisk --state alone evaluate jobs --protocol paper
    head -n 50 dump >few
    srisk --state few.state import --jobs few
    refuses "training needs 100" srisk --state few.state train
}

@test "a long replay lists each job once, under one heading" {
    awk -v now="$(date +%s)" 'BEGIN {
        print "JobID|User|Start|End|State"
        for (job = 1; job <= 25000; job++) {
            start = now - 86400 + 7 * int(job / 7)
            print job "|u" job % 9 "|" start "|" start + job % 900 "|" (job % 9 ? "COMPLETED" : "FAILED")
        }
    }' >dump
    srisk --state long import --jobs dump
    cp st/jobs.model long
    srisk --state long replay jobs -P >paged
    srisk --state long replay jobs -P --sort time | cmp - paged
    [[ $(grep -c '|COMPLETED|-|-|-$\||FAILED|unknown|-|-$' paged) == 25000 && $(wc -l <paged) == 25001 ]]
}

@test "nothing known only later reaches a forecast" {
    local cut forecasts='map({job, problem, states})'
    cut=$(date -d -8days +%FT%T)
    awk -v cut="$cut" '$1 < cut' "$HISTORY/messages" >messages
    awk -F'|' -v OFS='|' -v cut="$cut" 'NR > 1 && $3 >= cut { $3 = "Unknown" } NR == 1 || $2 < cut' "$HISTORY/events" >events
    awk -F'|' -v OFS='|' -v cut="$cut" 'NR > 1 && $7 >= cut { $7 = "Unknown"; $11 = "RUNNING" } NR == 1 || $6 < cut' "$HISTORY/jobs" >dump
    srisk --state cut import --jobs dump --events events messages
    cp st/*.model cut
    for age in 0 5; do
        equals "$(srisk --state cut replay jobs --since now-9days --until "$cut" --at "$age" --json | jq -cs "$forecasts")" \
            "$(srisk --state st replay jobs --since now-9days --at "$age" --json | jq -cs "map(select(.time < $(date -d "$cut" +%s))) | $forecasts")"
    done
}

@test "a job that died of its node is blamed on it, and one that crashed on itself" {
    holds 'map(select(.state == "NODE_FAIL")) | length > 50 and all(.cause == "node" and .cause_node)' --state st replay jobs
    holds 'map(select(.state == "FAILED").cause) | any(. == "node") and (map(select(. == "job")) | length) > 0.9 * length' --state st replay jobs
    local job node
    IFS='|' read -r job node < <(grep -m 1 NODE_FAIL "$HISTORY/jobs" | cut -d'|' -f1,10)
    holds ".[0] | .cause_node == \"$node\" and (.timeline | length) == 4" --state st show job "$job"
}

@test "on a shared node, a line belongs to the job that it names" {
    printf '%s\n' 'job step slurmstepd ^error' >rules
    echo "RuleFile=$PWD/rules" >conf
    local from to
    from=$(date -d -1hour +%FT%T) to=$(date -d -20min +%FT%T)
    {
        echo 'JobID|Start|End|State|NodeList'
        printf "%s|$from|$to|FAILED|%s\n" 900001 shared 900002 shared 900003 other 900004 other
    } >dump
    { line shared 'slurmstepd[1]: error: StepId=900002.0 crashed' 2400 && line other 'slurmstepd[1]: error: StepId=900001.0 crashed' 2400; } >log
    srisk --state st import --jobs dump log
    holds 'map(.cause) == ["unknown", "job", "unknown", "unknown"]' --config conf --state st replay jobs --since now-1day
}

@test "the job paper's protocol has its sets, tasks, importance, early prediction and cancelled jobs" {
    "$BUILD/contrib/simulate" . 12 12
    srisk --state small import --jobs jobs messages
    holds '.[0] | (.scores | length) == 33 and (.early | length) == 32 and (.cancelled | map(.share) | add) > 0.999 and .trials == 1
        and (.scores | map(select(.task == "okay against problem" and .features == "tf-idf"))[0].f1 > 0.9)
        and (.importance | any(.feature == "segfault"))' --state small evaluate jobs --protocol paper --trials 1
}
