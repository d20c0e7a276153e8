#!/usr/bin/env bats
load cluster

has_error() {
    holds ".[0].errors | any(.error | contains(\"$1\"))" show status
}

# With any that it has twice.
stored_lines() {
    sqlite3 "$CLUSTER/srisk/store.db" 'SELECT sum(lines) FROM blocks'
}

@test "kill -9 at any moment, and rotation while stopped, lose and double no line" {
    configure
    local round
    for round in {1..12}; do
        launch_sriskd
        seq 5000 | awk -v now="$(date +%FT%T)" -v round="$round" '{ printf "%s.%06dZ n1 app: %d\n", now, $1, round }' >>messages
        timeout "0.$((RANDOM % 30 + 10))e-$((round % 2))" tail -f /dev/null || true
        kill_sriskd
        ((round % 4)) || { gzip <messages >"messages.$round.gz" && : >messages; }
    done
    start_sriskd
    equals "$(stored_lines)" 60000
    holds '.[0].lines == 60000' show status
}

@test "kill -9 at any point of an action leaves it done once, and a second sriskd refuses to start" {
    start_sriskd Mode=enforce "$ROOMY"
    refuses "already running" sriskd
    # Stopped after the intent is stored, and before Slurm hears of it.
    kill_sriskd
    start_sriskd Mode=enforce "$ROOMY" PollInterval=600
    kill -STOP "$(pid_of slurmctld)"
    signs n1 >>messages
    await has_action drain intended
    kill_sriskd
    revive slurmctld
    start_sriskd Mode=enforce "$ROOMY"
    await is_drained n1
    settle
    # Stopped after Slurm has done it, and before that is stored.
    kill_sriskd
    sqlite3 "$CLUSTER/srisk/actions.db" "UPDATE memory SET value = json_set(value, '$.drain', 1) WHERE name = 'n1'"
    for node in n2 n3 n4; do
        start_sriskd Mode=enforce "$ROOMY"
        signs "$node" >>messages
        timeout "0.0$((RANDOM % 9 + 1))" tail -f /dev/null || true
        kill_sriskd
    done
    start_sriskd Mode=enforce "$ROOMY" MaxDrainsPerHour=10
    await holds '.[0].drained == 4' show status
    settle
    equals "$(controller_logged 'reason set to: srisk')" 4
    srisk release all
    await is_empty out_of_service
}

@test "sriskd, fed lines in order, agrees with replay" {
    start_sriskd
    local shift=$((EPOCHSECONDS - 600 - $(date -d "$(tail -n 1 "$HISTORY/messages" | cut -d' ' -f1)" +%s)))
    tail -n 1400 "$HISTORY/messages" | jq -Rr "(.[:19] + \"Z\" | fromdate + $shift | todate[:19]) + .[19:]" >recent
    for node in {1..6}; do
        signs "late$node" $((node * 3000))
    done | sort -o recent - recent
    split -l 100 --filter 'cat >>messages; srisk show status >/dev/null' recent
    settle
    srisk show nodes --json >live
    srisk show actions --json | jq -c 'select(.action == "alarm" and (.node | test("late")))' >alarms
    srisk replay nodes --json | jq -c 'select(.source == "model")' >replayed
    jq -es --slurpfile live live 'map(select(.node | test("late"))) | length == 6
        and all(. as $r | $live[] | select(.node == $r.node) | .alarm == $r.time)' replayed
    jq -es --slurpfile replayed replayed 'length == 6 and all(. as $a | $replayed[] | select(.node == $a.node) | (.risk - $a.risk | fabs) < 1e-4)' alarms
}

@test "a source that stalls or stops parsing shows, and its nodes become unknown" {
    start_sriskd StaleAfter=3
    { line n1 'app: up' && line n2 'rsyslogd: srisk-heartbeat'; } >>messages
    await holds 'map(.state) == ["ok", "ok"]' show nodes 'n[1-2]'
    # The source lives on, so n1 may just be quiet; but n2 has missed its heartbeat.
    beat_and_look() { line n3 'app: up' >>messages && holds 'map(.state) == ["ok", "unknown"]' show nodes 'n[1-2]'; }
    await beat_and_look
    await holds '.[0].sources[0].state == "stalled"' show status
    holds 'all(.state == "unknown" and .risk == null)' show nodes
    seq 20 >>messages
    await holds '.[0].sources[0].state == "not-parsing"' show status
    line n1 'app: back' >>messages
    await holds '.[0].state == "ok"' show nodes n1
}

@test "a flood on one node leaves the others scored" {
    start_sriskd Mode=enforce
    seq 300000 | awk -v now="$(date +%FT%T)" '{ w = $1; gsub(/[0-4]/, "x", w); gsub(/[5-9]/, "y", w)
        printf "%s.%06dZ n4 app: %s\n", now, $1, $1 % 2 ? "the same again" : w }' >>messages
    signs n1 >>messages
    await is_drained n1
    srisk backup copy
}

