#!/usr/bin/env bash
# The conformance programs on every layout. extended_chapters.sh has the slower combinations.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$HERE/programs.sh"

for run in shm:1 shm:2 shm:3 shm:8 ucx:1 ucx:2 ucx:3 mixed:3 mixed:8 ofi:2; do
    check "every chapter passes on ${run%:*} with ${run#*:} PEs" \
        conformance job "${run%:*}" "${run#*:}"
done
for run in shm:2 ucx:3; do
    check "every chapter passes under prterun on ${run%:*} with ${run#*:} PEs" \
        conformance prterun_job "${run%:*}" "${run#*:}"
done
for layout in shm ucx mixed; do
    check "a lock is granted in order of arrival on $layout" passes "$layout" 5 lock_order.c
done
for layout in shm ucx; do
    check "hundreds of contexts work or are refused cleanly on $layout" \
        passes "$layout" 2 many_contexts.c
done
