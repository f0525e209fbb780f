#!/usr/bin/env bash
# oshrun --check: each faulty program gets its message, and its correct twin none.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

# finds LAYOUT FILE SCENARIO PATTERN...: one message, which has each pattern and the marked line.
finds() {
    local layout=$1 binary scenario=$3 pattern
    binary=$(program "$2")
    capture job "$layout" 3 --check "$binary" "$scenario" correct
    expect_quiet_success
    capture job "$layout" 3 --check "$binary" "$scenario" faulty
    expect_failure
    expect_err_lines 1 '^symheap: '
    for pattern in "\) at $(site "$scenario")[:;]" "${@:4}"; do
        expect_err "$pattern"
    done
}

alone() { finds shm misuse_local.c "$@"; }
together() { finds shm misuse_collective.c "$@"; }

check "a put that overruns its block" alone put_overrun \
    "^symheap: PE 1: shmem_long_put\(dest=0x[0-9a-f]+, source=$(variable table), nelems=9, pe=0\)" \
    "dest overruns the 64-byte block allocated at $(site put_overrun_block) by 8 bytes"
check "a get that overruns its local block" alone get_overrun 'dest overruns the 64-byte .* by 8 bytes'
check "a strided put that overruns its block" alone strided_overrun \
    'dst=4, sst=3, bsize=3, nblocks=3' 'overruns the 80-byte .* by 8 bytes'
check "an atomic just past its block" alone past_the_end 'dest starts just past the 12-byte block'
check "a block that realloc has shrunk" alone shrunk_block 'source overruns the 32-byte .* by 32 bytes'
check "a get from a freed block" alone use_after_free \
    "allocated at $(site use_after_free_block) and freed at $(site use_after_free_free)"
check "a block freed twice" alone double_free "already freed at $(site double_free_first)"
check "a put to the stack" alone not_symmetric 'the 8 bytes at dest are not symmetric'
check "a PE that does not exist" alone no_such_pe 'there is no PE 3; use 0 to 2'
check "a misaligned atomic" alone misaligned_atomic 'dest is not aligned to 8 bytes'
check "a put to oneself that overlaps its source" alone overlap_on_self \
    'dest \(32 bytes\) and source \(32 bytes\) overlap'
check "a signal within its payload" alone signal_in_payload 'dest .* and sig_addr .* overlap'
check "a destroyed context" alone destroyed_context \
    "context was destroyed at $(site destroyed_context_destroy)"
check "a destroyed team" alone destroyed_team "team was destroyed at $(site destroyed_team_destroy)"
check "a context whose team was destroyed" alone context_of_destroyed_team \
    "context was destroyed at $(site context_of_destroyed_team_destroy)"
check "clearing another PE's lock" alone lock_not_held \
    "PE 1: shmem_clear_lock\(lock=$(variable lock)\)" 'does not hold the lock'
check "setting a lock twice" alone lock_set_twice "held the lock since $(site lock_set_twice_first)"
check "a non-blocking put's source reused before quiet" alone source_reused \
    "source changed .* shmem_quiet at $(site source_reused_quiet)"
check "a source reused after the quiet of another context or PE" alone wrong_quiet \
    'source changed .* shmem_ctx_destroy'
check "a source may change once its signal is answered, and no sooner" alone signalled 'source changed'
check "so may that of a put that a fence and a flag follow" alone fenced 'source changed'
check "the wait for that answer may begin before the put" alone awaited_already 'source changed'
check "no thread gets past a mistake that another is reporting" alone two_threads 'dest overruns'
check "a small source freed before quiet" alone source_freed 'source was freed .* shmem_quiet'
check "a changed source on a context that only finalize completes" alone never_quiet \
    'source changed .* shmem_finalize'
check "a changed source on a context that goes with its team" alone team_destroyed_late \
    'source changed .* shmem_team_destroy'
check "a changed source, found when the list of puts is full" alone many_pending \
    'source changed .* shmem_long_put_nbi'
check "an index one too high, with a live block next" alone past_into_live \
    'dest starts just past the 64-byte block'
check "the same after realloc" alone past_resized 'dest starts just past the 128-byte block'

in_a_heap_of_given_size() {
    SHMEM_SYMMETRIC_SIZE=2M alone "$@"
}
check "an overrun into freed space, where blocks have no gaps" in_a_heap_of_given_size \
    past_into_freed 'source starts just past the 64-byte block .* and freed at'
check "a NULL source" alone null_source 'source is NULL'
check "a NULL dest" alone null_dest 'dest is NULL'
check "a strided put without gaps that overlaps its source" alone strided_overlap \
    'dest \(64 bytes\) and source \(64 bytes\) overlap'
check "indices that overrun their block" alone short_indices 'indices overruns the 8-byte .* by 56 bytes'
check "a lock that was held in a freed block" alone lock_in_freed_block 'does not hold the lock'

