#!/usr/bin/env bash
# Mistakes that the normal build explains, and the settings that print.
source "$SOURCE/tests/lib/harness.sh"

diagnosed() {
    capture job "$1" 2 "$(program misuse.c)" "$2"
    expect_failure
    expect_err "^symheap: $3"
}

bad_setting_is_one_line() {
    export "${1?}"
    capture job shm 3 "$(program misuse.c)" none
    expect_failure
    expect_err "^symheap: PE 0: shmem_init: $2"
    (($(grep -c '^symheap:' <<<"$ERR") == 1)) || fail "expected one line"
}

bad_setting_on_one_pe() {
    # shellcheck disable=SC2016 # expanded by each PE's shell
    capture job shm 3 sh -c '[ "$PMIX_RANK" = 1 ] && export "$1"; exec "$0" none' \
        "$(program misuse.c)" "$1"
    expect_failure
    expect_err "$2"
}

different_binaries() {
    # shellcheck disable=SC2016 # expanded by each PE's shell
    capture job "$1" 2 sh -c '[ "$PMIX_RANK" = 0 ] && exec "$0" none; exec "$1"' \
        "$(program misuse.c)" "$(program session.c)"
    expect_failure
    expect_err "run different binaries"
}

impossible_alignment_warns() {
    capture job shm 3 "$@" "$(program misuse.c)" alignment
    expect_status 0
    expect_err "shmem_align: .*alignment 24 is not a power of two"
    expect_err "shmemalign: .*alignment 0 is not a power of two"
    (($(grep -c '^symheap:' <<<"$ERR") == 3)) || fail "expected one line for each call"
}

misspelt_setting_warns() {
    export SYMHEAP_BAKEND=mmap
    capture job shm 2 "$(program misuse.c)" none
    expect_status 0
    expect_err "SYMHEAP_BAKEND is not a setting; did you mean SYMHEAP_BACKEND\?"
}

info_prints_once() {
    export SMA_INFO=0 SYMHEAP_BACKEND=" MMap "
    capture job shm 2 "$(program misuse.c)" none
    expect_quiet_success
    expect_out "SYMHEAP_BACKEND=MMap"
    (($(grep -c 'OpenSHMEM 1.6' <<<"$OUT") == 1)) || fail "expected the version once"
}

launcher_without_pmix() {
    capture limited env PMI_SIZE=4 "$(program misuse.c)" none
    expect_failure
    expect_err "the launcher offers no PMIx and no PMI_FD; use oshrun"
}

for layout in shm ucx; do
    check "a bad PE, $layout" diagnosed "$layout" pe \
        "PE 1: shmem_long_p: there is no PE 2 in this job; use 0 to 1"
    check "a stack address, $layout" diagnosed "$layout" stack \
        "PE 1: shmem_long_put: address 0x[0-9a-f]+ is not symmetric; use memory from shmem_malloc"
    check "a count past the heap, $layout" diagnosed "$layout" overrun \
        "PE 1: shmem_long_put: .* run past the end of the symmetric heap"
    check "different binaries, $layout" different_binaries "$layout"
done
while IFS='|' read -r name mistake message; do
    check "$name" diagnosed shm "$mistake" "$message" </dev/null
done <<'CASES'
a negative PE|negative-pe|PE 1: shmem_long_atomic_fetch_add: there is no PE -1
a PE outside the context's team|team-pe|PE 1: shmem_ctx_long_g: there is no PE 1 in the context's team
a null address|null|PE 1: shmem_getmem: address 0x0 is not symmetric
a put to a constant|constant|PE 1: shmem_long_p: address .* is read-only
a zero stride|stride|PE 1: shmem_long_iput: strides dst 0 and sst 1
the invalid context|context|PE 1: shmem_ctx_long_p: the context is SHMEM_CTX_INVALID
a bad comparison|comparison|PE 1: shmem_long_wait_until: 99 is no comparison
a bad comparison for one element|array-comparison|PE 1: shmem_long_test_any: 99 is no comparison
a bad PE for a signal with no data|empty-signal|PE 1: shmem_putmem_signal: there is no PE -1
the invalid context with no data|empty-context|PE 1: shmem_ctx_putmem: the context is SHMEM_CTX_INVALID
a bad signal operator|operator|PE 1: shmem_long_put_signal: 99 is no signal operator
clearing a lock not held|unheld|PE 1: shmem_clear_lock: this PE does not hold the lock
setting a lock twice|relock|PE 1: shmem_set_lock: the lock .* is already held by this PE
waiting on a stack variable|stack-wait|PE 1: shmem_long_wait_until: address .* is not symmetric
waiting on NULL|null-wait|PE 1: shmem_long_wait_until: address 0x0 is not symmetric
destroying a context twice|double-destroy|PE 1: shmem_ctx_destroy: .* is not a live context
a double free|double-free|PE [01]: shmem_free: .*0x[0-9a-f]+
a call before init|early|PE [01]: shmem_long_p: called before shmem_init
a call after finalize|late|PE [01]: shmem_barrier_all: called after shmem_finalize
CASES
check "a bad choice lists the good ones" bad_setting_is_one_line SYMHEAP_BACKEND=tape \
    'SYMHEAP_BACKEND="tape" is not valid; use one of: auto, mmap, posix'
check "a nonsense heap size" bad_setting_is_one_line SHMEM_SYMMETRIC_SIZE=plenty \
    'SHMEM_SYMMETRIC_SIZE="plenty" is not valid'
check "a bad setting on one PE" bad_setting_on_one_pe SYMHEAP_BATCH=perhaps "PE 1: .*SYMHEAP_BATCH"
check "PEs that disagree on the nodes" bad_setting_on_one_pe SYMHEAP_PES_PER_NODE=1 \
    "SYMHEAP_PES_PER_NODE is (1 here but 0|0 here but 1)"
check "an impossible alignment gives NULL and a warning" impossible_alignment_warns
check "an impossible alignment gives NULL under the checker" impossible_alignment_warns --check
check "a misspelt setting warns" misspelt_setting_warns
check "SHMEM_INFO prints once" info_prints_once
check "a launcher without PMIx is refused" launcher_without_pmix
