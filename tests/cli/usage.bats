#!/usr/bin/env bats
load ../helpers

commands() {
    srisk --help | awk '/^  [a-z]/ { print $1 }'
}

@test "every command has help with an example" {
    for command in $(commands); do
        prints Example: srisk "$command" --help
    done
}

@test "a mistake gets a suggestion and status 2" {
    run -2 srisk improt x
    contains "$output" "did you mean import?"
    refuses "did you mean status?" srisk show statsu
    refuses "did you mean since?" srisk replay nodes --snice now
    refuses "train takes no --pattern" srisk train --pattern x
    refuses "is not a time" srisk replay nodes --since soon
    refuses "did you mean risk?" srisk --state "$HISTORY/state" replay nodes -o rsik
}

@test "tables take hostlists, fields, sorting and Slurm's other options" {
    run --separate-stderr srisk --state "$HISTORY/state" show nodes 'sim[009-011]' -o node,state --sort -node -P
    equals "$(cut -d'|' -f1 <<<"$output" | xargs)" "NODE sim011 sim010 sim009"
    holds '. == [{node: "sim001"}]' --state "$HISTORY/state" show nodes sim001 -o node
    refuses "knows no node x" srisk --state "$HISTORY/state" show node x
}

@test "a summary gives each state's nodes as a hostlist" {
    holds '(map(.count) | add) == 5 and (.[0].nodes | startswith("sim[0"))' --state "$HISTORY/state" show nodes 'sim[001-005]' -s
}

@test "colour is for a terminal, and not under NO_COLOR" {
    local command="srisk --state $HISTORY/state replay nodes"
    contains "$(NO_COLOR='' script -qc "$command" /dev/null)" $'\e[1;31m'
    lacks "$(NO_COLOR=1 script -qc "$command" /dev/null)" $'\e'
    lacks "$($command)" $'\e'
}

@test "with no daemon, asking says so, and the configuration can still be shown" {
    refuses "cannot reach sriskd" srisk --state "$BATS_TEST_TMPDIR" pause
    printf '%s\n' 'Log="/a b" Trust=yes' 'NodeName=n[1-2] Mode=enforce' >"$BATS_TEST_TMPDIR/conf"
    srisk --config "$BATS_TEST_TMPDIR/conf" show config >"$BATS_TEST_TMPDIR/shown"
    equals "$(srisk --config "$BATS_TEST_TMPDIR/shown" show config)" "$(cat "$BATS_TEST_TMPDIR/shown")"
    grep -q 'Log="/a b" Trust=yes' "$BATS_TEST_TMPDIR/shown"
}

@test "sriskd checks its configuration" {
    sriskd --check --config "$BATS_TEST_DIRNAME/../../contrib/srisk.conf"
    echo 'Log=x Pattern=(' >"$BATS_TEST_TMPDIR/conf"
    refuses "bad pattern" sriskd --check --config "$BATS_TEST_TMPDIR/conf"
}

@test "the manual has every command, option and key" {
    local docs=$BATS_TEST_DIRNAME/../../docs word
    for word in $(commands) $(for command in $(commands); do srisk "$command" --help; done | grep -oE ' --[a-z0-9-]+' | sort -u); do
        sed 's/\\-/-/g' "$docs/srisk.1" | grep -qwF -- "$word" || fail "srisk.1 lacks $word"
    done
    printf '%s\n' Log=x NodeName=y >"$BATS_TEST_TMPDIR/conf"
    for word in $(srisk --config "$BATS_TEST_TMPDIR/conf" show config --json | jq -r '.Sources[0] + .Scopes[0] + del(.Sources, .Scopes) | keys[]'); do
        grep -qE "^\.B.*\b$word\b" "$docs/srisk.conf.5" || fail "srisk.conf.5 lacks $word"
    done
}
