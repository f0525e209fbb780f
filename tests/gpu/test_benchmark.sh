#!/usr/bin/env bash
# The benchmark of device puts, too briefly to measure anything.
# shellcheck source=tests/gpu/common.sh
source "$SOURCE/tests/gpu/common.sh"

run_benchmark() {
    capture job shm "$1" "$(gpu_program "$SOURCE/bench/device_put.c" -O2)" "${@:2}"
}

prints_targets() {
    run_benchmark 2 2097152 0
    expect_quiet_success
    expect_out '^ +8  put .* within 2 us: (met|MISSED)$'
    expect_out '^ +2097152  put_nbi\+quiet .* 95% or more: (met|MISSED)$'
    expect_out '^All data arrived; [0-4] of 4 targets met'
}
check "the benchmark prints each figure beside its target" prints_targets

notices_short_puts() {
    capture job shm 2 "$(gpu_program "$SOURCE/bench/device_put.c" -include "$HERE/short_puts.h")" 8 0
    expect_failure
    expect_err 'put of 8 bytes delivered wrong data'
}
check "the benchmark notices a put that loses a byte" notices_short_puts

refuses() {
    run_benchmark "$@"
    expect_status 2
    expect_err '^usage'
}
check "the benchmark refuses one PE" refuses 1
check "the benchmark refuses a size that is no number" refuses 2 8x
