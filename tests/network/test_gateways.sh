#!/usr/bin/env bash
# Nodes of several PEs, where small operations go through a gateway.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$HERE/common.sh"

# PE 0's private context uses all three PEs of one node.
a_private_port_connects_to_nodes() {
    debugged uneven 7 gateways.c node-computes
    expect_err "PE 0: debug: network port 1: 1 peers"
}

# unmapped_pe_is_reached PE PEERS: that PE shares no globals, so its node alone has no gateways.
unmapped_pe_is_reached() {
    local binary
    binary=$(program gateways.c "$SOURCE/tests/collectives/early_thread.c" "-DIS_PRIVATE(pe)=(pe==$1)")
    SHMEM_DEBUG=1 capture job uneven 7 "$binary" node-computes rdma pe-quiet
    expect_status 0
    expect_err "PE $1: .*other threads ran"
    expect_err "PE 0: debug: network port 1: $2 peers"
}

gateway_wakes_its_neighbour() {
    capture job mixed 4 "$(program gateway_wakes.c -ldl)"
    expect_quiet_success
}

# frozen_pe_is_named SCENARIO PE
frozen_pe_is_named() {
    SYMHEAP_PEER_TIMEOUT=1 stops uneven 6 gateways.c "$1" "PE $2 has not answered for 1 s"
    ! grep -q "PE [^$2] has not answered" <<<"$ERR" || fail "another PE was blamed"
}

check "ucx: operations through gateways" passes uneven 8 gateways.c
check "reordered: operations through gateways" reordered uneven-ofi 21 passes uneven-ofi 7 gateways.c
check "reordered: fence, quiet, signals and threads on uneven nodes" \
    reordered uneven 22 passes uneven 5 ordering.c fence quiet signals atomics threads
check "stores, locks and collectives wake a sleeper behind a gateway" gateway_wakes_its_neighbour
check "a gateway that has finalized goes on serving" passes uneven 6 gateways.c gateway-finalizes
check "a gateway that has exited goes on serving" passes uneven 6 gateways.c gateway-exits
check "a private context connects once to a node" a_private_port_connects_to_nodes
check "a PE that its neighbours cannot map is reached all the same" unmapped_pe_is_reached 4 3
check "other nodes keep their gateways meanwhile" unmapped_pe_is_reached 1 1
check "a frozen target is named, and not its gateway" frozen_pe_is_named target-frozen 4
check "a frozen gateway is named, and not its target" frozen_pe_is_named gateway-frozen 3
check "64 PEs on 8 nodes all send to all in large batches" batches_hold_on_nodes_of_8 64 all-to-all
