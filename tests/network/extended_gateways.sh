#!/usr/bin/env bash
# Nodes of several PEs: larger jobs, and more of the reordering transport.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$HERE/common.sh"

for pes in 16 64 320; do
    TEST_SECONDS=300 check "one of $pes PEs sends to all in large batches" \
        batches_hold_on_nodes_of_8 $pes one-to-all
done
check "reordered: all of conformance on uneven nodes" reordered uneven 23 conformance job uneven 5
for seed in 24 25 26; do
    check "reordered: operations through gateways, seed $seed" \
        reordered uneven $seed passes uneven $((seed - 18)) gateways.c
done
for file in ordering.c progress.c; do
    check "reordered: $file on uneven nodes" reordered uneven-ofi 27 passes uneven-ofi 8 $file
done
check "ten million operations run in bounded memory on uneven nodes" passes uneven 8 floods.c
