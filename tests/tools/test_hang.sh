#!/usr/bin/env bash
# oshrun --hang-timeout, and the report on a signal.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

lost_flag() {
    reports "$1" 4 lost_flag \
        "PE 0: shmem_long_wait_until at $(site lost_flag_wait), waiting for $(variable flag) == 1, now 0" \
        "PEs 1-3: shmem_barrier_all at $(site lost_flag); missing: PE 0"
}
check "a flag that is never set" lost_flag shm
check "a flag that is never set, between nodes" lost_flag ucx

check "a lock that is never cleared" reports mixed 4 kept_lock \
    "PEs 0-1, 3: shmem_set_lock at $(site kept_lock), waiting for $(variable lock), held by PE 2 since $(site kept_lock_taken)" \
    "PE 2: outside the library, after shmem_barrier_all at $(site kept_lock_barrier)"
check "only a team's members are missing from its collective" reports shm 4 absent_member \
    "PE 0: shmem_team_sync at $(site absent_member); missing: PE 2"
check "one stuck thread" reports shm 2 stuck_thread \
    "PE 1: shmem_int_wait_until_all at $(site stuck_thread), waiting for byte 0 of the block from $(site stuck_thread_block) >= 0, now \[1\] = -7"
check "a stopped PE 0 does not stop the report" reports ucx 3 stopped_pe \
    'PE 0: no answer.*' "PEs 1-2: shmem_barrier_all at $(site stopped_pe)"
check "a wait on an array shows the elements that fail" reports shm 3 arrays \
    'PE 0: .* >= 0, now \[12\] = -1' 'PE 1: .* == cmp_values, now \[12\] = -1 against 12' \
    'PE 2: .* > 99, now \[0\] = 0, \[1\] = 1, \[2\] = 2, \[4\] = 4 and 11 more'
check "a collective that nobody is missing from shows its arguments" reports shm 2 other_psync \
    "PE 0: shmem_barrier\(PE_start=0, .*pSync=$(variable psync)\) at $(site two_psyncs)" \
    "PE 1: shmem_barrier\(PE_start=0, .*pSync=$(variable 'psync\+[0-9]+')\) at $(site two_psyncs)"
check "the implicit finalize at exit is timed" reports shm 2 no_finalize \
    'PE 1: shmem_finalize at exit; missing: PE 0'

absent_from_request() {
    capture job shm 3 --check --hang-timeout 30 "$(program misuse_requests.c)" nb_absent correct
    expect_quiet_success
    capture job shm 3 --hang-timeout 1 "$(program misuse_requests.c)" nb_absent faulty
    expect_failure
    expect_err "PEs 0-1: shmemx_req_wait at $(site nb_absent_wait), waiting for shmemx_team_sync_nb at $(site nb_absent); missing: PE 2$"
}
check "a wait for a request names its start, and who has not made theirs" absent_from_request

# polls_in_vain LAYOUT SCENARIO ROUTINE
polls_in_vain() {
    capture job "$1" 2 --hang-timeout 30 "$(program polls.c)" "$2" correct
    expect_quiet_success
    local limit=0.4
    [[ $1 == shm ]] || limit=1 # init counts too, and takes 0.3 s between nodes
    capture job "$1" 2 --hang-timeout $limit "$(program polls.c)" "$2" faulty
    expect_failure
    expect_err "polling with $3 at $(site "$2"), which keeps giving the same answer"
}
check "a loop of tests and sleeps" polls_in_vain shm by_test shmem_long_test
check "a loop of gets and quiets, between nodes" polls_in_vain ucx by_get shmem_long_g
check "a loop of fetches from 4,096 flags" polls_in_vain shm by_fetch shmem_long_atomic_fetch
check "a loop of compare-and-swaps" polls_in_vain shm by_compare_swap shmem_long_atomic_compare_swap
check "a loop of lock tests" polls_in_vain shm by_test_lock shmem_test_lock

working_is_no_hang() {
    capture job shm 6 --hang-timeout 0.8 "$(program polls.c)" no_hang correct
    expect_quiet_success
}
check "loops that learn, send, compute or give up have not hung" working_is_no_hang

stuck_in_init() {
    # shellcheck disable=SC2016 # for the PEs' shell
    capture job shm 2 --hang-timeout 1 sh -c 'mkdir first 2>/dev/null && exec sleep 100; exec "$@"' sh \
        "$(program hangs.c)" lost_flag correct
    expect_failure
    expect_err 'shmem_init: blocked for 1 s'
}
check "a PE that never reaches init" stuck_in_init

only_single_calls_are_timed() {
    capture job shm 2 --hang-timeout 1 "$(program hangs.c)" slow_outside correct
    expect_quiet_success
}
check "a job may run for longer than the limit" only_single_calls_are_timed

# until_found PATTERN FILE [TIMES]
until_found() {
    local deadline=$((SECONDS + 30))
    until (($(grep -Ec "$1" "$2") >= ${3:-1})); do
        ((SECONDS < deadline)) || fail "$2 lacks $1: $(cat "$2")"
        sleep 0.02
    done
}

# reports_on_signal LAYOUT FIELD: signals PE 0 (field 2 of its output) or oshrun (field 3).
reports_on_signal() {
    local binary running
    binary=$(program hangs.c)
    use_layout "$1"
    touch out err
    trap 'touch go; wait' EXIT
    job "$1" 3 --hang-timeout 50 "$binary" held_up correct >out 2>err &
    running=$!
    until_found '^ready' out
    kill -USR1 "$(cut -d ' ' -f "$2" out)"
    until_found 'symheap:   PEs? (1-)?2: ' err
    touch go
    wait "$running"
    ERR=$(<err)
    expect_err_lines 1 'report on SIGUSR1'
    expect_err "PE 0: outside the library, after shmem_barrier_all at $(site held_up_before)\$"
}
check "SIGUSR1 to one PE gets a report, and the job goes on" reports_on_signal shm 2
check "SIGUSR1 to oshrun gets one report, between nodes" reports_on_signal ucx 3

under_a_script() {
    local binary running
    binary=$(program hangs.c)
    touch out err
    trap 'touch go; wait' EXIT
    # shellcheck disable=SC2016 # for the inner shells
    limited sh -c 'echo $$ >launcher; exec "$@"' sh oshrun -np 2 --hang-timeout 50 \
        sh -c '"$@" && echo finished' sh "$binary" held_up correct >out 2>err &
    running=$!
    until_found '^ready' out
    kill -USR1 "$(<launcher)"
    until_found 'symheap:   PEs? (0-)?1: ' err
    touch go
    wait "$running"
    [[ $(grep -c finished out) == 2 ]] || fail "a script did not finish"
}
check "SIGUSR1 to oshrun gets a report from PEs under a script, which goes on" under_a_script

# Each report shows that the watch threads have looked: before the stop, and after it.
suspended() {
    local binary running first supervisor pes=()
    binary=$(program hangs.c)
    touch out err
    trap 'touch go; wait' EXIT
    job shm 2 --hang-timeout 2 "$binary" held_up correct >out 2>err &
    running=$!
    until_found '^ready' out
    read -r _ first supervisor <out
    mapfile -t pes < <(grep -ls "^PPid:.$supervisor\$" /proc/[0-9]*/status | cut -d / -f 3)
    kill -USR1 "$first"
    until_found 'report on SIGUSR1' err
    kill -STOP "${pes[@]}"
    sleep 2.1 # the suspension outlasts the limit
    kill -CONT "${pes[@]}"
    kill -USR1 "$first"
    until_found 'where the PEs are' err 2
    touch go
    wait "$running"
}
check "a job that is suspended and resumed has not hung" suspended
