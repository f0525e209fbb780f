#!/usr/bin/env bash
# shmemx_forall, with both the library and the programs under a sanitizer.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/forall/common.sh
source "$HERE/common.sh"

export TSAN_OPTIONS=halt_on_error=1 TEST_SECONDS=180

for layout in shm ucx; do
    check "results of loops, $layout" passes "$layout" 2 results.c "${RESULTS_ANYWHERE[@]}" threads_locking
done
check "lambdas, and exceptions across a switch" passes shm 2 lambdas.cpp captures exceptions
