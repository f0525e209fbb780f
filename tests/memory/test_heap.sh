#!/usr/bin/env bash
# The heap: its size, its growth, its pages and its address.
source "$SOURCE/tests/memory/common.sh"

grows() {
    needs_memory $((2048 * $2))
    passes "$1" "$2" heap.c grows_in_place
}

is_refused() {
    capture job "$1" 3 "$(program heap.c)" "${@:3}"
    expect_status 0
    expect_one_message "$2"
}

refused_repeatedly() {
    capture job shm 3 "$(program heap.c)" one_pe_cannot_map 2000
    expect_status 0
    expect_err 'PE 2: .*cannot share the heap'
}

absurd_requests() {
    capture job shm 2 "$(program heap.c)" absurd_requests
    expect_status 0
}

fills_in_one_block() {
    needs_memory 4096
    with "SHMEM_SYMMETRIC_SIZE=$1" passes shm 2 heap.c one_block_fills_it "$2"
}

stops() {
    capture job shm 2 "${@:2}"
    expect_failure
    expect_err "$1"
}

misuse() {
    stops "$2" "$(program heap.c)" misuse "$1"
}

unequal_setting() {
    stops "${1%=*} differs between PEs" "${only_on_pe[@]}" 1 "export $1" "$(program ring.c)"
    expect_one_message differs
}

ordered_base() {
    with SYMHEAP_BASE=0x3000000000 capture job shm 2 "$(program ring.c)"
    expect_all_direct
    expect_out 'base 0x3000000000$'
}

ordered_base_is_taken() {
    with SYMHEAP_BASE=0x200000000000 stops "PE 1: .*0x200000000000 .*SYMHEAP_BASE" \
        "$(program crowded.c)" base_taken_on_one_pe 1
}

plain() {
    needs_plain_build "$1"
    "${@:2}"
}

misaligned_base() {
    with SYMHEAP_BASE=0x3000001000 stops 'SYMHEAP_BASE=.*use a multiple' "$(program ring.c)"
}

stays_small() {
    needs_plain_build "its shadow memory is resident"
    passes shm 4 pages.c stays_small
}

# pages CASE: with 32 MiB of globals, each PE on one CPU.
pages() {
    local cpu
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    capture job shm 2 taskset -c "$cpu" "$(program pages.c -DLARGE_GLOBAL=32)" "$1"
    expect_quiet_success
}

check "random calls keep contents, on 1 PE" passes shm 1 heap.c random_calls 1000
check "random calls keep contents, on 3 PEs" passes shm 3 heap.c random_calls 300
check "random calls keep contents, on two nodes" passes mixed 3 heap.c random_calls 100
check "a million blocks" passes shm 1 heap.c a_million_blocks
check "stray stores cannot corrupt the allocator" passes shm 2 heap.c stray_puts_spare_the_books
for layout in shm ucx ofi mixed; do
    pes=2
    [[ $layout == mixed ]] && pes=3
    check "grows in place to 1.5 GiB ($layout)" grows $layout $pes
    check "a transfer spans extents ($layout)" passes $layout $pes heap.c transfers_span_extents
done
check "grows while a thread communicates" passes mixed 3 heap.c grows_under_traffic
check "each init starts a fresh heap" passes mixed 3 heap.c restarts_fresh

check "a heap of 3.1M holds one such block" fills_in_one_block 3.1M 3250586
check "a heap of .5g holds one such block" \
    with SYMHEAP_HUGE_PAGES=off fills_in_one_block .5g $((512 << 20))
check "a heap of 1500m holds one such block" fills_in_one_block 1500m $((1500 << 20))
check "a nonsense size is refused" \
    with SHMEM_SYMMETRIC_SIZE=plenty stops 'SHMEM_SYMMETRIC_SIZE="plenty"' "$(program ring.c)"
check "a size beyond any address space is refused" \
    with SHMEM_SYMMETRIC_SIZE=50000t stops 'smaller SHMEM_SYMMETRIC_SIZE' "$(program ring.c)"
check "a full heap names its setting and stays usable" with SHMEM_SYMMETRIC_SIZE=16M \
    is_refused shm 'no room for 32 MiB.* 16 MiB; raise SHMEM_SYMMETRIC_SIZE' too_large 32
check "growth stops at the PE's share" is_refused mixed "share of the memory is" too_large
check "one PE cannot create an extent, so all get NULL" with SYMHEAP_BACKEND=mmap \
    is_refused shm 'PE 2: .*ulimit -f' one_pe_cannot_create
check "one PE cannot map an extent, so all get NULL" \
    is_refused shm 'PE 2: .*cannot share the heap.*ulimit -n' one_pe_cannot_map 1
check "a PE with no free descriptor answers its neighbours while it asks them" refused_repeatedly
check "absurd sizes and alignments give NULL" absurd_requests

check "a double free is named" misuse twice 'shmem_free: .* already freed'
check "freeing the inside of a block is named" misuse inside 'shmem_free: .* 8 bytes into a block'
check "freeing a global is named" misuse global 'shmem_free: .* not in the symmetric heap'
check "unequal sizes are named" misuse sizes 'shmem_malloc: the PEs differ'
check "unequal heap sizes are named" unequal_setting SHMEM_SYMMETRIC_SIZE=8m
check "unequal back ends are named" unequal_setting SYMHEAP_BACKEND=sysv

check "hello world stays under 20 MiB" stays_small
check "so it does with a large untouched heap" with SHMEM_SYMMETRIC_SIZE=4g stays_small
check "a large freed block goes back" passes shm 2 pages.c freed_blocks_go_back $((96 << 20))
check "many small freed blocks go back" passes shm 1 pages.c freed_blocks_go_back $((64 << 10))
check "pages are bound for their owner's NUMA node" \
    with SYMHEAP_HUGE_PAGES=off pages pages_follow_their_owner

check "the preferred base is taken on one PE" passes shm 3 crowded.c base_taken_on_one_pe 1
check "both usual bases are taken on one PE" passes shm 3 crowded.c base_taken_on_one_pe 2
check "a thread maps pages throughout init" passes shm 2 crowded.c thread_maps_meanwhile
check "SYMHEAP_BASE is obeyed" plain "its shadow memory may lie there" ordered_base
check "a taken SYMHEAP_BASE stops the job" ordered_base_is_taken
check "a misaligned SYMHEAP_BASE stops the job" misaligned_base
