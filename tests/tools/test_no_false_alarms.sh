#!/usr/bin/env bash
# Correct programs run as before under the tools.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"

watched() {
    job "$1" "$2" --check --hang-timeout 50 "${@:3}"
}

# silent LAYOUT N FILE [ARGUMENT...]
silent() {
    local binary
    binary=$(program "$SOURCE/$3")
    capture watched "$1" "$2" "$binary" "${@:4}"
    expect_quiet_success
}

check "no false alarm in the conformance suite" conformance watched shm 3
check "no false alarm in the conformance suite between nodes" conformance watched mixed 3

check "no false alarm in random collectives" silent shm 7 tests/collectives/model.c 1 300
check "no false alarm in random collectives between nodes" silent mixed 5 tests/collectives/model.c 2 50
check "no false alarm in random requests" silent mixed 3 tests/collectives/requests_model.c 1 2 30
check "no false alarm in reductions in place" silent shm 3 tests/collectives/reductions.c 1 29
check "no false alarm in overlapping teams" silent shm 5 tests/collectives/barriers.c 100
check "no false alarm when teams run out" silent shm 3 tests/collectives/exhaustion.c
check "no false alarm when threads split teams at once" silent shm 3 tests/collectives/threads.c 100

for example in "$SOURCE"/examples/*.c; do
    check "no false alarm in $(basename "$example")" silent mixed 3 "${example#"$SOURCE"/}"
done