@test "a dead or frozen slurmctld stalls neither reading nor queries, and is recovered from" {
    start_sriskd Mode=enforce "$ROOMY"
    kill -STOP "$(pid_of slurmctld)"
    await has_error slurmctld
    signs n1 >>messages
    await holds '.[0].state == "at-risk"' show nodes n1
    await has_action drain held "Slurm's state is not known"
    revive slurmctld
    await is_drained n1
    stop_daemon slurmctld
    await has_error slurmctld
    signs n2 >>messages
    await holds '.[0].state == "at-risk"' show nodes n2
    revive slurmctld
    await is_drained n2
}

@test "sriskd follows a backup controller" {
    needs_root
    sed s/slurmctld.pid/backup.pid/ "$SLURM_CONF" >backup.conf
    unshare --uts sh -c "hostname backup; exec slurmctld -D -f $WORK/backup.conf" >backup.log 2>&1 3>&- &
    export STARTED=$!
    await prints "backup is UP" scontrol ping
    start_sriskd Mode=enforce
    stop_daemon slurmctld
    signs n1 >>messages
    await is_drained n1
    kill "$STARTED"
    wait "$STARTED" || true
}

@test "sriskd works configless" {
    needs_root
    # With no slurm.conf to say otherwise, libslurm looks for MUNGE in the usual place.
    mount -t tmpfs run /run
    mkdir /run/munge
    ln -s "$CLUSTER/run/munge.sock" /run/munge/munge.socket.2
    configure Mode=enforce
    env -u SLURM_CONF SLURM_CONF_SERVER=head sriskd >sriskd.log 2>&1 3>&- &
    SRISKD=$!
    signs n1 >>messages
    await is_drained n1
}

@test "a missing or malformed slurm.conf is an error that mends itself" {
    configure Mode=enforce
    SLURM_CONF=$CLUSTER/etc/later.conf launch_sriskd
    signs n1 >>messages
    await has_error "missing or malformed"
    echo nonsense >"$CLUSTER/etc/later.conf"
    await has_action drain held "not known"
    cp "$SLURM_CONF" "$CLUSTER/etc/later.conf"
    await is_drained n1
}

@test "with slurmdbd down, srisk says so and still drains; and history can be imported from it" {
    sbatch --wait -J recorded --wrap false || true
    scontrol update NodeName=n3 State=down Reason="bad DIMM"
    await prints "bad DIMM" sacctmgr -P show event
    holds '.[0] | .jobs.new > 0 and (.reasons | any(.reason == "bad DIMM" and .class == "fault"))' import --from-slurm --since now-1day
    sacct -a -X -D -P -S now-1day -o JobID,Start,End,State,NodeList | grep -v RUNNING >jobs.dump
    holds '.[0].jobs | .read > 0 and .new == 0' import --jobs jobs.dump
    stop_daemon slurmdbd
    start_sriskd Mode=enforce "$ROOMY"
    await has_error slurmdbd
    signs n1 >>messages
    await is_drained n1
    revive slurmdbd
    await holds '.[0].errors == []' show status
}

@test "with munged frozen or down, lines are still read, and all recovers" {
    start_sriskd Mode=enforce
    kill -STOP "$(pid_of munged)"
    line n2 'app: stored' >>messages
    await prints 1 stored_lines
    revive munged
    stop_daemon munged
    refuses MUNGE srisk show status
    await grep -q "error: Slurm" sriskd.log
    signs n1 >>messages
    await grep -q "drain held" sriskd.log
    revive munged
    await is_drained n1
}

@test "a full disk is an error, causes no action, and loses no line" {
    needs_root
    mount -t tmpfs -o size=4m,mode=711 small "$CLUSTER/srisk"
    start_sriskd Mode=enforce
    settle
    cat /dev/zero >"$CLUSTER/srisk/filler" || true
    line n1 "$GPU_LOST" >>messages
    await has_error full
    in_service n1
    rm "$CLUSTER/srisk/filler"
    await is_drained n1
    kill_sriskd
    umount "$CLUSTER/srisk"
}

@test "a damaged store stops sriskd with a message; a damaged model leaves the old in use" {
    start_sriskd Mode=enforce
    echo damaged >"$CLUSTER/srisk/nodes.model"
    await has_error "nodes.model: it is damaged"
    signs n1 >>messages
    await is_drained n1
    kill_sriskd
    rm "$CLUSTER"/srisk/store.db*
    seq 5000 >"$CLUSTER/srisk/store.db"
    run -1 sriskd
    contains "$output" "store.db: the file is damaged"
}

@test "sriskd picks up a new model, and SIGHUP a new configuration unless it is bad" {
    rm "$CLUSTER/srisk/nodes.model"
    start_sriskd
    signs n1 >>messages
    holds '.[0].gate_reason | test("no model")' show status
    cp "$HISTORY/state/nodes.model" "$CLUSTER/srisk/new"
    mv "$CLUSTER/srisk/new" "$CLUSTER/srisk/nodes.model"
    await has_action drain observed
    configure Mode=enfroce
    kill -HUP "$SRISKD"
    SRISK_CONF=$CLUSTER/etc/srisk.conf.base await has_error "the old settings stay in force"
    configure Mode=enforce
    kill -HUP "$SRISKD"
    await is_drained n1
}
