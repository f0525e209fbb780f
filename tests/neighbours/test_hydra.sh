#!/usr/bin/env bash
# Jobs under MPICH's Hydra, which speaks PMI-1.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/neighbours/mpi.sh
source "$HERE/mpi.sh"

hello() {
    program "$SOURCE/tests/launcher/hello.c"
}

# ends LAYOUT N HOW...
ends() {
    use_layout "$1"
    capture hydra -n "$2" "$(program "$SOURCE/tests/runtime/endings.c")" "${@:3}"
}

ends_quietly() {
    ends "$@"
    expect_quiet_success
}

global_exit_keeps_output() {
    ends "$1" 6 global "$2"
    expect_status "$2"
    [[ $(sort <<<"$OUT") == "$(printf 'output of PE %d\n' {0..5})" && -z $ERR ]] ||
        fail "expected a line from each PE, and no other"
}

error_ends_the_job() {
    ends shm 3 leave barrier
    expect_status 1
    expect_err "shmem_barrier_all: PE 2 has exited"
}

# parent_runs COMMAND PATTERN
parent_runs() {
    capture hydra -n 2 "$(program "$SOURCE/tests/launcher/parent.c")" during "$1 '$(hello)'"
    expect_quiet_success
    expect_out '^parent 1 of 2$'
    expect_out "$2"
}

inside_oshrun() {
    needs_hydra
    export -f hydra needs_hydra limited
    capture job shm 1 bash -c 'hydra "$@"' - -n 2 "$(hello)"
    expect_quiet_success
    expect_out '^PE 1 of 2 '
}

# is_refused PATTERN ARGUMENT...
is_refused() {
    capture hydra -n 2 "${@:2}" "$(hello)"
    expect_failure
    expect_err "shmem_init: $1"
}

check "init nests and repeats under Hydra" ends_quietly shm 3 repeat
check "a program needs no finalize under Hydra" ends_quietly shm 3 start_pes
check "pthread_exit after finalize ends the PE under Hydra" ends_quietly shm 2 late thread
check "global_exit(42) under Hydra" global_exit_keeps_output shm 42
check "global_exit(0) under Hydra" global_exit_keeps_output mixed 0
check "an error ends the job under Hydra, with its message" error_ends_the_job
check "a PE's child is a job of one under Hydra" parent_runs '' '^PE 0 of 1 '
check "a PE of Hydra's starts a job with oshrun" parent_runs 'oshrun -np 3' '^PE 2 of 3 '
check "Hydra's tasks pass over an outer launcher's PMIx" inside_oshrun
check "Hydra's -pmi-port is refused" is_refused '.*without -pmi-port' -pmi-port
# shellcheck disable=SC2016 # for the PEs' shells
check "a wrapper that closes PMI_FD is named" \
    is_refused 'PMI_FD=[0-9]+, but .*wrappers' bash -c 'exec "$0" {PMI_FD}>&-'
