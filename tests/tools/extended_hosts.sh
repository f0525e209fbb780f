#!/usr/bin/env bash
# The tools on several hosts, under the real prterun.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

HOSTS=$SOURCE/tests/rigs/hosts.sh

start_hosts() {
    local reason
    built_with UCX || skip "built without UCX"
    HOSTS_LAUNCHER=$(find_prterun) || skip "prterun is not installed"
    export HOSTS_LAUNCHER HOSTS_STATE=$PWD/hosts HOSTS_TTL=300
    reason=$("$HOSTS" check 2>&1) || skip "$reason"
    trap '"$HOSTS" down' EXIT
    "$HOSTS" up 2
    export UCX_NET_DEVICES=net0
}

# plain SETTING=VALUE PROGRAM...: the documented form, with two PEs on each host.
plain() {
    limited "$HOSTS" run -n 4 -x UCX_NET_DEVICES -x LD_PRELOAD="$TOOLS" -x "$@"
}

checker() {
    start_hosts
    capture plain SYMHEAP_CHECK=on "$(program misuse_collective.c)" root correct
    expect_quiet_success
    capture plain SYMHEAP_CHECK=on "$(program misuse_collective.c)" root faulty
    expect_failure
    expect_err "disagree on the root, as PE [0-3] calls shmem_long_broadcast.* at $(site root)"
}
check "the checker compares calls across hosts" checker

hang() {
    start_hosts
    capture plain SYMHEAP_HANG_TIMEOUT=3 "$(program hangs.c)" kept_lock faulty
    expect_failure
    expect_err "PEs 0-1, 3: shmem_set_lock .* held by PE 2 since $(site kept_lock_taken)"
}
check "the hang report covers every host" hang

profile() {
    start_hosts
    capture limited "$HOSTS" exec node1 env SYMHEAP_PRTERUN="$HOSTS_LAUNCHER" oshrun \
        --prtemca plm_ssh_agent "$HOSTS agent" --host node1:2,node2:2 --bind-to none -np 4 \
        -x UCX_NET_DEVICES --profile run.html "$(program traffic.c)" known correct
    expect_status 0
    expect_json run.json '[.pes[] | [.host, ([.traffic[][2]] | add)]]' \
        '[["node1",805],["node1",1605],["node2",2405],["node2",3205]]'
}
check "oshrun --profile gathers from every host" profile

# ends_early ENDING TWIN OPTION...
ends_early() {
    start_hosts
    capture limited "$HOSTS" exec node1 env SYMHEAP_PRTERUN="$HOSTS_LAUNCHER" oshrun \
        --prtemca plm_ssh_agent "$HOSTS agent" --host node1:2,node2:2 --bind-to none -np 4 \
        -x UCX_NET_DEVICES --profile run.html "${@:3}" "$(program traffic.c)" cut_short "$2"
    expect_failure
    expect_json run.json '[.ending, [.pes[].host]]' "[\"$1\",[\"node1\",\"node1\",\"node2\",\"node2\"]]"
}
check "so it does after shmem_global_exit" ends_early global_exit faulty
check "so it does after a hang" ends_early hang correct --hang-timeout 3
check "so it does after --timeout" ends_early sigterm correct --timeout 6
