#!/usr/bin/env bash
# Jobs on each back end, and what happens when one cannot work.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/backends/common.sh
source "$HERE/common.sh"

for backend in mmap posix file sysv; do
    check "$backend: the heap grows and is reused on one node" heap_works "$backend" shm 3
    check "$backend: the heap grows and is reused across nodes" heap_works "$backend" mixed 3
    check "$backend: SIGKILL during start-up leaves nothing" leaves_nothing "$backend" init
    check "$backend: SIGKILL mid-run leaves nothing" leaves_nothing "$backend" run
done
# The conformance tests cover mmap, and extended_conformance.sh the mixed layout.
for backend in posix file sysv; do
    check "$backend: every chapter passes" conforms "$backend" shm 2
done

works_on_its_device() {
    heap_works "$1" shm 3
    conforms "$1" shm 2
    leaves_nothing "$1" run
}
check "verbs: jobs run where there is a device" works_on_its_device verbs
check "xpmem: jobs run where there is a device" works_on_its_device xpmem

falls_back() {
    local refuse binary
    refuse=$(program refuse.c)
    binary=$(program heap.c)
    SHMEM_DEBUG=1 capture job shm 2 "$refuse" memfd_create shmget -- "$binary" posix
    expect_status 0
    expect_err "passing over the mmap back end: memfd_create failed"
}
check "auto works without memfd_create and shmget, and says why" falls_back

# named_fails BACKEND PATTERN CALL
named_fails() {
    use_backend "$1"
    stops_with "$1 back end: $2" "$(program refuse.c)" "$3" --
}
check "a named mmap back end does not fall back" named_fails mmap "memfd_create failed" memfd_create
check "a named sysv back end names the limit" named_fails sysv "shmget .*kernel.shmmni" shmget

absent_device_is_named() {
    SYMHEAP_VERBS_DEVICE=absent0 SYMHEAP_BACKEND=verbs \
        stops_with "verbs back end: .*(no RDMA device|absent0|libibverbs).*; "
}
check "an absent RDMA device is named with its remedy" absent_device_is_named

absent_module_is_named() {
    [[ ! -e /dev/xpmem ]] || skip "XPMEM is loaded here"
    SYMHEAP_BACKEND=xpmem stops_with "xpmem back end: .*(load the xpmem kernel module|without-xpmem)"
}
check "an absent XPMEM module is named with its remedy" absent_module_is_named

bad_directory_is_named() {
    export SYMHEAP_BACKEND=file
    SYMHEAP_FILE_DIR="$PWD/not there" stops_with "not there: No such file.*SYMHEAP_FILE_DIR"
    touch plain
    SYMHEAP_FILE_DIR=$PWD/plain stops_with "plain: Not a directory.*SYMHEAP_FILE_DIR"
}
check "a directory that cannot be used is named" bad_directory_is_named

file_size_limit_is_named() {
    use_backend file
    SHMEM_SYMMETRIC_SIZE=256m stops_with "file size limit of 64 MiB.*ulimit -f" \
        prlimit --fsize=$((64 << 20))
}
check "a heap beyond the file size limit fails without SIGXFSZ" file_size_limit_is_named

network_directory_gets_a_warning() {
    local binary
    use_backend file
    binary=$(program heap.c "$HERE/pretend_nfs.c")
    capture job shm 1 "$binary" file
    expect_status 0
    expect_err "warning: .* network file system \(NFS\).*SYMHEAP_FILE_DIR"
    [[ $(wc -l <<<"$ERR") == 1 ]] || fail "expected one warning, however often the heap grows"
    expect_out "refused O_TMPFILE"
    expect_out "refused fallocate"
    [[ -z $(ls -A files) ]] || fail "a file is left"
}
check "a directory on a network file system works, with a warning" network_directory_gets_a_warning

libraries_are_loaded_only_when_used() {
    local binary
    binary=$(program pages.c)
    capture job shm 1 env LD_DEBUG=files "$binary"
    expect_status 0
    expect_err "file=libshmem"
    ! grep -E "file=.*lib(ibverbs|xpmem)" <<<"$ERR"
}
check "libibverbs and libxpmem are loaded only when used" libraries_are_loaded_only_when_used

# gets_pages_with BACKEND SETTING KIND
gets_pages_with() {
    [[ $2 == off ]] || ! grep -qs '^[1-9]' /proc/sys/vm/nr_hugepages ||
        skip "this machine has a huge page pool"
    use_backend "$1"
    SYMHEAP_HUGE_PAGES=$2 gets_pages "$3"
}
for backend in mmap posix sysv; do
    check "$backend: auto gets huge pages without a pool" \
        gets_pages_with "$backend" auto "$(pages_without_pool)"
done
check "no huge page is used when they are off" gets_pages_with mmap off small

require_names_the_remedy() {
    export SYMHEAP_HUGE_PAGES=require
    SYMHEAP_BACKEND=posix stops_with "cannot hold huge pages.*SYMHEAP_BACKEND=mmap"
    SYMHEAP_BACKEND=file SYMHEAP_FILE_DIR=$PWD stops_with "cannot hold huge pages.*hugetlbfs"
}
check "require fails on a back end that cannot use the pool" require_names_the_remedy
