#!/usr/bin/env bash
# Real fabrics, imitated on loopback: choosing one, and meeting each one's rules.
# shellcheck source=tests/fabrics/common.sh
source "$SOURCE/tests/fabrics/common.sh"

# devices_are N DEVICE...: those that N PEs take, in order.
devices_are() {
    debugged ofi "$1" footprint.c nothing
    [[ $(sort <<<"$ERR" | sed -n 's/.*network: libfabric [^ ]* on \(.*\),.*/\1/p' | xargs) == "${*:2}" ]] ||
        fail "expected the devices ${*:2}"
    [[ $ERR != *warning* ]] || fail "there was a warning"
}

falls_back_with_one_warning() {
    debugged ofi 2 footprint.c nothing
    expect_err "PE 0: warning: cannot open cxi on cxi0: fi_domain: .* over sockets"
    expect_err "PE 1: debug: network: libfabric tcp;ofi_rxm on lo"
    [[ $(grep -c warning <<<"$ERR") == 1 ]] || fail "expected one warning"
}

# Of 200 fetches. Before each, a thread that is not woken would sleep for 4 or 250 ms.
busy_pe_answers_soon() {
    local binary
    binary=$(program naps.c -ldl)
    TEST_SECONDS=30 capture job ofi 2 "$binary"
    expect_status 0
    expect_between "long sleeps" "${OUT%% *}" 0 100
}

# beside_adapter COMMAND...: in a copy of the installation whose libfabric module imitates.
beside_adapter() {
    unshare --map-root-user --mount true 2>/dev/null || skip "cannot create user namespaces"
    if [[ ! -d copy ]]; then
        cp -a "$STAGE/" copy
        cp "$IMITATION" "$(find copy -name ofi.so)"
    fi
    # shellcheck disable=SC2016 # for that shell
    capture limited unshare --map-root-user --mount --net sh -ec 'ip link set lo up
        mount -t sysfs none /sys
        mount -t tmpfs none /sys/class && mkdir -p /sys/class/cxi/cxi0 /sys/class/net
        ln -s ../../devices/virtual/net/lo /sys/class/net/lo && exec "$@"' - "$@"
}

auto_takes_the_adapter() {
    use_layout ucx
    use_layout ofi
    export SYMHEAP_TRANSPORT=auto IMITATE=cxi
    beside_adapter env -u UCX_NET_DEVICES copy/bin/oshinfo --transports
    expect_out "RDMA device +cxi0"
    expect_out "libfabric cxi \(auto takes this\)"
    beside_adapter env -u UCX_NET_DEVICES copy/bin/oshrun -np 2 copy/bin/oshinfo --network
    expect_status 0
    expect_out "libfabric cxi on cxi1"
    beside_adapter copy/bin/oshrun -np 2 copy/bin/oshinfo --network
    expect_status 0
    expect_out "UCX .* without RDMA on lo"
    expect_err "warning: 2 of 2 PEs use TCP beside an RDMA device, such as PE 0 beside cxi0"
}

# network_is_checked LAYOUT N
network_is_checked() {
    local kind
    capture job "$1" "$2" oshinfo --network
    expect_status 0
    for kind in puts gets atomics ordering; do expect_out "^  $kind +right"; done
    expect_out "^  put and quiet +[0-9.]+ us"
    expect_out "^  gets +[1-9][0-9]* MB/s"
    expect_out "^  atomic adds +[0-9.]+ million a second"
}

wrong_data_is_found() {
    REORDER_SHORT=1 capture job ucx 2 oshinfo --network
    expect_status 1
    expect_out "^  puts +right"
    expect_out "^  gets +WRONG on 2 of 2 PEs"
    expect_err "PE 1: gets with PE 0 gave a wrong result"
}

one_node_is_refused() {
    capture job shm 2 oshinfo --network
    expect_status 1
    expect_out "PEs 0-1 .*shared memory alone"
    expect_err "needs PEs on two nodes"
}

