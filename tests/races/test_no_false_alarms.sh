#!/usr/bin/env bash
# Correct programs run as before under the race detector.
# shellcheck source=tests/races/common.sh
source "$SOURCE/tests/races/common.sh"

example_is_silent() {
    local binary layout
    binary=$(instrumented "$1" -O2) || skip "$binary"
    for layout in shm mixed; do
        capture job $layout 3 --check-races "$binary"
        expect_quiet_success
    done
}

check "no false alarm in the conformance suite" conformance_is_silent shm
for example in "$SOURCE"/examples/*.c; do
    check "no false alarm in $(basename "$example"), instrumented" example_is_silent "$example"
done
