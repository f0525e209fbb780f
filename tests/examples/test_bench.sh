#!/usr/bin/env bash
# The benchmark runs and reports honestly. Nothing here depends on how fast anything is.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/examples/bench.sh
source "$HERE/bench.sh"

fails_when_symheap_does() {
    needs_plain_build
    imitation broken -include "$HERE/broken_library.h"
    capture bench --symheap broken --no-peers node/get
    expect_status 1
    expect_out 'long_g +wrong .*FAILED'
}

judges_samples() {
    command -v python3 >/dev/null || skip "needs python3"
    PYTHONPATH=$SOURCE/bench python3 -B "$HERE/bench_arithmetic.py"
}

# refuses MESSAGE ARGUMENT...
refuses() {
    capture bench "${@:2}"
    expect_status 2
    expect_err "^scripts/bench: .*$1"
}

check "the benchmark measures each kernel on one node" measures_every_row node collectives \
    crowded threads launch random 'sizes/*-8B' programs/stencil
check "the benchmark fails when Symheap gives a wrong answer" fails_when_symheap_does
check "the benchmark's ratios and verdicts follow from its samples" judges_samples
check "the benchmark refuses an unknown row" refuses "no row matches 'nod'" nod
check "the benchmark refuses an empty prefix" refuses "has no bin/oshcc" --peer .
check "the benchmark refuses zero rounds" refuses "--rounds must be above 0" --rounds 0