lone_operations_are_transfers() {
    one_sided "$1" 2 lone
    expect_between transfers "$(traffic 0 RDMA)" 300 300
    expect_between "messages to the target" $(($(traffic 0 batches) + $(traffic 0 replies))) 1 30
}

# under_low_limit LEAST MOST: the transfers of a root that may lock 8 MiB at most, as in a container.
under_low_limit() {
    unshare --map-root-user true 2>/dev/null || skip "cannot create user namespaces"
    ulimit -l 8192 2>/dev/null || true # then it is lower already
    SHMEM_DEBUG=1 capture limited unshare --map-root-user oshrun -np 2 "$(program one_sided.c -ldl)" lone
    expect_status 0
    expect_between transfers "$(traffic 0 RDMA)" "$1" "$2"
}

buffers_keep_the_lockable_memory() {
    under_low_limit 300 300
    IMITATE_LOCKING=1 under_low_limit 0 0
}

streams_still_batch() {
    local stream
    for stream in scalar-puts gets; do
        debugged ucx 2 footprint.c $stream
        expect_between "batches and transfers of $stream" $(($(traffic 0 batches) + $(traffic 0 RDMA))) 1 2000
    done
    one_sided ucx 2 fenced-stream
    expect_between "batches and transfers" $(($(traffic 0 batches) + $(traffic 0 RDMA))) 1 2000
}

# Of 200 rounds, in which a transfer would make the flag wait.
data_travels_with_its_flag() {
    one_sided ucx 2 data-and-flag
    expect_between transfers "$(traffic 0 RDMA)" 1 60
}

# Of 100 puts. One that is held until the atomic behind it is no transfer.
failed_test_sends_put() {
    one_sided ucx 2 put-and-test
    expect_between transfers "$(traffic 0 RDMA)" 70 100
}

quiet_outlasts_another_thread() {
    capture job mixed 4 "$(program shared_quiet.c -ldl)"
    expect_quiet_success
}

for fabric in "${FABRICS[@]}"; do
    check "$fabric: fence, signals and threads" over "$fabric" passes ofi 2 ordering.c fence signals threads
    check "$fabric: a PE that makes no call answers soon" over "$fabric" busy_pe_answers_soon
done
check "a host's PEs share out its adapters" over efa devices_are 5 efa_0 efa_1 efa_2 efa_3 efa_0
check "an adapter that fails to open is passed over" over cxi devices_are 2 cxi1 cxi1
check "an adapter is taken though it is offered last" over opx devices_are 2 hfi1_0 hfi1_1
check "psm3 on sockets is passed over" over psm3-on-sockets devices_are 2 lo lo
check "the queues of ofi_rxm are sized for a large job" over large-job passes ofi 2 ordering.c threads
check "falling back to sockets gives one warning" over no-admission falls_back_with_one_warning
check "a failure names the provider's own cause" over failing \
    stops ofi 2 ordering.c fence "lost the connection to PE .*: the security group lets nothing through"
check "auto takes the transport that drives the adapter" auto_takes_the_adapter

check "oshinfo --network checks and measures" network_is_checked uneven 5
check "oshinfo --network finds wrong data" reordered ucx 9 wrong_data_is_found
check "oshinfo --network needs two nodes" one_node_is_refused

check "lone puts and gets are RDMA transfers" over efa lone_operations_are_transfers ofi
check "a low ulimit -l is left to the buffers" over efa buffers_keep_the_lockable_memory
check "one-sided: streams still batch" as_adapter ucx 1 streams_still_batch
check "one-sided: data travels with its flag" as_adapter ucx 2 data_travels_with_its_flag
check "one-sided: a test that fails sends a held put" as_adapter ucx 7 failed_test_sends_put
check "one-sided: operations on one word keep their order" as_adapter ucx 3 one_sided ucx 2 one-word
check "one-sided: a finished write is read back" as_adapter ucx 4 passes ucx 3 ordering.c fence quiet signals
check "one-sided: a quiet completes a put that another thread follows" \
    as_adapter mixed 6 quiet_outlasts_another_thread
check "one-sided: sparse memory stays sparse" as_adapter ucx 5 one_sided ucx 2 sparse
