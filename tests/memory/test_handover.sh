#!/usr/bin/env bash
# How the PEs of a node come to map each other.
source "$SOURCE/tests/memory/common.sh"

cut_off() {
    needs_network
    passes shm 3 handover.c cut_off "$1"
}

nearly_full() {
    needs_plain_build "it opens files of its own"
    passes shm 8 handover.c nearly_full "$@"
}

more_pes_than_descriptors() {
    needs_plain_build "too slow"
    capture job shm 40 prlimit --nofile=32 "$(program ring.c)" 6
    expect_all_direct
}

unequal_nodes() {
    capture job shm 3 "${only_on_pe[@]}" 2 "export SYMHEAP_PES_PER_NODE=1" "$(program ring.c)"
    expect_failure
    expect_one_message 'PE 2: .*SYMHEAP_PES_PER_NODE is 1 here but 0 on PE 0'
}

for pe in 0 2; do
    check "PE $pe reaches no socket, and so uses the network" cut_off $pe
    for free in lowest highest; do
        check "the heap grows while PE $pe has only its $free descriptors free" nearly_full $pe $free
    done
done
check "40 PEs map each other with 32 descriptors each" more_pes_than_descriptors
check "no PE keeps its neighbours' descriptors" passes shm 32 handover.c keeps_no_descriptors
check "unequal node sizes are named" unequal_nodes
