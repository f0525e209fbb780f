#!/usr/bin/env bash
# The end of scripts/test --gpu. Wrong data fails it, and a missed target does not.
# TEST_GPU_BENCHMARK holds arguments for bench/device_put.c.
# shellcheck source=tests/gpu/common.sh
source "$SOURCE/tests/gpu/common.sh"

TABLE=$BUILD/device_put.txt
: >"$TABLE"

measure() {
    local binary arguments
    binary=$(gpu_program "$SOURCE/bench/device_put.c" -O2)
    read -ra arguments <<<"${TEST_GPU_BENCHMARK:-}"
    TEST_SECONDS=120 job shm 2 "$binary" "${arguments[@]}" >"$TABLE"
    grep -q '^All data arrived' "$TABLE"
}
check "the benchmark's puts deliver their data" measure
cat "$TABLE"
