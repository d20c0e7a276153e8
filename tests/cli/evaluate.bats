#!/usr/bin/env bats
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$HISTORY/state" st
}

@test "evaluate sets the model beside its baselines, in node-hours too, and installs nothing" {
    echo Steps=300 >conf
    holds '.[0] | (.methods | INDEX(.method)) as $m | (.verdict | test("has earned the right"))
        and $m.model.f1 > 0.8 and $m.model.f1 > $m["failure history"].f1 + 0.3 and $m.model.precision.low < $m.model.precision.value
        and $m.model.drains > 20 and ($m.model | .saved - .lost - .net.value | fabs) < 0.1 and $m.model.checkpointing > 0
        and $m["rules alone"].alarms == 0 and $m["rules alone"].drains > 0 and .detected < .failures
        and $m["failure history"].net.value < $m.model.net.value and (.calibration | length) > 0' --config conf --state st evaluate nodes
    cmp st/nodes.model "$HISTORY/state/nodes.model"
}

@test "the paper's protocol reports continuations, its table and a sweep of temperature" {
    echo Steps=100 >conf
    holds '.[0] | (.all_events | length) == 4 and (.temperatures | length) == 5 and (.greedy | map(.events)) == [1, 4, 16]
        and (.greedy[0] | .mcc > 0.7 and .risk_head_mcc > 0.7 and (.fn_rate + .failure_recall - 1 | fabs) < 1e-5)' \
        --config conf --state st evaluate nodes --protocol paper
}

@test "the paper's preset learns, saves, loads and decodes" {
    [[ -z ${SANITIZED:-} ]] || skip "too slow under the sanitizers"
    "$BUILD/contrib/simulate" . 20 30
    srisk --state small import --events events messages
    echo 'Steps=50 BatchSize=2' >conf
    holds '.[0] | .installed and .last_loss < .first_loss' --config conf --state small train nodes --preset paper
    (($(stat -c %s small/nodes.model) > 180000000))
    holds 'length == 30' --state small forecast sim001 --count 30
}
