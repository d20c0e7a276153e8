#!/usr/bin/env bats
load cluster

CONTRIB=$BATS_TEST_DIRNAME/../../contrib

# finds CHECK STATE TEXT
finds() {
    srisk doctor --json >findings || true
    jq -es --arg text "$3" "any(.check == \"$1\" and .state == \"$2\" and (\"\(.finding) \(.remedy)\" | contains(\$text)))" findings ||
        fail "$(cat findings)"
}

metrics() {
    curl --silent --fail --noproxy '*' 127.0.0.1:9830/metrics
}

@test "check gives Nagios's codes, and for NHC fails only a drain that the policy approved" {
    run -3 srisk check n1
    run -0 srisk check --nhc n1
    start_sriskd Mode=enforce "NodeName=n3 Mode=observe"
    { line n1 "app: hello" && line n2 "$GPU_LOST" && signs n3; } >>messages
    await has_action drain "done"
    await has_action drain observed
    run -0 srisk check n1
    contains "$output" "SRISK OK: n1 is ok | risk="
    run -2 srisk check n2
    run -1 srisk check n3
    run -3 srisk check n4
    SLURMD_NODENAME=n3 run -1 srisk check
    run -2 srisk check 'n[1-4]'
    run -2 srisk check --nhc n2
    run -0 srisk check --nhc 'n[1,3-4]'

    line n1 "$GPU_LOST" >>messages
    await has_action drain held MaxDrainPercent
    run -0 srisk check --nhc n1
    run -0 srisk check --nhc no-such-node
    run -0 srisk --config /no/such/file check --nhc n2
    kill -STOP "$SRISKD"
    run -0 srisk check --nhc n2
}

@test "metrics pass promtool, and have all that the alerts and the dashboard ask for" {
    start_sriskd Mode=enforce
    { signs n1 && line n2 "$GPU_LOST" && echo rubbish; } >>messages
    await prints "srisk_capped_drains_total 1" metrics
    await prints 'srisk_actions_total{action="drain",status="done"} 1' metrics
    metrics >scraped
    promtool check metrics <scraped
    promtool check rules "$CONTRIB/prometheus/alerts.yml"
    jq '{groups: [{name: "dashboard", rules: [.panels[].targets[].expr] | to_entries | map({record: "r\(.key)", expr: .value})}]}' \
        "$CONTRIB/prometheus/grafana.json" >panels.yml
    promtool check rules panels.yml
    while read -r name; do
        grep -q "^${name}[ {]" scraped || fail "there is no $name"
    done < <(grep -ohE 'srisk_[a-z_]+' "$CONTRIB"/prometheus/*)
    grep -E '^srisk_node_risk\{node="n1"\} (0\.[5-9]|1)' scraped
    grep -Fx 'srisk_source_unreadable_lines_total{source="1"} 1' scraped
    equals "$(ss -Hltn 'sport = :9830' | awk '{ print $4 }')" 127.0.0.1:9830
}

@test "a metrics port that is taken does not stop sriskd" {
    start_sriskd Metrics=127.0.0.1:6817
    finds sriskd problem "cannot listen at 127.0.0.1:6817"
}

@test "doctor passes a sound site" {
    SOURCE="Log=$WORK/messages Trust=origin" start_sriskd Server=127.0.0.1:6830
    for node in n1 n2 n3 n4; do
        echo "<6>1 $(date -Ins | tr , .) $node app - - [origin@32473 by=\"system\"] hello"
    done >>messages
    await holds 'map(select(.state != "ok")) == [] and (map(.check) | unique | length) == 10' doctor
}

@test "doctor says how to mend sriskd, MUNGE, the logs and the model" {
    run -1 srisk doctor
    finds sriskd problem "systemctl enable --now sriskd"
    rm "$CLUSTER"/srisk/*.model
    SOURCE="Log=$WORK/messages" start_sriskd Mode=enforce "Log=$WORK/absent" "Log=$WORK/forwarded Trust=origin"
    { line stranger "app: hello" && seq 20; } >>messages
    line n1 "app: hello" >forwarded
    await finds logs problem "20 of 21 lines were unreadable"
    finds logs problem "$WORK/absent"
    finds hosts warning "not Slurm's: stranger"
    finds origin problem "messages proves no origin"
    await finds origin problem "forwarded: 1 lines came with no proof"
    finds model warning "there is no model"
    stop_daemon munged
    finds munge problem "start munged"
}

@test "doctor finds a plugin that is missing, required, or built for another Slurm" {
    local stack=$CLUSTER/etc/plugstack.conf
    cp "$stack" original
    : >"$stack"
    finds plugin warning "has no line for spank_srisk.so"
    sed s/^optional/required/ original >srisk.line
    echo "include $WORK/*.line" >"$stack"
    finds plugin problem "the plugin is required"
    cc -shared -o spank_srisk.so -x c - <<<'const char plugin_name[] = "srisk", plugin_type[] = "spank"; const unsigned plugin_version = 0x140b00;'
    echo "optional $WORK/spank_srisk.so" >"$stack"
    finds plugin problem "Incompatible Slurm plugin"
    cp original "$stack"
}

@test "doctor finds a sriskd without rights in Slurm" {
    needs_root
    chown -R nobody "$CLUSTER/srisk"
    configure SlurmUser=nobody
    setpriv --reuid=nobody --regid=nogroup --clear-groups sriskd >sriskd.log 2>&1 3>&- &
    export STARTED=$!
    await finds rights problem "full rights only to root"
}
