#!/usr/bin/env bash
# The combinations of launcher, layout and PE count that test_chapters.sh leaves out.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$HERE/programs.sh"

for run in shm:19 ucx:8 ofi:1 ofi:3 ofi:8 mixed-ofi:3; do
    check "every chapter passes on ${run%:*} with ${run#*:} PEs" \
        conformance job "${run%:*}" "${run#*:}"
done
for run in shm:1 shm:3 shm:8 ucx:2 ucx:8 mixed:3 ofi:2; do
    check "every chapter passes under prterun on ${run%:*} with ${run#*:} PEs" \
        conformance prterun_job "${run%:*}" "${run#*:}"
done
