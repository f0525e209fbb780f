#!/usr/bin/env bash
# Harmless programs that the specification does not promise to accept.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$HERE/programs.sh"

# runs COMPILER ARGUMENT...
runs() {
    local language=(-std=c11)
    [[ $1 == *++ ]] && language=(-x c++ -std=c++11)
    built_by "$1" "${language[@]}" -Wshadow "${@:2}"
    capture job shm 2 ./built
    expect_quiet_success
}

profiled() {
    runs "$@" "$HERE/volatile_objects.c" "$HERE/lock_profiler.c"
    expect_out '^profiled$'
}

# C lets these pointers pass with a warning at most, so programs have them.
near_misses_compile() {
    echo '#include <shmem.h>
unsigned long word; long long wide; long array[2]; _Atomic long atomic; void *untyped;
void f(void) { shmem_set_lock(&word); shmem_set_lock(&wide); shmem_set_lock(&array);
               shmem_long_wait(&atomic, 0); shmem_set_lock(untyped); }' >near.c
    built_by "$1" -w -c near.c
}

accepts_idle_arguments() {
    capture job "$1" 3 "${@:2}" "$(program idle_arguments.c)"
    expect_quiet_success
}

for compiler in gcc clang; do
    check "generics take compound literals with $compiler" runs "$compiler" -pedantic "$HERE/literals.c"
    check "a flag's pointer may be a near miss with $compiler" near_misses_compile "$compiler"
done
for compiler in gcc g++ clang clang++; do
    check "flags and locks may be volatile, and profiled, with $compiler" profiled "$compiler" -pedantic
    check "a lock's profiler needs no pshmem.h with $compiler" profiled "$compiler" -DWITHOUT_PSHMEM_H
done
for build in gcc:-O2 g++:-O0 g++:-O2 clang++:-O2; do
    check "tuned functions call generics with $build" runs "${build%:*}" "${build#*:}" "$HERE/tuned.c"
done
for layout in shm ucx; do
    check "arguments that mean nothing are ignored on $layout" accepts_idle_arguments "$layout"
done
check "the checker ignores arguments that mean nothing" accepts_idle_arguments shm --check
