#!/usr/bin/env bash
# shmemx_forall: results, messages, mistakes, and the tools.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$SOURCE/tests/network/common.sh"
# shellcheck source=tests/tools/tools.sh
source "$SOURCE/tests/tools/tools.sh"
# shellcheck source=tests/forall/common.sh
source "$HERE/common.sh"

check "results on one node" passes shm 2 results.c "${RESULTS_ANYWHERE[@]}" threads_locking polls
check "results over UCX" passes ucx 2 results.c "${RESULTS_ANYWHERE[@]}" threads_locking
check "a lock excludes iterations in a program with no threads" passes ucx 2 results.c locking polls
check "an iteration that keeps taking a lock lets others have it" passes shm 2 results.c fair_locks semaphore
check "and so it does between nodes" passes ucx 2 results.c fair_locks semaphore
check "512 iterations may wait, inline or not" passes shm 1 results.c window
check "lambdas, and exceptions across a switch" passes ucx 2 lambdas.cpp captures exceptions

# 100 rounds. A PE that loses its CPU in a round may send it in two parts.
gets_share_messages() {
    debugged "$1" 2 results.c gather
    expect_between operations "$(traffic 0 operations)" 51200 51300
    expect_between batches "$(traffic 0 batches)" 100 200
    expect_between replies "$(traffic 1 replies)" 100 200
}
check "512 gets share a message, ucx" gets_share_messages ucx
check "512 gets share a message, ofi" gets_share_messages ofi

collectives_are_refused() {
    local pair
    for pair in barrier:barrier_all late_barrier:barrier_all \
        reduce:long_sum_reduce active_set:barrier allocate:malloc finalize:finalize; do
        stops shm 1 endings.c "${pair%:*}" "PE 0: shmem_${pair#*:}: a collective routine cannot be called within shmemx_forall"
    done
}
check "a collective in an iteration is an error" collectives_are_refused
check "a lock set twice is an error" stops shm 2 endings.c lock_twice 'PE 0: shmem_set_lock: .* every iteration'
check "a missing body is an error" stops shm 1 endings.c no_body 'shmemx_forall: the body is NULL'
check "an exception that leaves the body is an error" stops shm 1 lambdas.cpp escapes 'shmemx_forall: an exception cannot leave'

readonly OVERFLOW='PE 0: shmemx_forall: an iteration overflowed its stack of 256 KiB; raise SYMHEAP_STACK_SIZE'
check "endless recursion is an error" stops shm 2 endings.c recursion "$OVERFLOW"
check "and so it is late in a loop that never waits" stops shm 1 endings.c late_recursion "$OVERFLOW"
check "and on another thread" stops shm 1 endings.c threads_overflow "$OVERFLOW"

stack_has_its_size() {
    STACK_KIB=255 passes ucx 2 endings.c large_frame
    STACK_KIB=400 stops shm 1 endings.c large_frame "$OVERFLOW"
    STACK_KIB=4000 stops shm 1 endings.c large_frame "$OVERFLOW"
    STACK_KIB=4000 SYMHEAP_STACK_SIZE=4M passes shm 1 endings.c large_frame
    SYMHEAP_STACK_SIZE=100000t stops shm 1 endings.c large_frame 'no memory for a stack of .*; lower SYMHEAP_STACK_SIZE'
}
check "the stack has the stated size, which can be raised" stack_has_its_size

# ends_with STATUS LAYOUT SCENARIO
ends_with() {
    capture job "$2" 2 "$(program endings.c)" "$3"
    expect_status "$1"
}
check "another fault is still a crash" ends_with 139 shm crash
check "or goes to the program's handler" ends_with 11 shm own_handler
check "an iteration may call shmem_global_exit" ends_with 7 ucx global_exit
check "an iteration may call exit" ends_with 0 ucx exits
check "an iteration may end its thread" ends_with 0 shm threads_exit
check "a thread whose iterations all wait sleeps" passes shm 2 endings.c sleeps

# inline_form COMPILER STANDARD
inline_form() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
    echo '#include <shmemx.h>
static void body(size_t index, void *sum) { *(size_t *)sum += index; }
void run(size_t *sum);
void run(size_t *sum) { shmemx_forall(*sum, body, sum); }' >loop.c
    local compile=("$1" -x "${2%%[0-9]*}" -std="$2" -O2 -Wall -Wextra -pedantic -Werror -I"$STAGE/include" -S -o - loop.c)
    "${compile[@]}" | grep shmem_symheap_loop_begin
    if "${compile[@]}" -DSHMEM_SYMHEAP_NO_INLINE | grep shmem_symheap; then fail "still inline"; fi
}
for dialect in gcc:c99 g++:c++11 clang:c11 clang++:c++11; do
    check "the loop is inline in $dialect, unless that is turned off" inline_form "${dialect%:*}" "${dialect#*:}"
done

checker_follows() {
    runs ucx 2 --check "$(program results.c)" shapes order locking waits nested contexts
    capture job shm 2 --check "$(program endings.c)" bad_pe
    expect_err "there is no PE 2"
    expect_err "$(site bad_pe)"
    capture job shm 2 --check "$(program endings.c)" barrier
    expect_err "a collective routine cannot be called within"
}
check "the checker follows iterations" checker_follows

hang_report_follows() {
    capture job shm 2 --hang-timeout 0.5 "$(program endings.c)" stuck
    expect_failure
    expect_err "PE 0: 39 iterations in shmem_long_wait_until at $(site flag), waiting for .* == 1, now 0"
    expect_err "PE 0: 1 iteration in shmem_set_lock at $(site lock), .* held by PE 1 since $(site taken)"
}
check "the hang report follows iterations" hang_report_follows

hang_report_counts_unstarted() {
    capture job shm 1 --hang-timeout 0.2 "$(program endings.c)" full_window
    expect_failure
    expect_err "PE 0: shmemx_forall; (388|836) iterations cannot start until one of those under way ends"
    expect_err "PE 0: (512|64) iterations in shmem_long_wait_until" # fewer under a sanitizer
}
check "and says when later ones cannot start" hang_report_counts_unstarted

profile_follows() {
    capture job ucx 2 --profile run.html "$(program results.c)" gather
    expect_status 0
    expect_json run.json '[.routines[] | select(.routine == "shmem_uint64_g") | .calls]' '[51200]'
    expect_json run.json '[.routines[] | select(.routine == "shmemx_forall") | .calls]' '[2]'
    expect_json run.json '([.routines[].ns] | add) <= ([.pes[].recorded_ns] | add)' true
}
check "the profile counts overlapping calls, and their time once" profile_follows
