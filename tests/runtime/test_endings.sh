#!/usr/bin/env bash
# How jobs end: global exit, exit without finalize, and PEs that leave early.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/conformance/programs.sh"
source "$SOURCE/tests/runtime/endings.sh"

global_exit_passes_a_stopped_pe() {
    capture job shm 3 "$(program endings.c)" stopped
    expect_status 9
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

check_endings shm
check_endings ucx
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
