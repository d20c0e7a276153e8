#!/usr/bin/env bats
load ../helpers

CONTRIB=$BATS_TEST_DIRNAME/../../contrib

@test "systemd accepts the installed units, and finds them well sandboxed" {
    local root=$BATS_TEST_TMPDIR/root unit
    make --silent -C "$BUILD" install DESTDIR="$root" >/dev/null
    cd "$root"/usr/local/lib/systemd/system
    sed -i "s|=/usr/local|=$root/usr/local|" ./*.service
    equals "$(systemd-analyze verify --man=no ./* 2>&1)" ""
    for unit in ./*.service; do
        systemd-analyze security --offline=yes --threshold=25 "$unit" >/dev/null
    done
    grep -x 'optional /usr/local/lib/srisk/spank_srisk.so' "$root/usr/local/share/srisk/plugstack.conf"
}

# shellcheck disable=SC2034  # the completion reads them
completions() {
    local COMP_WORDS=(srisk "$@") COMP_CWORD=$#
    _srisk srisk "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, words and options" {
    # shellcheck source=contrib/completion/srisk
    source "$CONTRIB/completion/srisk"
    equals "$(completions --state st re)" "replay resume release report"
    equals "$(completions show j)" "jobs job"
    equals "$(completions train '')" "nodes jobs"
    equals "$(completions forecast n1 --top)" "--top-k --top-p"
    equals "$(completions --state '')" ""
}

@test "the job script in the manual is the one that the demo runs" {
    contains "$(<"$CONTRIB/../docs/jobs.md")" "$(<"$CONTRIB/checkpoint-job.sh")"
}

@test "the RPM spec has the version of the source" {
    equals "srisk $(awk '/^Version:/ { print $2 }' "$CONTRIB/srisk.spec")" "$(srisk --version)"
}
