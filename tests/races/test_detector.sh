#!/usr/bin/env bash
# The race detector's messages, options and limits.
# shellcheck source=tests/races/common.sh
source "$SOURCE/tests/races/common.sh"

names_the_object() {
    capture job shm 3 --check-races "$(program ordering.c)" two_puts faulty
    expect_err "PE 2: race on $(variable 'data\+24'): shmem_long_put \(writes\) by PE [01] at "
    capture job shm 3 --check-races "$(program ordering.c)" heap_block faulty
    expect_err "race on byte 3145727 of the block from $(site heap_block_allocation): "
    capture job shm 3 --check-races "$(program ordering.c)" result_sent_on faulty
    expect_err "race on the private buffer at 0x"
}
check "a race names its variable, block or buffer" names_the_object

check "it starts afresh with each init" survives shm 3 restarts
check "it checks a program that does not finalize" survives ucx 3 without_finalize
check "a flag counts after its clock has been overwritten" survives shm 2 late_reader
check "30 PEs all signal each other" survives shm 30 all_signal_all
check "a flag counts after its thread's number has been given again" survives shm 3 many_threads

goes_on() {
    capture job "$1" 3 --check --check-races --keep-going "$(program stress.c)" several correct
    expect_quiet_success
    capture job "$1" 3 --check --check-races --keep-going "$(program stress.c)" several faulty
    expect_status 1
    expect_out 'went on'
    expect_err_lines 1 'race on .*shmem_long_p .* shmem_long_p '
    expect_err_lines 1 'race on .*shmem_long_put .* shmem_long_put '
    expect_err_lines 1 'source starts just past the 8-byte block'
    expect_err_lines 3 '^symheap: PE [0-2]: (race|shmem_)'
}
check "--keep-going reports each finding once" goes_on shm
check "--keep-going reports each finding once, between nodes" goes_on ucx

runs_without_the_detector() {
    local binary
    binary=$(instrumented loads.c -O2) || skip "$binary"
    capture job shm 3 "$binary" after_memset faulty
    expect_quiet_success
}
check "an instrumented program runs without the detector" runs_without_the_detector

builds_in_steps() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer has its own instrumentation"
    oshcc --check-races -O2 -D_FORTIFY_SOURCE=2 -D_GNU_SOURCE -I"$SOURCE/tests/lib" -c "$HERE/loads.c"
    oshcc --check-races loads.o -o built
    finds shm ./built after_memset "$BARRIER"
}
check "compiling and linking may be separate steps" builds_in_steps

sees_fortran() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer has its own instrumentation"
    command -v gfortran >/dev/null || skip "gfortran is not installed"
    oshfort --check-races -O1 "$HERE/halo.f90" -o halo
    capture job shm 2 --check-races ./halo
    expect_quiet_success
    capture job shm 2 --check-races ./halo racy
    expect_failure
    expect_err 'race on .* a load by PE . at '
    expect_err 'race on .* shmem_integer_put \(writes\) by PE . at '
}
check "Fortran's loads are seen" sees_fortran

sees_local_statics() {
    local binary
    binary=$(instrumented statics.cpp) || skip "$binary"
    capture job shm 2 --check-races "$binary"
    expect_quiet_success
}
check "a local static of C++ is initialised before any thread uses it" sees_local_statics

# with_allocator LIBRARY
with_allocator() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer has its own allocator"
    [[ $(oshcc -print-file-name="$1") == /* ]] || skip "$1 is not installed"
    capture job shm 2 --check-races "$(program allocating.c "-l:$1")"
}

runs_with() {
    with_allocator "$1"
    expect_quiet_success
}
check "an allocator may lock mutexes" runs_with libjemalloc.so
check "an allocator may hold its locks during fork" runs_with libtcmalloc_minimal.so

refuses_static_jemalloc() {
    with_allocator libjemalloc_pic.a
    expect_failure
    expect_err 'link that as a shared library'
}
check "such an allocator within the executable is refused" refuses_static_jemalloc

refuses_mistakes() {
    capture oshcc --check-races -fsanitize=address -c "$HERE/loads.c"
    expect_status 2
    expect_err 'does not go with -fsanitize=address'
    capture job shm 1 --keep-going true
    expect_status 2
    expect_err 'add --check or --check-races'
    capture job shm 2 --check env SYMHEAP_CHECK_RACES=on "$(program stress.c)" several correct
    expect_failure
    expect_err 'needs libshmem-races.so'
}
check "options that do not go together are refused" refuses_mistakes
