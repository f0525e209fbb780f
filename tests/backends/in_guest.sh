#!/usr/bin/env bash
# The tests that extended_guest.sh runs in the guest, whose device rxe0 reaches nothing outside it.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/backends/common.sh
source "$HERE/common.sh"

export SYMHEAP_BACKEND=verbs

# A second device, so that a choice can be wrong.
ip link add dummy1 type dummy
ip address add 10.78.0.1/24 dev dummy1
ip link set dummy1 up
rdma link add rxe1 type rxe netdev dummy1

keeps_the_contract() {
    built_with CMOCKA || skip "built without cmocka"
    limited "$BUILD/tests/unit/sshmem" verbs
}
check "verbs: keeps the contract" keeps_the_contract
check "verbs: the keys serve RDMA writes and reads, after growth and reuse too" \
    limited "$BUILD/tests/backends/rdma"
check "verbs: the heap grows and is reused on one node" heap_works verbs shm 2
check "verbs: every chapter passes" conformance job shm 2

packets_of() {
    rdma statistic show link "$1/1" | grep -o 'sent_pkts [0-9]*' | cut -d ' ' -f 2
}

follows_the_heap_to_its_device() {
    local others chosen
    unset UCX_NET_DEVICES FI_TCP_IFACE
    export UCX_TLS=rc,ud UCX_UD_VERBS_ETH_DGID_CHECK=n FI_PROVIDER='verbs;ofi_rxm' FI_UNIVERSE_SIZE=16
    others=$(packets_of rxe0)
    chosen=$(packets_of rxe1)
    SYMHEAP_VERBS_DEVICE=rxe1 heap_works verbs "$1" "$2"
    (($(packets_of rxe1) > chosen)) || fail "nothing went through rxe1"
    (($(packets_of rxe0) == others)) || fail "traffic went through rxe0"
}
check "verbs: UCX follows the growing heap to its device" follows_the_heap_to_its_device mixed 3
check "verbs: libfabric follows the growing heap to its device" follows_the_heap_to_its_device ofi 2

# Root may pin any amount, unless it gives up CAP_IPC_LOCK.
low_limit_is_named() {
    local binary remedy="locked-memory limit is 16 MiB; raise .ulimit -l"
    local unprivileged=(setpriv --bounding-set -ipc_lock)
    ulimit -l 16384
    SHMEM_SYMMETRIC_SIZE=32m stops_with "$remedy" "${unprivileged[@]}"
    runs_out_with "$remedy" "${unprivileged[@]}"
}
check "verbs: a low locked-memory limit is named, at start-up and in growth" low_limit_is_named

too_large_to_pin() {
    SHMEM_SYMMETRIC_SIZE=64g stops_with "cannot create a heap of 64 GiB: the verbs back end pins it all"
}
check "verbs: a heap larger than memory is refused before it is pinned" too_large_to_pin

devices_are_chosen_and_named() {
    SYMHEAP_VERBS_DEVICE=rxe0:2 stops_with "rxe0:2 is no active RDMA port; .*rxe0:1 \(active\)"
    ip link set dummy0 down
    capture oshinfo --backends
    expect_out "^  verbs +yes, .*registered with rxe1:1"
    ip link set dummy1 down
    capture oshinfo --backends
    expect_out "^  verbs +no: no RDMA port is usable: .*rxe1:1 \(down\)"
}
check "verbs: the first active port is taken, and a wrong one is named" devices_are_chosen_and_named
