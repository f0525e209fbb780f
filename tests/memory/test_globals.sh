#!/usr/bin/env bash
# Global variables, in executables of every kind, and across fork.
source "$SOURCE/tests/memory/common.sh"

linked_with() {
    capture job shm 3 "$(program ring.c "$@")"
    expect_all_direct
}

large_bss() {
    [[ $(uname -m) == x86_64 ]] || skip "the code model for 5 GiB of globals is x86's"
    needs_plain_build "its shadow memory lies where the array would"
    capture job shm 2 "$(program large_bss.c "$@")"
    expect_quiet_success
}

unlike_programs() {
    capture job shm 2 "${only_on_pe[@]}" 1 "exec $(printf %q "$(program forking.c)")" \
        "$(program ring.c)"
    expect_failure
    expect_err '^symheap: .*(executable|program)'
}

# segments_reached LAYOUT FLAG...
segments_reached() {
    needs_plain_build "it lays out the globals in its own way"
    capture job "$1" 2 "$(program segments.c "${@:2}")"
    expect_quiet_success
}

# Prints the linker's flags for COUNT sections, each a segment of its own.
scattered() {
    local i
    for ((i = 0; i < $1; i++)); do
        printf -- '-Wl,--section-start=.apart%d=%#x\n' "$i" $((0x4000000 + i * 0x400000))
    done
}

scattered_segments() {
    local flags
    mapfile -t flags < <(scattered 12)
    segments_reached "$1" -DAPART -fno-PIE -no-pie "${flags[@]}"
}

segments_with_linker() {
    command -v "ld.$1" >/dev/null || skip "ld.$1 is not installed"
    segments_reached shm "-fuse-ld=$1" "${@:2}"
}

segments_in_medium_model() {
    [[ $(uname -m) == x86_64 ]] || skip "the medium code model is x86's"
    segments_with_linker "$1" -mcmodel=medium
}

too_many_segments() {
    local flags i
    mapfile -t flags < <(scattered 70)
    for ((i = 0; i < 70; i++)); do
        echo "__attribute__((section(\".apart$i\"))) long apart$i = 1;"
    done >apart.c
    # shellcheck disable=SC2086 # a list of words
    oshcc $SANITIZER_FLAGS -fno-PIE -no-pie "${flags[@]}" apart.c "$SOURCE/examples/hello.c"
    capture job shm 2 ./a.out
    expect_failure
    expect_err 'shmem_init: the executable has 7[0-9] writable segments; .* at most 64'
}

# two_builds FLAG...: makes ./first and ./second, which have the same variables in opposite orders.
two_builds() {
    # shellcheck disable=SC2086 # a list of words
    oshcc $SANITIZER_FLAGS -g -I"$SOURCE/tests/lib" "$@" -o first "$HERE/builds.c"
    # shellcheck disable=SC2086
    oshcc $SANITIZER_FLAGS -g -I"$SOURCE/tests/lib" "$@" -DREVERSED -o second "$HERE/builds.c"
}

unlike_builds() {
    two_builds "$@"
    capture job shm 1 ./first : -np 1 ./second
    expect_failure
    expect_one_message 'PEs [01] and [01] run different binaries'
}

# Neither stripping nor other debug information moves a variable.
like_builds() {
    two_builds "$@"
    # shellcheck disable=SC2086 # a list of words
    oshcc $SANITIZER_FLAGS -g3 -I"$SOURCE/tests/lib" "$@" -o second "$HERE/builds.c"
    strip -o third first
    capture job shm 1 ./first : -np 1 ./second : -np 1 ./third
    expect_quiet_success
}

forks_with_allocator() {
    needs_plain_build "it has an allocator of its own"
    [[ $(cc "-print-file-name=$1") == /* ]] || skip "$1 is not installed"
    capture job shm 2 "$(program fork_allocator.c "-l:$1" -lstdc++)"
    expect_quiet_success
}

# With the C library ahead of libshmem, as when another library brings libshmem in.
forks_behind_allocator() {
    needs_plain_build "it has an allocator of its own"
    [[ $(cc "-print-file-name=$1") == /* ]] || skip "$1 is not installed"
    capture job shm 1 "$(program forking.c -umalloc "-l:$1" -lstdc++ -lc)"
    expect_status 0
    expect_one_message 'fork: the allocator .* link the executable itself with libshmem'
}

# opened_by_dlopen PATH_TO_GLOBALS [threaded]
opened_by_dlopen() {
    needs_network
    needs_plain_build "its runtime cannot be loaded late"
    cc -O1 -pthread -o loader "$HERE/loader.c" -ldl
    capture job shm 2 ./loader "$STAGE/lib/libshmem.so" "${@:2}"
    expect_quiet_success
    expect_out "heap direct, globals $1"
}

with_closed_descriptors() {
    needs_network
    passes shm 2 closer.c
}

preloaded_profiler() {
    needs_plain_build "its runtime must be loaded first"
    local profiler
    profiler=$(program "$SOURCE/tests/conformance/counting_profiler.c" -shared -fPIC)
    capture job shm 2 env "LD_PRELOAD=$profiler" "$(program ring.c)"
    expect_all_direct
    expect_out '^shmem_long_p: 5$'
}

check "globals of a position-independent executable" linked_with -fPIE -pie
check "globals at a fixed address" linked_with -fno-PIE -no-pie
check "globals without RELRO" linked_with -Wl,-z,norelro
check "PEs with unequal mappings" passes shm 3 crowded.c unequal_mappings
check "a 5 GiB .bss at a fixed address stays untouched" large_bss -mcmodel=large -fno-PIE -no-pie
check "a position-independent 5 GiB .bss stays untouched" large_bss -mcmodel=medium -fPIE -pie
check "unlike programs are named" unlike_programs
check "builds with the same sizes are told apart" unlike_builds
check "builds with no build ID are told apart" unlike_builds -Wl,--build-id=none
check "builds that differ in debug information run together" like_builds
check "such builds with no build ID run together" like_builds -Wl,--build-id=none
for linker in bfd gold lld; do
    check "aligned globals under ld.$linker" segments_with_linker $linker
    check "aligned and large globals under ld.$linker" segments_in_medium_model $linker
done
for layout in shm ucx ofi; do
    check "globals in 15 segments ($layout)" scattered_segments $layout
done
check "more segments than the table holds are refused" too_many_segments
for allocator in libtcmalloc_minimal.a libjemalloc_pic.a; do
    check "fork with $allocator and a busy thread" forks_with_allocator $allocator
done
check "fork warns of an allocator that it cannot protect" forks_behind_allocator libtcmalloc_minimal.a
check "dlopen shares globals" opened_by_dlopen direct
check "dlopen among threads keeps a direct heap" opened_by_dlopen network threaded
check "a file on the number of a closed descriptor is left alone" with_closed_descriptors
check "a preloaded profiler sees every call" preloaded_profiler
for layout in shm ucx ofi; do
    check "fork, system and popen amid traffic ($layout)" passes $layout 2 forking.c
done
