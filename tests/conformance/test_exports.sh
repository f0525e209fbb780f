#!/usr/bin/env bash
# The library exports OpenSHMEM 1.6 and nothing else, and the chapters call all of it.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$HERE/programs.sh"

export LC_ALL=C
readonly FUNCTIONS_IN_SPECIFICATION=1788
readonly ROUTINE='(shmem_[a-z0-9_]+|start_pes|_my_pe|_num_pes|shmalloc|shfree|shrealloc|shmemalign)'
readonly EXTENSIONS='shmem_u?short_(wait_until|test)_(all|any|some)|^shmem_swap$|'\
'shmem_(ctx_)?(int|long|longlong)_atomic_(fetch_)?(and|x?or)'
# For the inline routines, the tools, Open MPI 5 (runtime/job/open_mpi.c) and fork (memheap/fork_order.c).
readonly PRIVATE='shmem_symheap_(map|views|stores|announce|loop_begin|loop_end)|symheap_tool_interface|PMIx_Initialized|'\
'__register_atfork|pthread_atfork'
LIBRARY=$STAGE/lib/libshmem.so

# Version nodes are listed as absolute symbols. Fortran's names end in _, and have their own test.
exported() {
    nm -D --defined-only "$LIBRARY" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' |
        grep -v '_$' | sort
}

routines() {
    exported | grep -Ex "$ROUTINE" | grep -Evx "$PRIVATE"
}

exports_only_the_interface() {
    local count
    count=$(routines | grep -Evc "$EXTENSIONS")
    ((count == FUNCTIONS_IN_SPECIFICATION)) || fail "$count routines"
    if exported | grep -Evx "p?$ROUTINE|p?shmemx_[a-z0-9_]+|$PRIVATE"; then
        fail "these should not be exported"
    fi
}

every_routine_has_its_twin() {
    diff <({ routines && exported | grep ^shmemx_; } | sort) \
        <(exported | grep -Evx "$PRIVATE" | sed -n 's/^p//p')
}

# With lazy binding, the dynamic linker logs a function when it is first called and not before.
# The header asks GCC for noplt, which would bind everything at start-up.
traced() {
    local binary
    binary=$(chapter "$1" -DSHMEM_SYMHEAP_NO_INLINE -D__noplt__= -fplt -Wl,-z,lazy)
    capture job shm 2 env -u LD_BIND_NOW LD_DEBUG=bindings LD_DEBUG_OUTPUT="$PWD/trace" "$binary"
}

# The linker ends a record's line in a second write, so those of two threads may share a line.
called() {
    grep -ho "/test-work/conformance/[^/]* to [^\`]*/libshmem[^/\`]* symbol \`[^']*" "$@" |
        sed 's/.*`//' | grep -Evx "$PRIVATE" | sort -u
}

every_routine_is_called() {
    local name
    traced global_exit
    expect_status 42
    # One of its two PEs gets to global_exit, although both could.
    (($(for file in trace.*; do called "$file"; done | grep -cx shmem_global_exit) == 1)) ||
        fail "the trace does not tell a call from a reference"
    for name in $ALL_CHAPTERS; do
        traced "$name"
        expect_quiet_success
    done
    diff <(routines) <(called trace.*)
}

# A branch to the start of a routine, directly or through the dynamic linker, would be counted
# twice by a profiler.
no_routine_calls_another() {
    if readelf -rW "$LIBRARY" | grep -E "(JUMP_SLOT|GLOB_DAT).* p?$ROUTINE(@| )" |
        grep -Ev "$PRIVATE"; then
        fail "the library calls these"
    fi
    objdump -d --no-show-raw-insn "$LIBRARY" >code
    grep -Eq "^[0-9a-f]+ <p?shmem_long_p(@.*)?>:" code || fail "the disassembly has no names"
    if grep -E "^ .*<p?$ROUTINE(\.localalias)?(@[^+>]*)?>$" code | grep -Ev "$PRIVATE" | awk '
        NR == FNR { branch[$0]; next }
        /^[0-9a-f]+ </ { inside = $2 }
        $0 in branch && index(inside, $NF) != 1 { print inside, $0; found = 1 }
        END { exit !found }' - code; then
        fail "these enter a public routine"
    fi
}

# The scalars chapter has two calls of shmem_long_p, both inline.
expect_both_calls_counted() {
    capture job shm 1 "$@"
    expect_quiet_success
    expect_out '^shmem_long_p: 2$'
}

linked_profiler_sees_inline_calls() {
    local binary
    binary=$(chapter scalars "$HERE/counting_profiler.c")
    expect_both_calls_counted "$binary"
}

preloaded_profiler_sees_inline_calls() {
    local binary profiler
    binary=$(chapter scalars)
    profiler=$(program counting_profiler.c -shared -fPIC)
    expect_both_calls_counted env ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" \
        LD_PRELOAD="$profiler" "$binary"
}

check "the library exports the 1,788 routines and nothing foreign" exports_only_the_interface
check "every routine has its profiling twin" every_routine_has_its_twin
check "every routine is called by some chapter" every_routine_is_called
check "no public routine calls another" no_routine_calls_another
check "a program may define a routine and reach the library's through pshmem" passes ucx 2 own_definitions.c
check "a linked profiler sees the calls of inline routines" linked_profiler_sees_inline_calls
check "a preloaded profiler sees the calls of inline routines" preloaded_profiler_sees_inline_calls
