#!/usr/bin/env bash
# Memory is committed when it is touched, and gets huge pages when it proves dense.
source "$SOURCE/tests/memory/common.sh"
# shellcheck source=tests/backends/common.sh
source "$SOURCE/tests/backends/common.sh"
# shellcheck source=tests/network/common.sh
source "$SOURCE/tests/network/common.sh"

# Whether a first touch here brings a huge page.
starts_huge() {
    grep -qs '^[1-9]' /proc/sys/vm/nr_hugepages ||
        grep -qsE '\[(always|within_size|force)\]' /sys/kernel/mm/transparent_hugepage/shmem_enabled
}

# on BACKEND COMMAND...: a disk reads ahead of a touch, so files go where posix has its memory.
on() {
    if [[ $1 == posix || $1 == file ]]; then
        (($(df -m --output=avail /dev/shm | tail -1) >= 1024)) || skip "needs 1 GiB in /dev/shm"
    fi
    SYMHEAP_FILE_DIR=/dev/shm
    use_backend "$1"
    "${@:2}"
}

counts_small_pages() {
    needs_plain_build "its shadow memory takes faults and pages too"
    needs_memory 8192
    # XPMEM's pages are private ones, which have a policy of their own.
    if starts_huge || [[ ${SYMHEAP_BACKEND-} == xpmem ]]; then export SYMHEAP_HUGE_PAGES=off; fi
}

sparse() {
    counts_small_pages
    if [[ ${SYMHEAP_BACKEND:-mmap} != mmap ]] && awk 'NR > 1 && $4' /proc/swaps | grep -q .; then
        skip "swap is in use, so this back end clears and copies whole blocks"
    fi
    passes shm 2 sparse.c "$@"
}

# dense N CASE...
dense() {
    needs_plain_build "its shadow memory takes faults and pages too"
    needs_memory 8192
    [[ $(pages_without_pool) == transparent ]] || skip "this kernel cannot collapse shared memory"
    ! starts_huge || skip "a first touch gets a huge page on this machine"
    passes shm "$1" dense.c "${@:2}"
}

# Older kernels leave the page tables of a process that is busy with its mappings at that moment.
dense_for_all() {
    printf '6.6\n%s\n' "$(uname -r)" | sort -CV || skip "before Linux 6.6, page tables may stay"
    dense "$@"
}

sparse_globals() {
    counts_small_pages
    passes shm 2 sparse_globals.c "$@"
}

# pretending SYSTEM FILE CASE...
pretending() {
    counts_small_pages
    capture job shm 2 "$(program "$2" "$HERE/pretend_kernel.c" "-D$1")" "${@:3}"
    expect_quiet_success
}

advises() {
    [[ -d /sys/kernel/mm/transparent_hugepage ]] || skip "this kernel cannot collapse shared memory"
    ! starts_huge || skip "a first touch gets a huge page on this machine"
    pretending OLD_KERNEL dense.c only_dense_chunks_are_advised
}

collapses_larger_pages() {
    dense 1 limit
    pretending LARGE_PAGES dense.c larger_pages
}

spares_pinned_larger_pages() {
    dense 1 limit
    use_reordering ucx 1
    REORDER_ONE_SIDED=1 SHMEM_SYMMETRIC_SIZE=72M pretending LARGE_PAGES dense.c larger_page_with_a_pinned_part
}

moves_on_disk() {
    use_backend file
    passes shm 2 sparse.c reallocation 16 $((3 << 20)) contents
}

# Without huge pages, 15 neighbours need a 512th of a PE's heap each.
budget_counts_tables() {
    local with_huge expected
    dense 16 limit
    with_huge=$OUT
    SYMHEAP_HUGE_PAGES=off passes shm 16 dense.c limit
    expected=$((with_huge * $(getconf PAGESIZE) / ($(getconf PAGESIZE) + 15 * 8)))
    ((OUT >= expected - 2 && OUT <= expected + 2)) || fail "expected a limit of $expected MiB"
}

for backend in mmap sysv posix file xpmem; do
    # These two reserve the whole of a block, which takes time.
    large=1024
    [[ $backend != posix && $backend != file ]] || large=64
    check "$backend: a sparse block has only the pages touched" on $backend sparse block $large
    check "$backend: calloc clears only the pages touched" on $backend sparse calloc_after_free
    check "$backend: realloc copies only the pages touched" \
        on $backend sparse reallocation $large 64
    check "$backend: so it does onto stale bytes and onto itself" \
        on $backend sparse reallocation 16 $(((3 << 20) + 64))
    check "$backend: a loop of large blocks costs what it touches" on $backend sparse loop $large
    [[ $backend == xpmem ]] ||
        check "$backend: a neighbour's fill brings huge pages" \
            on $backend dense_for_all 2 filled_by_neighbour
done
check "small callocs of fresh memory touch nothing" sparse small_callocs
check "realloc keeps the contents of a file on disk" moves_on_disk
check "realloc finds pages that are swapped out" pretending SWAPPED sparse.c reallocation 16 64
for backend in sysv posix file; do
    check "$backend: realloc keeps pages that are swapped out" \
        on $backend pretending SWAPPED sparse.c reallocation 16 64 contents
done
for backend in posix file; do
    check "$backend: realloc does not walk the reserved pages" \
        on $backend passes shm 2 sparse.c reserved_pages_are_not_walked 16 64 contents
done
check "realloc copies only the pages touched on an old kernel" \
    pretending OLD_KERNEL sparse.c reallocation 16 64
check "sparse globals are not committed, by init or by fork" sparse_globals
check "nor are they once their descriptor is closed" sparse_globals closed

check "dense tables take a tenth of the page tables" dense_for_all 3 table 128
check "dense globals get huge pages, for neighbours too" dense_for_all 2 global
check "dense small blocks get huge pages" dense 1 small_blocks
check "no update is lost as pages turn huge" dense_for_all 2 updates_survive
check "little is committed ahead of a fill" dense 1 guesses_are_bounded
check "a mark in each MiB does not pass for a fill" dense 1 marks_are_no_fill
check "nor does the gap between two fills" dense 1 later_runs_prove_nothing
check "a dense block moves straight to huge pages" dense 1 reallocation_stays_huge
check "a loop keeps its dense pages until it ends" dense 1 loop_keeps_pages_until_it_ends
check "an idle PE hardly looks at a large block" dense 1 idle_looking_is_bounded
check "huge pages can be turned off" with SYMHEAP_HUGE_PAGES=off passes shm 2 dense.c stays_small
check "huge pages of more than 2 MiB are made whole" collapses_larger_pages
check "such a page is left alone if part of it is pinned" spares_pinned_larger_pages
check "without MADV_COLLAPSE, dense memory is advised" advises
check "without huge pages, the limit counts the page tables" budget_counts_tables
