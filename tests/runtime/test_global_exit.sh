#!/usr/bin/env bash
# shmem_global_exit ends every PE as exit would: C++ streams and Fortran units are flushed.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/conformance/programs.sh"

# Line N of each file starts with N - 1.
expect_all_output() {
    local pe
    expect_status 7
    [[ $(sort <<<"$OUT") == "$(printf 'output of PE %d\n' 0 1 2)" ]] || fail "expected 3 lines"
    for pe in 0 1 2; do
        awk '$1 != NR - 1 { exit 1 } END { if (!NR) exit 1 }' "file-$pe" || fail "file-$pe is wrong"
    done
}

# streams_are_flushed JOB LAYOUT HOW [WARNING]
streams_are_flushed() {
    capture "$1" "$2" 3 "$(program exit_streams.cpp)" "$3"
    expect_all_output
    if (($# > 3)); then
        expect_err "PE 1: warning: shmem_global_exit: $4"
        [[ $ERR != *oshrun:* ]] || fail "expected an orderly end"
    else
        [[ $1 == prterun_job || -z $ERR ]] || fail "expected nothing on stderr"
    fi
}

with_static_library() {
    capture job shm 3 "$(program exit_streams.cpp -static-libstdc++)" wait
    expect_all_output
}

only_caller_runs_handlers() {
    capture job "$1" 3 "$(program exit_handler.c)"
    expect_status 7
    [[ $OUT == 'the handler of PE 0' && -z $ERR ]] || fail "expected one handler, and no message"
}

units_are_flushed() {
    command -v gfortran >/dev/null || skip "gfortran is not installed"
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    SYMHEAP_CC=gfortran oshcc $SANITIZER_FLAGS -o units "$HERE/exit_units.f90" "${@:3}"
    capture "$1" "$2" 3 ./units
    expect_all_output
    [[ $(cat file-[012]-new) == $'0\n0\n0' ]] || fail "a NEWUNIT file is wrong"
    [[ $1 == prterun_job || -z $ERR ]] || fail "expected nothing on stderr"
}

# reaches_all LAYOUT N CALLER [STOPPED]
reaches_all() {
    capture job "$1" "$2" "$(program exit_tree.c)" "${@:3}"
    expect_status 7
    [[ $(sort -n lines) == "$(seq 0 $(($2 - 1)) | grep -vx "${4:-none}")" ]] ||
        fail "expected a line from each PE that runs"
    (($# > 3)) || [[ -z $ERR ]] || fail "expected nothing on stderr"
}

wakes_a_pe_that_has_returned() {
    capture job shm 2 "$(program exit_wakes.c -ldl)"
    expect_status 7
    [[ -z $ERR ]] || fail "expected an orderly end"
}

for layout in shm ucx ofi; do
    check "C++ streams are flushed on every PE, $layout" streams_are_flushed job "$layout" wait
    check "in C only the caller runs its handlers, $layout" only_caller_runs_handlers "$layout"
    check "Fortran units are flushed on every PE, $layout" units_are_flushed job "$layout"
done
check "C++ streams are flushed with a static C++ library" with_static_library
check "Fortran units are flushed with a static library" units_are_flushed job shm -static-libgfortran
check "C++ streams are flushed under prterun" streams_are_flushed prterun_job mixed wait
check "Fortran units are flushed under prterun" units_are_flushed prterun_job mixed
for how in compute delegate read write allocate sleep return race; do
    check "C++ streams are flushed while the others $how" streams_are_flushed job shm "$how"
done
check "a handler that calls a collective is skipped" streams_are_flushed job mixed collective
check "so is one that crashes" streams_are_flushed job shm crash "an exit handler crashed"
check "so is one that never returns" streams_are_flushed job shm stuck "an exit handler has not"
check "the order is passed on within a node" reaches_all shm 40 37
check "the order is passed on between nodes" reaches_all mixed 20 5
check "the order goes round a stopped PE" reaches_all shm 40 0 1
check "a PE that has returned from main is woken" wakes_a_pe_that_has_returned
