#!/usr/bin/env bash
# How jobs end: global exit, exit without finalize, and PEs that leave early.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/conformance/programs.sh"

# global_exit_keeps_output JOB LAYOUT STATUS
global_exit_keeps_output() {
    local pe
    capture "$1" "$2" 6 "$(program endings.c)" global "$3"
    expect_status "$3"
    for pe in 0 1 2 3 4 5; do
        expect_out "^output of PE $pe$"
        grep -q "file of PE $pe" "file-$pe" || fail "file-$pe was not flushed"
    done
    [[ $1 == prterun_job ]] || [[ -z $ERR ]] || fail "expected nothing on stderr"
}

racing_global_exits() {
    capture job "$1" 4 "$(program endings.c)" race
    ((STATUS == 5 || STATUS == 6)) || fail "expected status 5 or 6"
}

global_exit_runs_handlers() {
    capture job "$1" 3 "$(program endings.c)" handler global
    expect_status 4
    expect_out "handler of PE 0"
}

global_exit_passes_a_stopped_pe() {
    capture job shm 3 "$(program endings.c)" stopped
    expect_status 9
}

# leaving_early_is_named LAYOUT WHERE ROUTINE [SECONDS]
leaving_early_is_named() {
    local binary
    binary=$(program endings.c)
    TEST_SECONDS=${4:-60} capture job "$1" 3 "$binary" leave "$2"
    expect_failure
    expect_err "$3: PE 2 has exited"
}

leaving_late_is_named_in_time() {
    local binary
    binary=$(program endings.c)
    TEST_SECONDS=3.8 capture job ucx 3 "$binary" leave-late 1800
    expect_failure
    expect_err "shmem_barrier_all: PE 2 has exited"
}

hopeless_wait_is_named() {
    capture job "$1" 2 "$(program endings.c)" leave flag
    expect_failure
    expect_err "PE 0: shmem_long_wait_until: every other PE has exited"
}

late_output_is_kept() {
    capture job shm 2 "$(program endings.c)" late "$@"
    expect_status 3
    expect_out "late output"
}

unguarded_destructor_is_named() {
    capture job shm 2 "$(program destructor.cpp)" unguarded
    expect_failure
    expect_err "shmem_free: called after shmem_finalize"
}

many_short_runs() {
    local binary run
    binary=$(program endings.c)
    for ((run = 0; run < 200; run++)); do
        capture limited "$binary" start_pes >/dev/null
        expect_quiet_success
    done
}

for layout in shm ucx mixed-ofi; do
    check "global_exit(42) flushes every PE, $layout" global_exit_keeps_output job "$layout" 42
    check "global_exit(0) flushes every PE, $layout" global_exit_keeps_output job "$layout" 0
    check "racing global exits agree, $layout" racing_global_exits "$layout"
    check "global_exit runs the caller's exit handlers, $layout" global_exit_runs_handlers "$layout"
    check "finalize works in an exit handler, $layout" passes "$layout" 3 endings.c handler
    check "start_pes needs no finalize, $layout" passes "$layout" 3 endings.c start_pes
    check "a PE that returned still serves its memory, $layout" passes "$layout" 3 endings.c outlive
    check "finalize completes puts, $layout" passes "$layout" 3 endings.c puts
    check "init nests and repeats, $layout" passes "$layout" 3 endings.c repeat
    check "leaving before a barrier is named, $layout" \
        leaving_early_is_named "$layout" barrier shmem_barrier_all
    check "held-back updates keep their meaning, $layout" passes "$layout" 3 session.c
done
check "leaving before a barrier ends the job within 2 s" \
    leaving_early_is_named shm barrier shmem_barrier_all 2
check "so does leaving late in a long wait, between nodes" leaving_late_is_named_in_time
check "leaving before an allocation is named" leaving_early_is_named shm malloc shmem_malloc
check "leaving with a lock is named" leaving_early_is_named mixed lock shmem_set_lock
check "a wait that nobody can end is named" hopeless_wait_is_named shm
check "global_exit(42) under prterun" global_exit_keeps_output prterun_job shm 42
check "global_exit(0) under prterun" global_exit_keeps_output prterun_job mixed 0
check "global_exit does not wait for a stopped PE" global_exit_passes_a_stopped_pe
check "a status after finalize does not cut others short" late_output_is_kept
check "nor does _exit after finalize" late_output_is_kept abrupt
check "pthread_exit after finalize ends the PE" passes shm 2 endings.c late thread
check "a guarded destructor after finalize" passes shm 2 destructor.cpp guarded
check "a destructor in a program that never finalizes" passes ucx 2 destructor.cpp unfinalized
check "an unguarded destructor is named" unguarded_destructor_is_named
check "200 runs alone end cleanly" many_short_runs
