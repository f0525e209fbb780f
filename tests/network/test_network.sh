#!/usr/bin/env bash
# Both transports on loopback: progress, ordering, batching, memory and faults.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$HERE/common.sh"

# Each stream has 20,000 operations.
streams_are_batched() {
    local stream
    for stream in "${@:2}"; do
        debugged "$1" 2 footprint.c "$stream"
        expect_between "operations of $stream" "$(traffic 0 operations)" 20000 20100
        expect_between "batches of $stream" "$(traffic 0 batches)" 1 2000
    done
}

session_holds_back_the_first_operation() {
    debugged ucx 2 footprint.c pairs
    expect_between batches "$(traffic 0 batches)" 1000 1100
    debugged ucx 2 footprint.c pairs-in-session
    expect_between "batches in a session" "$(traffic 0 batches)" 500 750
}

# memory_is_below KIB LAYOUT N SCENARIO...
memory_is_below() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer's own work would be measured"
    passes "$2" "$3" footprint.c "${@:4}" private-memory
    expect_between KiB "$(sed -n 's/^PE 1: \(.*\) KiB/\1/p' <<<"$OUT")" 1 "$1"
}

# contexts_fit LAYOUT SOFT:HARD: 100 private contexts work under that limit on descriptors.
contexts_fit() {
    local binary
    binary=$(program footprint.c)
    SHMEM_DEBUG=1 capture job "$1" 3 prlimit "--nofile=$2" "$binary" many-contexts
    expect_status 0
}

contexts_share_scarce_descriptors() {
    contexts_fit "$1" 256:256
    expect_err "has to share its network resources: .*raise ulimit -n"
    expect_err "PE 0: debug: network port 2:"
}

soft_descriptor_limit_is_raised() {
    contexts_fit ucx 128:4096
    expect_err "PE 0: debug: network port 63:"
}

batching_turns_off() {
    SYMHEAP_BATCH=off debugged ucx 2 footprint.c stream
    expect_between batches "$(traffic 0 batches)" 20000 20100
}

# Of 100 puts.
large_put_asks_for_one_acknowledgement() {
    debugged ucx 2 polling.c mebibytes
    expect_between acknowledgements "$(traffic 1 acknowledgements)" 100 180
}

# Of 400 blocks. Served by its progress thread alone, a PE takes nearly three wake-ups for each.
spinners_serve_themselves() {
    passes "$1" 2 polling.c by-plain-loads
    expect_between wake-ups "$(sed -n 's/^PE 1: \(.*\) wake-ups/\1/p' <<<"$OUT")" 1 400
}

large_transfers_use_rdma() {
    debugged "$1" 2 progress.c target-away
    expect_between transfers "$(traffic 0 RDMA)" 2 2
    expect_err "PE 0: debug: network port 1: 1 peers"
}

messages_replace_refused_registrations() {
    use_reordering ucx 4
    REORDER_NO_KEYS=1 debugged ucx 2 ordering.c signals
    expect_between transfers "$(traffic 0 RDMA)" 0 0
}

# A barrier over 16 nodes has 4 rounds, in each of which a PE meets at most two others.
only_contacted_peers_are_connected() {
    debugged ucx 16 footprint.c barriers
    expect_between peers "$(traffic 5 peers)" 1 8
    expect_between batches "$(traffic 5 batches)" 100 600
}

one_host_listens_on_loopback() {
    ! compgen -G '/sys/class/infiniband/*' >/dev/null || skip "this host has an RDMA device"
    unset UCX_NET_DEVICES FI_TCP_IFACE
    passes "$1" 2 footprint.c loopback-only
    [[ -z $OUT ]] || fail "the transport printed something"
}

one_node_loads_no_transport() {
    SYMHEAP_TRANSPORT_MODULE=/nonexistent passes shm 2 footprint.c stream
}

killed_peer_is_named() {
    local binary
    binary=$(program faults.c)
    capture job "$1" 2 "$binary" killed
    expect_status 137
    expect_err "PE 1 was killed"
}

# hidden_death_is_named LAYOUT TIMEOUT MESSAGE: the launcher sees only a shell, which lives on.
hidden_death_is_named() {
    local binary
    binary=$(program faults.c)
    # shellcheck disable=SC2016 # for each PE's shell
    SYMHEAP_PEER_TIMEOUT=$2 TEST_SECONDS=20 capture job "$1" 2 \
        sh -c '[ "$PMIX_RANK" = 1 ] || exec "$0" killed; "$0" killed; exec sleep 60' "$binary"
    expect_failure
    expect_err "PE 0: ($3)"
}

unregistered_buffer_is_diagnosed() {
    use_reordering ucx 6
    REORDER_NO_BUFFERS=1 stops ucx 2 footprint.c nothing "cannot register a message buffer .*ulimit -l"
}

wait_ends_beside_a_frozen_pe() {
    SYMHEAP_PEER_TIMEOUT=0 TEST_SECONDS=20 passes ucx 3 faults.c bystander-frozen
}

stray_offset_is_refused() {
    use_reordering ucx 5
    REORDER_CORRUPT=1 stops ucx 2 faults.c put "from PE [01] that lies outside symmetric memory"
}

unlike_transports_are_diagnosed() {
    local binary
    binary=$(program footprint.c)
    use_layout ofi
    # shellcheck disable=SC2016 # for each PE's shell
    capture job ucx 3 sh -c '[ "$PMIX_RANK" != 2 ] || export SYMHEAP_TRANSPORT=ofi; exec "$0" nothing' "$binary"
    expect_failure
    expect_err "transport is (UCX|libfabric).* but PE [02]'s is (UCX|libfabric)"
}

