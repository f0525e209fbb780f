#!/usr/bin/env bash
# Optimised programs, and programs compiled with the headers of the first release, which released/
# holds. extended_optimised.sh has every chapter with every compiler.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$HERE/programs.sh"

readonly WRAPS=-Wl,--wrap=shmem_long_p,--wrap=shmem_long_g,--wrap=shmem_quiet,--wrap=shmem_long_atomic_fetch_add,--wrap=shmem_long_atomic_fetch_inc

# restarts COMMAND...: COMMAND compiles, as built_by does.
restarts() {
    "$@" -O2 "$HERE/restarts.c"
    capture job shm 2 ./built
    expect_quiet_success
}

restarts_in_a_plugin() {
    built_as_released -O2 -shared -fPIC "$HERE/restarts.c"
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    gcc $SANITIZER_FLAGS -o run_plugin "$HERE/run_plugin.c" -ldl
    capture job shm 2 ./run_plugin ./built
    expect_quiet_success
}

# calls LAYOUT COUNT COMMAND...: COUNT of the five routines call the library.
calls() {
    "${@:3}" "$HERE/inline_path.c" "$WRAPS"
    SHMEM_DEBUG=1 capture job "$1" 2 ./built
    expect_status 0
    if grep -q 'too few CPUs' captured.err; then skip "two PEs need two CPUs"; fi
    (($(grep -cx "$2 calls on globals, $2 on the heap" <<<"$OUT") == 2)) || fail "expected $2 calls"
}

# Only the library can see that a program polls, as it may with g and fetch_add.
reads_call_when_crowded() {
    built_by gcc -O2 "$HERE/inline_path.c" "$WRAPS"
    capture job shm 2 taskset -c "$(first_cpu)" ./built
    expect_quiet_success
    expect_out '^2 calls on globals, 2 on the heap$'
}

names_are_the_librarys() {
    "$@" -O2 "$HERE/routine_names.c"
    capture job shm 1 ./built
    expect_quiet_success
}

inline_under_address_limit() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer needs unlimited address space"
    ulimit -v $((2 << 20))
    calls shm 0 built_by gcc -O2
}

# The table is reserved at load. Without it, the program must still run, and through the library.
restarts_without_a_reservation() {
    built_as_released -O2 "$HERE/restarts.c" "$HERE/no_reservation.c"
    SHMEM_DEBUG=1 capture job shm 2 ./built
    expect_status 0
    grep -q 'no room for 2 PEs .* no routine runs inline' captured.err || fail "no explanation"
}

profiler_survives_lto() {
    built_by "$@" -O3 -flto "$HERE/scalars.c" "$HERE/counting_profiler.c"
    capture job shm 1 ./built
    expect_quiet_success
    expect_out '^shmem_long_p: 2$'
}

check "init and inline routines share a loop" restarts built_by gcc
check "init and inline routines share a loop with LTO" restarts built_by gcc -flto
check "init and the released inline routines share a loop" restarts built_as_released
check "init and the released inline routines share a loop without PIE" \
    restarts built_as_released -fno-pie -no-pie
check "init and the released inline routines share a loop in a plugin" restarts_in_a_plugin
check "the released inline routines call the library if their table has moved" \
    restarts_without_a_reservation

check "neighbours are reached inline at -O2" calls shm 0 built_by gcc -O2
check "neighbours are reached inline with LTO" calls shm 0 built_by gcc -O3 -flto
check "neighbours are reached inline by the released routines" calls shm 0 built_as_released -O2
check "neighbours are reached inline under ulimit -v" inline_under_address_limit
check "neighbours are reached inline by Clang, except for quiet" calls shm 1 built_by clang -O2
check "neighbours are reached inline by Clang without PIE" calls shm 1 built_by clang -O2 -fno-pie -no-pie
check "neighbours are reached inline by Clang's C++" calls shm 1 built_by clang++ -O2 -x c++
check "on a crowded host, only the reads call the library" reads_call_when_crowded
check "other nodes are reached through the library by Clang" calls ucx 5 built_by clang -O2
check "other nodes are reached through the library" calls ucx 5 built_by gcc -O2
check "SHMEM_SYMHEAP_NO_INLINE calls the library" calls shm 5 built_by gcc -O2 -DSHMEM_SYMHEAP_NO_INLINE
for compiler in gcc clang "g++ -x c++" "clang++ -x c++"; do
    read -ra command <<<"$compiler"
    check "a profiler linked with LTO sees the calls of inline routines, ${command[0]}" \
        profiler_survives_lto "${command[@]}"
    check "an inline routine's name stands for the library's, ${command[0]}" \
        names_are_the_librarys built_by "${command[@]}"
done

CHAPTERS="scalars ordering" check "chapters pass with gcc -O3 -flto" \
    chapters_pass "shm:3" built_by gcc -O3 -flto
CHAPTERS="scalars" check "chapters pass with clang -O3 -flto" \
    chapters_pass "shm:3" built_by clang -O3 -flto
CHAPTERS="setup legacy teams scalars" check "chapters pass with the released headers" \
    chapters_pass "shm:3 ucx:2" built_as_released -O2
