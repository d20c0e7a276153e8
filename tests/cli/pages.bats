#!/usr/bin/env bats
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$HISTORY/state" st
}

browse() {
    local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --user-data-dir="$PWD/profile")
    ((EUID)) || options+=(--no-sandbox)
    chromium "${options[@]}" "${@:2}" "file://$PWD/$1" 2>/dev/null
}

# Leaves what the browser made of a page in `dom`. It must load nothing, and look different in the dark.
render() {
    [[ -z ${SANITIZED:-} ]] || skip "the page is made, and the browser has nothing to add under the sanitizers"
    browse "$1" --dump-dom >dom
    run ! grep -E '<(script|img|link|iframe)|url\(|https?:|nan|inf[ ,]' dom
    browse "$1" --screenshot=light.png --blink-settings=preferredColorScheme=1
    browse "$1" --screenshot=dark.png --blink-settings=preferredColorScheme=0
    run -1 cmp light.png dark.png
}

@test "evaluate's page has the verdict first, four figures, and every failure" {
    echo Steps=100 >conf
    srisk --config conf --state st evaluate nodes --html page.html --json >report
    jq -e '(.caught | length) + (.missed | length) == .failures
        and ((.caught | length) / .failures - .methods[0].recall_1m.value | fabs) < 1e-5
        and .sweep[0].alarms >= .sweep[-1].alarms' report
    render page.html
    contains "$(<dom)" "</h1><p class=\"verdict\">$(jq -r .verdict report)</p>"
    equals "$(grep -o '<figcaption>[^<]*' dom | cut -d'>' -f2 | paste -sd,)" \
        "Precision against recall,Lead times,Calibration,Node-hours against threshold"
    equals "$(grep -c '<td>sim[0-9]*</td>' dom)" "$(jq .failures report)"
}

@test "the fleet's page has a cell for each of 20,000 nodes, and log text stays text" {
    {
        seq -f "$(line c%05g 'app: hello')" 20000
        signs sim001
        line sim002 "$LOCKUP <script>alert(1)</script>"
    } >today
    srisk --state st import today
    srisk --state st report --html page.html --json >fleet.json
    equals "$(stat -c %a page.html)" 600
    jq -e '(.riskiest | map(.node) | .[:2] | sort) == ["sim001", "sim002"]' fleet.json
    refuses "cannot write /no/page.html" srisk --state st report --html /no/page.html
    render page.html
    equals "$(grep -c '<title>c[0-9]*: ok' dom)" 20000
    grep '<rect class="r3".*<title>sim001: at-risk' dom
    grep '<td>kernel: watchdog.*&lt;script&gt;alert(1)&lt;/script&gt;</td>' dom
    grep '<td>kernel: blk_update_request' dom
}