missing_provider_is_diagnosed() {
    FI_PROVIDER=absent stops ofi 2 footprint.c nothing "no libfabric provider in FI_PROVIDER=absent offers"
}

# oshinfo chooses as for several hosts, where another provider's device would beat loopback.
named_device_is_taken() {
    use_layout ofi
    capture limited oshinfo
    expect_out "libfabric tcp"
}

bad_module_is_diagnosed() {
    SYMHEAP_TRANSPORT_MODULE=/nonexistent stops ucx 2 footprint.c nothing "no transport works .*/nonexistent"
    SYMHEAP_TRANSPORT_MODULE=libm.so.6 stops ucx 2 footprint.c nothing "is not a transport module"
}

# In a copy of the installation, as if first UCX and then libfabric too had been uninstalled.
transports_may_be_absent() {
    local binary
    use_layout ucx
    use_layout ofi
    cp -a "$STAGE/" copy
    binary=$PWD/footprint
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    copy/bin/oshcc -D_GNU_SOURCE $SANITIZER_FLAGS -I"$SOURCE/tests/lib" -o "$binary" "$HERE/footprint.c"
    find copy -name ucx.so -delete
    SHMEM_DEBUG=1 SYMHEAP_TRANSPORT=auto capture limited oshrun -np 2 "$binary" stream
    expect_status 0
    expect_err "transport ucx is not usable"
    expect_err "network: libfabric"
    capture job ucx 2 "$binary" stream
    expect_failure
    find copy -name ofi.so -delete
    SYMHEAP_TRANSPORT=auto capture limited oshrun -np 2 "$binary" stream
    expect_failure
    expect_err "no transport works \(ucx: .*, and ofi: "
    SYMHEAP_PES_PER_NODE=2 capture limited oshrun -np 2 "$binary" stream
    expect_quiet_success
}

for layout in ucx ofi; do
    check "$layout: operations finish while either side is away" passes $layout 3 progress.c
    check "$layout: a PE that polls with atomics needs no progress thread" \
        passes $layout 3 polling.c by-atomics
    check "$layout: a PE that sends and spins on plain loads seldom needs it" \
        spinners_serve_themselves $layout
    check "$layout: fence, quiet, signals, atomics and threads" passes $layout 3 ordering.c
    check "$layout: init repeats, and an exit ends the network" passes $layout 3 restart.c
    check "$layout: a first contact may ask for many batches" \
        passes $layout 2 first_contacts.c large-get
    check "$layout: a stream of updates is batched" streams_are_batched $layout stream
    check "$layout: private contexts share when descriptors are scarce" contexts_share_scarce_descriptors $layout
    check "$layout: one host listens on loopback only" one_host_listens_on_loopback $layout
    check "$layout: a killed peer is named" killed_peer_is_named $layout
    check "$layout: a frozen peer is named" frozen_peer_is_named $layout frozen
done
check "ucx: ten million operations run in bounded memory" passes ucx 3 floods.c
check "ucx: a first contact may have more right behind it" passes ucx 2 first_contacts.c two-batches
check "reordered: a first contact makes no forbidden call from a callback" \
    reordered ucx 7 passes ucx 2 first_contacts.c large-get
check "ucx: a death that a shell hides breaks the connection" \
    hidden_death_is_named ucx 0 "lost the connection to PE 1"
check "ofi: a death that a shell hides is noticed by the timeout" \
    hidden_death_is_named ofi 1.5 "PE 1 has not answered|lost the connection to PE 1"
check "a frozen peer is named by a PE that only waits" frozen_peer_is_named ucx frozen-during-wait
check "a wait ends though another PE is frozen" wait_ends_beside_a_frozen_pe
check "large transfers use RDMA, and private contexts their own port" large_transfers_use_rdma ofi
check "atomics from owner, neighbour and remote PEs lose nothing" passes mixed 4 ordering.c atomics
check "reordered: fence, quiet, signals, atomics and threads" reordered ucx 1 passes ucx 3 ordering.c
check "reordered: operations finish while either side is away" reordered ofi 2 passes ofi 3 progress.c
check "messages carry the data where registration fails" messages_replace_refused_registrations
check "a put of 1 MiB asks for one acknowledgement" large_put_asks_for_one_acknowledgement
check "a record outside symmetric memory is refused" stray_offset_is_refused
for transport in ucx ofi; do
    check "$transport: a large put from an unreadable source is not blamed on the network" \
        stops $transport 2 faults.c unreadable "PE 0 was killed by signal 11"
done
check "a message buffer that cannot be registered is diagnosed" unregistered_buffer_is_diagnosed
check "puts, strides, signals, gets and fetches are batched" \
    streams_are_batched ucx puts scalar-puts strided-puts signalled-puts gets fetches
check "a session holds back the first operation too" session_holds_back_the_first_operation
check "the soft limit on descriptors is raised for private contexts" soft_descriptor_limit_is_raised
check "ucx: a PE that has contacted 7 others takes under 8 MiB" memory_is_below 8192 ucx 8 all-to-all
check "ofi: three endpoints take under 140 MiB" memory_is_below 143360 ofi 2 two-contexts
check "SYMHEAP_BATCH=off sends each operation by itself" batching_turns_off
check "only contacted peers are connected" only_contacted_peers_are_connected
check "one node loads no transport" one_node_loads_no_transport
check "PEs with unlike transports are diagnosed" unlike_transports_are_diagnosed
check "a missing provider is diagnosed" missing_provider_is_diagnosed
check "the device in FI_TCP_IFACE is taken for several hosts too" named_device_is_taken
check "a bad module is diagnosed" bad_module_is_diagnosed
check "either transport may be absent, and one node needs neither" transports_may_be_absent
