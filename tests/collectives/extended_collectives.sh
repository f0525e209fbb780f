#!/usr/bin/env bash
# Collectives at greater length, and on hosts in namespaces with placements that are not blocks.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/network/common.sh"

SEED=${TEST_SEED:-2}
HOSTS=$SOURCE/tests/rigs/hosts.sh

for pes in 3 5; do
    check "every reduction of a million elements holds on $pes PEs" passes shm $pes reductions.c 1000000
done
check "collectives match the model on 64 PEs of a node" passes shm 64 model.c "$SEED" 100
check "nobody leaves a sync early on 75 PEs, in a tree of three levels" passes shm 75 barriers.c 10
check "collectives match the model on 23 nodes" passes ucx 23 model.c "$SEED" 60
for pes in 2 3 7 9; do
    check "collectives match the model on $pes nodes over libfabric" passes ofi $pes model.c "$SEED" 100
done
check "parcels arrive among 260 PEs, whose sizes take two passes" passes shm 260 exchange.c world 4
check "parcels arrive when the network reorders" reordered uneven "$SEED" passes uneven 8 exchange.c world 28
for layout in ucx mixed; do
    check "collectives match the model when $layout reorders" \
        reordered $layout "$SEED" passes $layout 7 model.c "$SEED" 150
done

# The bound allows for an acknowledgement of every message.
short_collectives_send_few_messages() {
    local binary
    binary=$(program messages.c -rdynamic)
    capture job ucx 16 "$binary"
    expect_quiet_success
    awk '/barrier|8 B sum/ && $1 >= 2 && $1 < 6 { good++ } END { exit good != 2 }' <<<"$OUT"
}
check "a barrier or a short sum on 16 nodes costs a PE a few messages" short_collectives_send_few_messages

# placed_on HOST...: the number of each PE's host, from 1 to 3.
placed_on() {
    local reason model barriers
    built_with UCX || skip "built without UCX"
    HOSTS_LAUNCHER=$(find_prterun) || skip "needs prterun"
    reason=$("$HOSTS" check 2>&1) || skip "$reason"
    model=$(program model.c)
    barriers=$(program barriers.c)
    export HOSTS_LAUNCHER HOSTS_STATE=$PWD/hosts HOSTS_SLOTS=$#
    trap '"$HOSTS" down' EXIT
    "$HOSTS" up 3
    printf 'node%s\n' "$@" >placement
    local run=(limited "$HOSTS" run --host "$(paste -s -d , placement)" --map-by seq -np $#
        -x UCX_NET_DEVICES=net0 -x SYMHEAP_TRANSPORT=ucx)
    # shellcheck disable=SC2016 # each PE's shell expands these
    "${run[@]}" sh -c 'echo "$PMIX_RANK $(uname -n)"' | sort -n | cut -d ' ' -f 2 | diff - placement
    # Only the status counts: prterun sometimes warns of a harmless race with its own agent.
    "${run[@]}" "$model" "$SEED" 300
    "${run[@]}" "$barriers" 50
}
check "collectives hold under cyclic placement" placed_on 1 2 3 1 2 3 1 2 3
check "collectives hold under irregular placement" placed_on 1 2 1 1 3 3 1 2 2 1

for layout in shm:2 ucx:2 uneven:7 uneven-ofi:7; do
    check "requests match the model, $layout" \
        passes "${layout%:*}" "${layout#*:}" requests_model.c "$SEED" 3 30
done
check "two thousand requests may be outstanding" passes shm 3 requests_model.c "$SEED" 2 2000
