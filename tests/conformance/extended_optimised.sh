#!/usr/bin/env bash
# Every chapter, optimised by each compiler, and with the headers of the first release.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$HERE/programs.sh"

readonly RUNS="shm:3 mixed:3"
for compiler in gcc clang; do
    check "every chapter passes with $compiler -O2" chapters_pass "$RUNS" built_by "$compiler" -O2
    check "every chapter passes with $compiler -O3 -flto" \
        chapters_pass "$RUNS" built_by "$compiler" -O3 -flto
done
check "every chapter passes with the released headers" chapters_pass "$RUNS" built_as_released -O2
