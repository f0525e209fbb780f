# shellcheck shell=bash
# The racy programs, and what the detector has to say of each.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$SOURCE/tests/tools/tools.sh"
# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"

# instrumented FILE [FLAG...]: prints the binary's path.
instrumented() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer has its own instrumentation"
    program "$1" --check-races "${@:2}"
}

# finds LAYOUT BINARY SCENARIO PATTERN: one message, with the pattern and both marked lines.
finds() {
    local place
    capture job "$1" 3 --check-races "$2" "$3" correct
    expect_quiet_success
    capture job "$1" 3 --check-races "$2" "$3" faulty
    expect_failure
    expect_err_lines 1 '^symheap: '
    expect_err "^symheap: PE [0-2]: race on .* are not ordered; .*$4"
    for place in $(site "$3"); do
        expect_err "^symheap: .* by PE [0-2](, thread [0-9]+,)? at $place "
    done
}

# survives LAYOUT N SCENARIO, of stress.c
survives() {
    capture job "$1" "$2" --check-races "$(program stress.c)" "$3" correct
    expect_quiet_success
    capture job "$1" "$2" --check-races "$(program stress.c)" "$3" faulty
    expect_failure
    expect_err "race on .* at $(site last) and .* at $(site last) are not ordered"
}

# conformance_is_silent LAYOUT [FLAG...]. One chapter has a put meet an atomic fetch, to test a promise
# that Symheap makes and the specification does not.
conformance_is_silent() {
    local name
    (($# == 1)) || [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer has its own instrumentation"
    for name in $ALL_CHAPTERS; do
        capture job "$1" 3 --check-races --keep-going "$(chapter "$name" "${@:2}")"
        if [[ $name != ordering ]]; then
            expect_quiet_success
            continue
        fi
        expect_status 1
        expect_err 'race on'
        if grep 'race on' <<<"$ERR" | grep -Ev 'uint64_p .*uint64_atomic_fetch |uint64_atomic_fetch .*uint64_p '; then
            fail "that race is not known"
        fi
    done
}

# on_layouts SCENARIO PATTERN, with BUILDER and LAYOUTS
on_layouts() {
    local binary layout
    binary=$("${BUILDER[@]}") || {
        local status=$?
        echo "$binary"
        exit $status
    }
    for layout in $LAYOUTS; do finds "$layout" "$binary" "$@"; done
}

pair() {
    check "$LABEL${1//_/ }" on_layouts "$@"
}

BARRIER='put a barrier between them'
UNFINISHED='nothing completes the first'
NON_BLOCKING='under way until shmem_quiet'
COLLECTIVE='a collective may write'
THREADS='synchronise the two threads'

ordering_pairs() {
    BUILDER=(program ordering.c)
    pair two_puts "$BARRIER"
    pair put_and_get "$BARRIER"
    pair own_puts 'call shmem_fence on their context'
    pair get_behind_fence 'call shmem_quiet on the context'
    pair no_fence "$UNFINISHED"
    pair fence_too_late "$UNFINISHED"
    pair flag_to_third_pe "$UNFINISHED"
    pair flag_passed_on "$UNFINISHED"
    pair wrong_flag shmem_fence
    pair fence_of_other_context "$UNFINISHED"
    pair flag_on_other_context "$UNFINISHED"
    pair barrier_and_context "$UNFINISHED"
    pair sync_for_barrier "$UNFINISHED"
    pair quiet_of_other_pe 'call shmem_quiet'
    pair signal_of_other_put "$UNFINISHED"
    pair signal_not_awaited "$BARRIER"
    pair no_acknowledgement "$BARRIER"
    pair ping_pong 'call shmem_fence'
    pair any_is_not_all "$BARRIER"
    pair failed_test "$BARRIER"
    pair masked_flag "$BARRIER"
    pair flags_in_one_put "$UNFINISHED"
    pair strided "$BARRIER"
    pair strided_blocks "$BARRIER"
    pair adjoining_bytes "$BARRIER"
    pair heap_block "$BARRIER"
    pair result_sent_on "$NON_BLOCKING"
    pair one_result_for_two "$NON_BLOCKING"
    pair get_nbi_behind_flag "$NON_BLOCKING"
    pair source_fetched_into "$NON_BLOCKING"
    pair put_to_self 'call shmem_quiet'
    pair iterations "$BARRIER"
}

atomic_pairs() {
    BUILDER=(program atomics.c)
    pair increment 'use an atomic or a lock'
    pair put_beside_atomic 'use atomics for both'
    pair get_beside_atomic 'use atomics for both'
    pair other_width 'use the same type'
    pair other_sign 'use the same type'
    pair other_domain SHMEM_TEAM_SHARED
    pair wait_of_other_type 'use the same type'
    pair set_beside_add 'use one operator'
    pair atomic_behind_put 'call shmem_fence'
    pair get_behind_atomic 'call shmem_quiet'
    pair counter_without_fence "$UNFINISHED"
    pair fetched_flag "$UNFINISHED"
    pair flag_fetched_nbi "$UNFINISHED"
    pair fetch_sent_on "$NON_BLOCKING"
    pair own_spin_lock "$UNFINISHED"
    pair outside_lock "$BARRIER"
    pair two_locks 'a lock'
    pair lock_and_context "$UNFINISHED"
    pair in_a_session "$UNFINISHED"
}

collective_pairs() {
    BUILDER=(program collectives.c)
    pair reduce_after_atomic "$BARRIER"
    pair put_after_reduce "$BARRIER"
    pair get_after_broadcast collective
    pair broadcast_again "$COLLECTIVE"
    pair broadcast_for_barrier "$BARRIER"
    pair reduce_completes_nothing "$UNFINISHED"
    pair transposed_back "$COLLECTIVE"
    pair strided_exchange ''
    pair end_of_collect collective
    pair fcollect_not_ready "$COLLECTIVE"
    pair get_after_scan "$COLLECTIVE"
    pair outside_team "$BARRIER"
    pair numbered_by_team "$BARRIER"
    pair outside_active_set "$BARRIER"
    pair empty_allocation "$BARRIER"
    pair request_under_way 'until it has finished'
    pair sync_under_way "$BARRIER"
    pair after_parcels "$COLLECTIVE"
}

# load_pairs [FLAG...]
load_pairs() {
    BUILDER=(instrumented loads.c "$@")
    pair after_memset "$BARRIER"
    pair after_loop "$BARRIER"
    pair load_without_fence "$UNFINISHED"
    pair result_before_quiet "$NON_BLOCKING"
    pair many_results "$NON_BLOCKING"
    pair source_before_quiet "$NON_BLOCKING"
    pair source_before_answer "$NON_BLOCKING"
    pair copy_into_halo "$BARRIER"
    pair copy_out_of_halo "$BARRIER"
    pair structure "$BARRIER"
    pair store_beside_atomic 'use atomics for both'
    pair polled_by_loads "$BARRIER"
    pair flag_reset 'use atomics for both'
    pair psync_not_ready "$COLLECTIVE"
    pair dest_cleared "$COLLECTIVE"
    pair source_of_request 'until it has finished'
    LAYOUTS=shm pair through_pointer "$BARRIER"
    LAYOUTS=shm pair pointer_without_fence 'after a store through shmem_ptr'
    BUILDER=(instrumented handlers.c "$@")
    LAYOUTS=shm pair after_handlers "$BARRIER"
}

# thread_pairs [FLAG...]
thread_pairs() {
    BUILDER=(instrumented threads.c "$@")
    pair before_join "$THREADS"
    pair two_mutexes "$THREADS"
    pair fence_of_other_thread shmem_fence
    pair quiet_after_post "$NON_BLOCKING"
    pair signalled_early "$THREADS"
    pair relaxed_flag "$THREADS"
    pair two_waiters "$UNFINISHED"
    BUILDER=(instrumented openmp.c -fopenmp "$@")
    pair loop_without_wait "$THREADS"
    pair barrier_of_master ''
    pair outside_critical "$THREADS"
    pair quiet_after_region "$NON_BLOCKING"
    pair task_without_quiet "$NON_BLOCKING"
    pair next_iteration "$THREADS"
}
