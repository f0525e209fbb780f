#!/usr/bin/env bash
# A halo exchange between kernels: real ones on a GPU, and otherwise the stand-in's.
# shellcheck source=tests/gpu/common.sh
source "$SOURCE/tests/gpu/common.sh"
# shellcheck source=tests/gpu/nvcc.sh
source "$HERE/nvcc.sh"

REAL_HALO=$WORK/halo-with-kernel
rm -f "$REAL_HALO"

# is_exact LAYOUT N FORM...
is_exact() {
    local binary=$REAL_HALO form
    if ! on_real_gpu; then
        binary=$(gpu_program halo.c)
    elif [[ ! -x $binary ]]; then
        build_halo_with_nvcc
        mv halo "$binary"
    fi
    capture job "$1" "$2" "$binary" "${@:3}"
    expect_quiet_success
    for form in "${@:3}"; do
        expect_out "^$form: exact"
    done
}
check "halo exchange by blocking puts" is_exact shm 3 blocking
check "halo exchange by puts on a stream" is_exact shm 3 stream
check "halo exchange by a kernel's stores through shmem_ptr" is_exact shm 3 pointer
check "halo exchange of a PE with itself" is_exact shm 1 blocking stream pointer
check "halo exchange within and between nodes" is_exact mixed 4 blocking stream

notices_short_puts() {
    needs_stand_in
    capture job shm 2 "$(gpu_program halo.c -include "$HERE/short_puts.h")" blocking
    expect_failure
    expect_err 'expected slab'
}
check "the halo exchange notices a put that loses a byte" notices_short_puts
