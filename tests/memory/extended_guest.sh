#!/usr/bin/env bash
# What needs a machine of the test's own: control groups, and two NUMA nodes.
source "$SOURCE/tests/memory/common.sh"

guest=$SOURCE/tests/rigs/guest.sh
results=$WORK/guest.out

# One boot serves all the checks.
boot() {
    needs_plain_build "too slow under emulation"
    local reason node options=
    reason=$("$guest" --check 2>&1) || skip "$reason"
    for node in 0 1; do
        options+=" -object memory-backend-ram,id=ram$node,size=1G"
        options+=" -numa node,nodeid=$node,cpus=$node,memdev=ram$node"
    done
    GUEST_MEM=2048 GUEST_QEMU_OPTIONS=$options "$guest" bash "$HERE/in_guest.sh" \
        "$STAGE/bin/oshrun" "$(program heap.c)" "$(program pages.c -DLARGE_GLOBAL=32)" >"$results"
}

# reported JOB STATUS PATTERN...: the job ended so in the guest, and printed each pattern.
reported() {
    local pattern
    [[ -e $results ]] || boot
    capture sed -n "s/^$1: //p" "$results"
    for pattern in "^status $2$" "${@:3}"; do
        expect_out "$pattern"
    done
}

rm -f "$results"
check "a control group bounds the heap" reported cgroup 0 \
    'filled (9[0-9]|1[01][0-9]) MiB' 'no room for 4 MiB.*share of the memory'
check "a set size beyond the control group gets a warning" reported oversized 0 \
    "warning: .*1 GiB are allocated, but a PE's share"
check "a pinned heap beyond the control group is refused" reported pinned 1 \
    'pins it all.*lower SHMEM_SYMMETRIC_SIZE'
check "pages lie on their owner's NUMA node, whoever touches them first" reported numa 0 \
    'PE 0 is on node 0' 'PE 1 is on node 1'
check "a quota of one CPU counts as one CPU" reported quota 0 'too few CPUs' '^1 PE by default'
