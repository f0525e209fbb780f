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
check "dlopen shares globals" opened_by_dlopen direct
check "dlopen among threads keeps a direct heap" opened_by_dlopen network threaded
check "a file on the number of a closed descriptor is left alone" with_closed_descriptors
check "a preloaded profiler sees every call" preloaded_profiler
for layout in shm ucx ofi; do
    check "fork, system and popen amid traffic ($layout)" passes $layout 2 forking.c
done
