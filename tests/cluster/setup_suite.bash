# These tests run inside contrib/cluster.
# shellcheck source=tests/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../helpers.bash"

setup_suite() {
    export HISTORY=$CLUSTER/history
    train_once "$HISTORY"
    cp "$SRISK_CONF" "$CLUSTER/etc/srisk.conf.base"
}
