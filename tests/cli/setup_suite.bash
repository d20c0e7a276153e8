# shellcheck source=tests/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../helpers.bash"

setup_suite() {
    export HISTORY=$BATS_SUITE_TMPDIR/history SRISK_CONF=/dev/null PATH=$BUILD/bin:$BUILD/sbin:$PATH
    train_once "$HISTORY"
}
