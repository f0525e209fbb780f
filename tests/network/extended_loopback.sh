#!/usr/bin/env bash
# On loopback: more seeds of reordering, other versions and providers, and the cost of idling.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$HERE/common.sh"

# Only UCX is put on the path, and not the PMIx and libfabric beside it.
with_newer_ucx() {
    local folder binary
    folder=$(other_ucx_folder) || skip "prterun is not installed with a UCX of its own"
    ln -s "$folder"/{libuc[mpst].so.0,ucx} .
    local newer=(-x "LD_LIBRARY_PATH=$PWD")
    binary=$(program footprint.c)
    SHMEM_DEBUG=1 capture job ucx 2 "${newer[@]}" "$binary" stream
    expect_err "network: UCX $("$folder/../bin/ucx_info" -v | grep -Eom1 '[0-9]+\.[0-9]+') "
    for binary in progress.c ordering.c floods.c restart.c first_contacts.c untouched.c; do
        binary=$(program "$binary")
        capture job ucx 3 "${newer[@]}" "$binary"
        expect_quiet_success
        [[ -z $OUT ]] || fail "UCX printed something"
    done
    conformance job ucx 3 "${newer[@]}"
}

with_provider() {
    export FI_PROVIDER=$1 FI_NET_IFACE=lo FI_SOCKETS_IFACE=lo FI_UDP_IFACE=lo
    passes ofi 2 progress.c target-away sender-away
    passes ofi 2 ordering.c fence signals
}

# No file fits there, so none can be left behind either.
with_small_dev_shm() {
    local binary
    unshare --map-root-user --mount true 2>/dev/null || skip "cannot create user namespaces"
    use_layout "$1"
    binary=$(program footprint.c)
    capture limited unshare --map-root-user --mount \
        bash -ec 'mount -t tmpfs -o size=4k,nr_inodes=1 tmpfs /dev/shm; exec "$@"' - \
        oshrun -np 3 "$binary" two-contexts
    expect_quiet_success
    [[ -z $OUT ]] || fail "the transport printed something"
}

idles() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer's own work would be measured"
    passes "$1" 3 footprint.c idle
}

# Within one launch, since loading libfabric takes longer than a round.
finalize_waits_for_traffic() {
    local rounds=()
    for _ in {1..80}; do
        rounds+=(straight-into-finalize)
    done
    TEST_SECONDS=180 passes "$1" 3 progress.c "${rounds[@]}"
}

check "ofi: ten million operations run in bounded memory" passes ofi 3 floods.c
check "a frozen peer is named by a PE in finalize" frozen_peer_is_named ofi frozen-before-finalize
CHAPTERS="ordering collectives" check "reordered: conformance of ordering and collectives" \
    reordered mixed 3 conformance job mixed 3
check "reordered: all of conformance" reordered ucx 11 conformance job ucx 3
CHAPTERS="atomics ordering collectives" check "reordered: conformance on nodes of two" \
    reordered mixed-ofi 12 conformance job mixed-ofi 5
for seed in 13 14 15; do
    check "reordered: fence, quiet and signals, seed $seed" \
        reordered ofi $seed passes ofi 3 ordering.c fence quiet signals
done
check "the UCX that comes with prterun" with_newer_ucx
for provider in net sockets 'udp;ofi_rxd'; do
    check "libfabric's provider $provider" with_provider "$provider"
done
for layout in ucx ofi; do
    check "$layout: nothing is needed of /dev/shm" with_small_dev_shm $layout
    check "$layout: an idle PE uses under 1% of a core" idles $layout
    check "$layout: finalize waits for traffic, 80 times" finalize_waits_for_traffic $layout
done