# adds_site SCENARIO PATTERN
adds_site() {
    local binary
    binary=$(program misuse_local.c)
    capture job shm 2 --check "$binary" "$1" correct
    expect_quiet_success
    capture job shm 2 --check "$binary" "$1" faulty
    expect_failure
    expect_err "$2.* \(called at $(site "$1")\)\$"
}
check "the runtime's own diagnosis gains the call site" adds_site zero_stride 'shmem_long_iput: '
check "a call after finalize gains its site" adds_site after_finalize 'called after shmem_finalize'

demangles() {
    local binary
    binary=$(program names.cpp)
    capture job shm 1 --check "$binary"
    expect_quiet_success
    capture job shm 1 --check "$binary" faulty
    expect_failure
    expect_err "dest=$(variable 'solver::table\+8'), source=$(variable source),"
}
check "C++ variables have their plain names" demangles

check "different allocation sizes" together allocation_size 'disagree on the size' \
    'shmem_malloc\(size=100\)' 'shmem_malloc\(size=200\)'
check "different blocks freed" together freed_block 'disagree on the block'
check "different collectives" together other_collective 'disagree on which collective' \
    "PE 1 calls shmem_barrier_all\(\) at $(site other_collective_barrier)"
check "a PE that skips a barrier and finalizes" together skipped_barrier 'PE 2: shmem_finalize'
check "different roots" together root 'disagree on the root' PE_root=0 PE_root=1
check "different counts" together count 'disagree on the count' nreduce=4 nreduce=5
check "different types" together type 'disagree on the type' shmem_double_max shmem_long_max
check "different strides" together strides 'disagree on the strides' dst=2 dst=3
check "different teams" together other_team 'disagree on the team' team=SHMEM_TEAM_WORLD
check "different pSync arrays" together other_psync 'disagree on pSync'
check "a reduction whose buffers partly overlap" together overlap 'dest .* and source .* overlap'
check "an fcollect that overruns its block" together fcollect_overrun 'overruns the 8-byte .* by 16 bytes'
check "a collect that overruns its block" together collect_overrun 'overruns the 40-byte .* by 8 bytes'
check "an uninitialised pSync" together dirty_psync 'PE 2: .*pSync\[5\] is 77'
check "different pSync arrays under SHMEM_THREAD_FUNNELED" together funneled 'disagree on pSync'
check "a team that only one PE destroys" together lone_destroy 'disagree on which collective'
check "a collect whose source is in a later part of dest" together collect_overlap \
    'PE 0: .*dest \(24 bytes\) and source \(8 bytes\) overlap'

started() { finds shm misuse_requests.c "$@"; }
check "a request with another count" started nb_count 'disagree on the count, as PE . passes [08]'
check "a request with another root, between nodes" finds mixed misuse_requests.c nb_root \
    'disagree on the root'
check "a request for another operation" started nb_operation sum_reduce_nb max_reduce_nb
check "a request against a blocking collective" started nb_or_blocking 'PE 1 calls shmem_team_sync\('
check "a request out of order" started nb_order 'has started [01] non-blocking collectives'
check "a request that overruns its block" started nb_overrun 'dest overruns the 40-byte'
check "a request whose source changes" started nb_source_changed 'source changed .* shmemx_req_test'
check "requests that share a dest" started nb_shared_dest \
    "dest is in use by shmemx_long_sum_reduce_nb at $(site nb_first)"
check "a request whose source is freed" started nb_freed 'the block is in use by shmemx_long_sum'

check "an overrun between nodes" finds ucx misuse_local.c put_overrun 'dest overruns'
check "different roots between nodes" finds ucx misuse_collective.c root PE_root=0 PE_root=1
check "different collectives between nodes, over libfabric" finds ofi misuse_collective.c \
    other_collective 'PE 1 calls shmem_barrier_all'

silent() {
    capture job "$1" 3 --check "$(program traffic.c)" "$2" correct
    expect_quiet_success
}
check "threads may enter teams' collectives in any order" silent shm concurrent_teams
check "threads may enter teams' collectives in any order, between nodes" silent mixed concurrent_teams
check "the checker starts afresh with each init" silent shm restarted

still_notices_a_pe_that_left() {
    capture job shm 3 --check --profile run.html "$(program no_finalize.c)" leave
    expect_failure
    expect_err 'shmem_barrier_all: .*PE 1'
}
check "a PE that exits instead of joining a collective is still named" still_notices_a_pe_that_left

runs_exit_handlers() {
    capture job shm 2 --check "$(program exit_handlers.c)"
    expect_quiet_success
    [[ $OUT == $'saved\nsaved' ]] || fail "the child and PE 0 should each have saved"
}
check "exit handlers may finalize in a forked child and during a global exit" runs_exit_handlers

fails_despite_global_exit() {
    capture job shm 3 --check --keep-going "$(program misuse_local.c)" exit_after_overrun correct
    expect_quiet_success
    capture job shm 3 --check --keep-going "$(program misuse_local.c)" exit_after_overrun faulty
    expect_status 1
    expect_err 'dest overruns'
}
check "--keep-going fails a job that another PE ends with shmem_global_exit(0)" fails_despite_global_exit
