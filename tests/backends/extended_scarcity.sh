#!/usr/bin/env bash
# Back ends with little room, and huge page pools that are full, short and empty. Needs root.
# The tests run in mount and IPC namespaces of their own, and the pool is restored afterwards.
if [[ ${1:-} != --isolated ]] && ((EUID == 0)) && unshare --mount --ipc true 2>/dev/null; then
    exec unshare --mount --ipc bash "$0" --isolated
fi
ISOLATED=${1:-}
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/backends/common.sh
source "$HERE/common.sh"

POOL=/sys/kernel/mm/hugepages/hugepages-2048kB
UNDO=

need_root() {
    [[ -n $ISOLATED ]] || skip "needs root, to mount file systems and size the huge page pool"
}

# Runs the command, before those given earlier, when the check ends in any way.
undo_later() {
    UNDO="${*@Q}; $UNDO"
    trap 'eval "$UNDO"' EXIT
    trap 'exit 1' INT TERM HUP
}

write_to() {
    echo "$2" >"$1"
}

set_for_this_check() {
    need_root
    undo_later write_to "$1" "$(<"$1")"
    write_to "$1" "$2"
}

# mount_for_this_check TYPE OPTIONS DIRECTORY
mount_for_this_check() {
    need_root
    mkdir -p "$3"
    mount -t "$1" -o "$2" none "$3"
    undo_later umount "$3"
}

set_pool() {
    need_root
    [[ -w $POOL/nr_hugepages ]] || skip "the huge page pool cannot be sized here"
    (($(<"$POOL/nr_hugepages") == $(<"$POOL/free_hugepages"))) ||
        skip "another program is using the huge page pool"
    set_for_this_check "$POOL/nr_hugepages" "$1"
    (($(<"$POOL/nr_hugepages") == $1)) || skip "the kernel cannot fill the huge page pool"
}

expect_pool_unused() {
    (($(<"$POOL/free_hugepages") == $(<"$POOL/nr_hugepages") && $(<"$POOL/resv_hugepages") == 0)) ||
        fail "huge pages are still held"
}

# use_pool BACKEND PAGES
use_pool() {
    set_pool "$2"
    if [[ $1 == file ]]; then
        export SYMHEAP_FILE_DIR=$PWD/hugetlbfs
        mount_for_this_check hugetlbfs pagesize=2M "$SYMHEAP_FILE_DIR"
    fi
    use_backend "$1"
}

full_pool() {
    use_pool "$1" 64
    gets_pages pool
    SYMHEAP_HUGE_PAGES=require gets_pages pool
    SYMHEAP_HUGE_PAGES=require heap_works "$1" shm 2
    leaves_nothing "$1" run
    expect_pool_unused
}

# The heap is no multiple of a huge page, and the pool holds one PE's but not two.
short_pool() {
    use_pool "$1" 12
    export SHMEM_SYMMETRIC_SIZE=17.3m
    passes shm 2 pages.c "$(pages_without_pool)"
    expect_out "^own pool, neighbour $(pages_without_pool)$"
    expect_out "^own $(pages_without_pool), neighbour pool$"
    SYMHEAP_HUGE_PAGES=require stops_with "18 MiB of huge pages.* of 12; raise vm.nr_hugepages"
    expect_pool_unused
}

empty_pool() {
    use_pool "$1" 0
    gets_pages "$(pages_without_pool)"
    SYMHEAP_HUGE_PAGES=require stops_with "0 pages available of 0; raise vm.nr_hugepages"
}

growth_beyond_the_pool() {
    use_pool "$1" 12
    SYMHEAP_HUGE_PAGES=require runs_out_with "raise vm.nr_hugepages"
    [[ $1 == file ]] || heap_works "$1" shm 2
    expect_pool_unused
}

for backend in mmap sysv file; do
    check "$backend: a full pool is used, and returned even after SIGKILL" full_pool "$backend"
    check "$backend: growth beyond the pool is refused only if it is required" \
        growth_beyond_the_pool "$backend"
done
for backend in mmap sysv; do
    check "$backend: with a short pool, auto works and require fails" short_pool "$backend"
    check "$backend: with an empty pool, auto works and require fails" empty_pool "$backend"
done

# The module maps a neighbour's memory by small pages, whatever lies under it.
xpmem_pool() {
    use_pool xpmem 64
    passes shm 2 pages.c
    expect_out "^own pool,"
    heap_works xpmem shm 2
    expect_pool_unused
}
check "xpmem: a full pool is used" xpmem_pool

off_leaves_the_pool_alone() {
    use_pool mmap 64
    export SYMHEAP_HUGE_PAGES=off
    gets_pages small
    capture oshinfo --huge-pages
    expect_out "^  pool +64 available of 64"
    use_pool file 64
    stops_with "hugetlbfs, but SYMHEAP_HUGE_PAGES is off"
}
check "a full pool is left alone when huge pages are off" off_leaves_the_pool_alone

# little_room BACKEND DIRECTORY REMEDY
little_room() {
    mount_for_this_check tmpfs size=32m "${2:-$PWD/small}"
    export SYMHEAP_BACKEND=$1 SYMHEAP_FILE_DIR=$PWD/small
    SHMEM_SYMMETRIC_SIZE=256m stops_with "MiB free, and 256 MiB is needed; $3"
    runs_out_with "$3"
    # Each heap would fit alone, so only securing its blocks can find out.
    SHMEM_SYMMETRIC_SIZE=24m runs_out_with "cannot secure .*$3"
}
check "posix: a small /dev/shm gives messages, never SIGBUS" little_room posix /dev/shm "enlarge /dev/shm"
check "file: a small directory gives messages, never SIGBUS" little_room file "" "set SYMHEAP_FILE_DIR"

last_resort() {
    local refuse binary
    mount_for_this_check tmpfs ro /dev/shm
    SYMHEAP_BACKEND=posix stops_with "shm_open failed: Read-only.*writable tmpfs"
    refuse=$(program refuse.c)
    binary=$(program heap.c)
    SHMEM_DEBUG=1 capture job shm 2 "$refuse" memfd_create shmget -- "$binary" file
    expect_status 0
    expect_err "passing over the sysv back end: shmget .*No space"
    SYMHEAP_FILE_DIR=$PWD/absent stops_with "memfd_create failed.*other back ends failed too" \
        "$refuse" memfd_create shmget --
}
check "auto takes a file when shmget has no space, and fails clearly after that" last_resort

# sysv_limit NAME VALUE
sysv_limit() {
    set_for_this_check "/proc/sys/kernel/$1" "$2"
    SYMHEAP_BACKEND=sysv stops_with "shmget .* failed: .*kernel.$1"
}
check "sysv: too few segments are named" sysv_limit shmmni 1
check "sysv: too small segments are named" sysv_limit shmmax $((1 << 20))

ignored_request_is_noticed() {
    command -v valgrind >/dev/null || skip "valgrind is not installed"
    [[ -z $SANITIZER_FLAGS ]] || skip "valgrind cannot run a sanitizer build"
    use_backend sysv
    SYMHEAP_HUGE_PAGES=require stops_with "shmget ignored SHM_HUGETLB" valgrind -q --tool=none
}
check "sysv: require fails when valgrind substitutes small pages" ignored_request_is_noticed

# Each PE's segment has the same id as the other's, in its own namespace.
separate_ipc_namespaces() {
    local binary
    need_root
    use_backend sysv
    built_with UCX || skip "built without UCX"
    binary=$(chapter rma)
    capture job shm 2 unshare --ipc "$binary"
    expect_status 0
}
check "sysv: PEs in separate IPC namespaces use the network" separate_ipc_namespaces
