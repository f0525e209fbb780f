#!/usr/bin/env bash
# Runs inside the guest: rdma_guest.sh OSHRUN PROGRESS ORDERING FOOTPRINT UNTOUCHED ONE_SIDED TRANSPORT...
# Prints "passed TRANSPORT" for each that ran the programs on the RDMA device.
set -u
oshrun=$1 progress=$2 ordering=$3 footprint=$4 untouched=$5 one_sided=$6

export SYMHEAP_PES_PER_NODE=1 SHMEM_DEBUG=1 HWLOC_COMPONENTS=-gl
export UCX_TLS=rc,ud UCX_UD_VERBS_ETH_DGID_CHECK=n
export FI_PROVIDER='verbs;ofi_rxm' FI_UNIVERSE_SIZE=16

# on_rdma N PROGRAM...: succeeds if the job does, on the device, and PE 0 moved data by RDMA.
on_rdma() {
    local output
    output=$(timeout 100 "$oshrun" -np "$@" 2>&1) &&
        grep -Eq 'network: (UCX [0-9.]+ with RDMA|libfabric verbs)' <<<"$output" &&
        grep -Eq 'PE 0: .*port [01]: .* [1-9][0-9]* RDMA transfers' <<<"$output" && return
    tail -n 12 <<<"$output"
    return 1
}

for transport in "${@:7}"; do
    export SYMHEAP_TRANSPORT=$transport
    on_rdma 2 "$progress" target-away forks &&
        on_rdma 2 "$ordering" fence signals atomics stack strides growth threads &&
        on_rdma 2 "$untouched" &&
        on_rdma 2 "$one_sided" stopped sleeper one-word data-and-flag fenced-stream &&
        on_rdma 2 "$(dirname "$oshrun")/oshinfo" --network &&
        on_rdma 3 "$ordering" quiet && echo "passed $transport"
done

# By default TCP is allowed too, and UCX by itself would listen on the guest's other interface.
unset UCX_TLS
SYMHEAP_TRANSPORT=ucx timeout 100 "$oshrun" -np 2 "$footprint" loopback-only 2>&1 |
    grep 'network: '
((PIPESTATUS[0] != 0)) || echo "passed loopback"
true
