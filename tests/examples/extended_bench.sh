#!/usr/bin/env bash
# The benchmark's rows that take seconds, gigabytes or hundreds of PEs, and its broken peers.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/examples/bench.sh
source "$HERE/bench.sh"

export TEST_SECONDS=300

measures_with_clang() {
    command -v clang >/dev/null || skip "needs clang"
    measures_every_row clang
    expect_csv '^clang,get,"Symheap, GCC",[0-9]'
}

measures_beside_an_older_symheap() {
    measures_every_row --older "$STAGE" memory
    expect_csv '^memory,dense,"Symheap, older",[0-9]'
    expect_csv '^memory,dense,Symheap,.*× older,(met|MISSED),ns$'
}

measures_many_targets() {
    built_with UCX || built_with LIBFABRIC || skip "built without UCX"
    measures_every_row many-targets
}

measures_overlap() {
    built_with UCX || skip "built without UCX"
    measures_every_row overlap-node 'overlap-ucx/*-against-hand' 'overlap-ucx/sum-*'
    expect_csv '^overlap-ucx,hash-against-hand,Symheap,.*,0.667,(met|MISSED),ns$'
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

check "the benchmark measures the network" measures_the_network
check "a peer that errs, crashes, hangs or lacks a routine is shown so" \
    shows_a_broken_peer_as_broken
check "the benchmark measures waits and rings" measures_every_row waking long-wait rings polling
check "the benchmark measures Clang beside GCC" measures_with_clang
check "the benchmark measures large blocks" measures_beside_an_older_symheap
check "the benchmark measures the start of 256 PEs" measures_every_row large-launch
check "the benchmark measures updates to 320 PEs" measures_many_targets
check "the benchmark measures loops in each form, and a non-blocking sum" measures_overlap
