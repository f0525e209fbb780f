#!/usr/bin/env bash
# The PMI client, with both the library and the programs under a sanitizer.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/neighbours/mpi.sh
source "$HERE/mpi.sh"

export TSAN_OPTIONS=halt_on_error=1 TEST_SECONDS=180
unset ASAN_OPTIONS # there is no MPI here to excuse leaks
export LSAN_OPTIONS=suppressions=$STAGE/share/symheap/leaks.supp:print_suppressions=0

# ends_quietly LAYOUT N HOW...
ends_quietly() {
    use_layout "$1"
    capture hydra -n "$2" "$(program "$SOURCE/tests/runtime/endings.c")" "${@:3}"
    expect_quiet_success
}

check "init nests and repeats under Hydra" ends_quietly mixed 3 repeat
check "global exit under Hydra" ends_quietly mixed 6 global 0
