#!/usr/bin/env bash
# Symmetric memory on the GPU.
# shellcheck source=tests/gpu/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/gpu/misuse.sh
source "$HERE/misuse.sh"

# refused SCENARIO PATTERN: every PE gets NULL, and one says why.
refused() {
    local binary
    binary=$(gpu_program heap.c)
    capture job shm 3 "$binary" "$1"
    expect_status 0
    [[ $OUT == $'NULL\nNULL\nNULL' && $(wc -l <captured.err) == 1 ]] || fail "expected one message"
    expect_err "shmem_malloc_with_hints: no .* of device memory, so the result is NULL: $2"
}

# with SETTING COMMAND...
with() {
    needs_stand_in
    export "${1?}"
    "${@:2}"
}

# A program that does not link the driver, with a file in its place that is no library.
without_driver() {
    printf '%s\n' '#include <shmemx.h>' 'int main(int argc, char **argv) { shmem_init();' \
        'return argc > 1 && argv[1] && shmem_malloc_with_hints(8, SHMEMX_MALLOC_DEVICE); }' >main.c
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    oshcc $SANITIZER_FLAGS main.c
    : >libcuda.so.1
    capture job shm 2 env LD_LIBRARY_PATH="$PWD" ./a.out device
    expect_status 0
    [[ $(wc -l <captured.err) == 1 ]] || fail "expected one message"
    expect_err 'no CUDA driver: .*libcuda.so.1.*; run on a host with an NVIDIA GPU'
    capture job shm 2 env LD_DEBUG=libs ./a.out
    expect_status 0
    expect_err 'find library=libshmem'
    if grep libcuda captured.err; then fail "a host-only program looks for the driver"; fi
}

bad_arguments() {
    reported private_dest 'shmem_putmem: .* device memory that is not symmetric'
    reported bad_pe 'shmemx_putmem_on_stream: there is no PE 2'
    reported overrun 'shmem_getmem: 1073741824 bytes .* run past the end of the device memory'
    reported block_overrun 'dest overruns the 256-byte block' --check
    reported freed_twice 'shmem_free: .* already freed'
    reported inside_block 'shmem_free: .* 8 bytes into a block'
    reported unlike_hints 'the PEs differ in this call'
    reported unlike_dests 'is in a different collective'
}

global_exit() {
    local binary
    binary=$(gpu_program heap.c)
    capture job "$1" 3 "$binary" global_exit
    expect_status 7
    [[ -z $ERR ]] || fail "expected nothing on stderr"
}

# oshinfo_says PATTERN
oshinfo_says() {
    capture limited oshinfo --backends
    expect_quiet_success
    expect_out "^  cuda +$1"
}

check "oshinfo finds the GPU" oshinfo_says yes
check "or says why not" with STAND_IN_DEVICES=0 oshinfo_says 'no: no usable GPU'
check "blocks come and go, and shmem_ptr leads to a neighbour's" gpu_passes shm 3 heap.c blocks pointers forked_child
check "with no context current, device 0 serves" gpu_passes shm 2 heap.c default_device
check "without the driver: NULL, and nobody else looks for it" without_driver
check "without a GPU: NULL" with STAND_IN_DEVICES=0 refused no_gpu 'no usable GPU: cuInit'
check "one PE's GPU is full: NULL" with STAND_IN_MEMORY=$((100 << 20)) refused one_is_full 'cuMemAlloc'
check "a size beyond any GPU: NULL" refused too_large 'cuMemAlloc'
check "another device is current: NULL" with STAND_IN_DEVICES=2 refused other_device 'device 0 is current'
for layout in shm ucx; do
    check "finalize gives everything back, $layout" with STAND_IN_DEVICES=2 gpu_passes $layout 2 heap.c restart
    check "data passes the host only between nodes, $layout" with STAND_IN_DEVICES=2 gpu_passes $layout 2 heap.c paths
    check "puts and gets of every pairing, $layout" gpu_passes $layout 2 transfers.c
done
check "collectives" gpu_passes shm 3 collectives.c
check "stream order, with no host waiting" gpu_passes shm 3 streams.c
check "stream order between nodes" gpu_passes mixed 3 streams.c rings ordinary_puts free_waits
check "a PE may end without finalize" gpu_passes shm 2 heap.c no_finalize
check "or finalize after the driver has shut down" gpu_passes shm 2 heap.c finalize_at_exit
check "or after a reset of the device" gpu_passes shm 1 heap.c reset
check "the context outlasts the program's reference" gpu_passes shm 2 heap.c released_context
check "a global exit ends transfers" global_exit mixed
check "routines that lack support for device memory say so" unsupported
check "bad arguments are named" bad_arguments
check "a stream's routine needs a GPU" with STAND_IN_DEVICES=0 reported stream_without_gpu 'no usable GPU'
