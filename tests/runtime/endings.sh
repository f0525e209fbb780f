# shellcheck shell=bash
# The endings that are checked on several layouts.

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

# leaving_early_is_named LAYOUT WHERE ROUTINE [SECONDS]
leaving_early_is_named() {
    local binary
    binary=$(program endings.c)
    TEST_SECONDS=${4:-60} capture job "$1" 3 "$binary" leave "$2"
    expect_failure
    expect_err "$3: PE 2 has exited"
}

check_endings() {
    local layout=$1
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
}
