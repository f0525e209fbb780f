#!/usr/bin/env bash
# Symmetric memory on the GPU: the other layouts, more PEs, and the tools.
# shellcheck source=tests/gpu/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/gpu/misuse.sh
source "$HERE/misuse.sh"

without_peer_access() {
    needs_stand_in
    export STAND_IN_NO_IPC=1
    gpu_passes shm 3 transfers.c strided typed ordering device_flags all_to_one threads
    gpu_passes shm 3 streams.c rings ordinary_puts
    gpu_passes shm 3 heap.c pointers paths
}

# A real GPU has no room for so many contexts.
many_pes() {
    needs_stand_in
    gpu_passes uneven 20 transfers.c all_to_one typed
    gpu_passes uneven 11 collectives.c world
    gpu_passes shm 20 streams.c hosts_do_not_wait
}

# under LAYOUT OPTION...
under() {
    local file file_and_scenarios binary
    for file in "transfers.c strided typed ordering" "collectives.c teams active_set" \
        "streams.c rings ordinary_puts in_order" "heap.c blocks pointers"; do
        read -ra file_and_scenarios <<<"$file"
        binary=$(gpu_program "${file_and_scenarios[0]}")
        capture job "$1" 2 "${@:2}" "$binary" "${file_and_scenarios[@]:1}"
        expect_status 0 # a finding ends the job
    done
}

profiled() {
    under shm --check --hang-timeout 50 --profile profile.html
    grep -q shmem_long_p profile.html
}

check "puts and gets over libfabric" gpu_passes ofi 2 transfers.c
check "collectives on nodes of two" gpu_passes mixed 5 collectives.c
check "one PE alone" gpu_passes shm 1 collectives.c
check "GPUs that cannot reach each other" without_peer_access
check "many PEs" many_pes
check "the checker, the hang report and the profile" profiled
check "the race detector" under shm --check-races
check "the race detector between nodes" under ucx --check-races
check "the checker reads no device memory" unsupported --check --hang-timeout 50 --profile profile.html
check "nor does the race detector" unsupported --check-races
