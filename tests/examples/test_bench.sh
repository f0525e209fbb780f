#!/usr/bin/env bash
# The benchmark runs and reports honestly. Nothing here depends on how fast anything is.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/examples/bench.sh
source "$HERE/bench.sh"

# imitation NAME FLAG...: installs, under NAME, Symheap with these flags added to its compiler.
imitation() {
    mkdir -p "$1/bin"
    ln -s "$STAGE/bin/oshrun" "$1/bin/oshrun"
    printf '#!/usr/bin/env bash\nexec%s "$@"\n' "$(printf ' %q' "$STAGE/bin/oshcc" "${@:2}")" \
        >"$1/bin/oshcc"
    chmod +x "$1/bin/oshcc"
}

measures_the_network() {
    built_with UCX || built_with LIBFABRIC || skip "built without UCX"
    measures_every_row network 'many-targets/one-16*'
}

shows_a_broken_peer_as_broken() {
    needs_plain_build
    imitation 'a<b' -include "$HERE/broken_library.h"
    capture bench --peer 'a<b' --limit 3 node/get node/fetch-add node/iput node/put-1MiB \
        collectives/barrier-team
    expect_status 0
    expect_csv '^node,get,a<b,,,,0,wrong,'
    expect_csv '^node,fetch-add,a<b,,,,0,crash,'
    expect_csv '^node,put-1MiB,a<b,,,,0,timeout,'
    expect_csv '^collectives,barrier-team,a<b,,,,0,absent,'
    expect_csv '^node,iput,a<b,[0-9]'
    expect_csv '^node,iput,Symheap,.*,[0-9.e+]+,30,(met|MISSED),ns$'
    expect_csv '^node,get,Symheap,.*,,25,,ns$'
    grep -qF '| a\<b |' results/results.md
    python3 -c 'import xml.dom.minidom as m; m.parse("results/performance.svg")'
}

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
check "the benchmark measures waits, rings and a sparse block" measures_every_row 'waking/*-5ms' \
    polling/g 'memory/sparse*' large-launch/hello-16
check "the benchmark measures the network" measures_the_network
check "a peer that errs, crashes, hangs or lacks a routine is shown so" \
    shows_a_broken_peer_as_broken
check "the benchmark fails when Symheap gives a wrong answer" fails_when_symheap_does
check "the benchmark's ratios and verdicts follow from its samples" judges_samples
check "the benchmark refuses an unknown row" refuses "no row matches 'nod'" nod
check "the benchmark refuses an empty prefix" refuses "has no bin/oshcc" --peer .
check "the benchmark refuses zero rounds" refuses "--rounds must be above 0" --rounds 0
