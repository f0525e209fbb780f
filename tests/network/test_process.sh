#!/usr/bin/env bash
# A transport leaves the process to the program, and says so when the process is short of memory.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$HERE/common.sh"

stays_untouched() {
    passes "$1" 2 untouched.c
    [[ -z $OUT ]] || fail "the transport printed something"
}

meddling_is_undone() {
    use_reordering ucx 8
    REORDER_MEDDLE=1 REORDER_CHANGED=mine REORDER_REMOVED=mine passes ucx 2 untouched.c "$1"
}

# users_setting_wins NAME=VALUE ASPECT: with that setting, UCX does touch that aspect.
users_setting_wins() {
    local binary
    binary=$(program untouched.c)
    capture job ucx 2 env "$1" "$binary" "$2"
    expect_failure
    expect_err "untouched.c:[0-9]+: PE [01]: expected"
}

runs_under_thread_sanitizer() {
    [[ -z $SANITIZER_FLAGS ]] || skip "the library has a sanitizer of its own"
    local binary
    binary=$(program footprint.c -fsanitize=thread)
    capture job "$1" 2 "$binary" nothing
    expect_quiet_success
}

# shortage_is_named LAYOUT PE KIB: long before the peer timeout.
shortage_is_named() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer needs memory of its own"
    local binary
    binary=$(program short_of_memory.c)
    TEST_SECONDS=20 capture job "$1" 2 "$binary" "$2" "$3"
    expect_failure
    expect_err "PE $2: .* cannot get the memory .*ulimit -v"
    [[ $ERR != *"the network"* ]] || fail "the network is blamed"
}

for layout in ucx ofi; do
    check "$layout: the process stays as it was" stays_untouched $layout
    check "$layout: a program built with ThreadSanitizer runs" runs_under_thread_sanitizer $layout
    check "$layout: a send that lacks memory is diagnosed" shortage_is_named $layout 0 4000
    check "$layout: a connection that lacks memory is diagnosed" shortage_is_named $layout 0 0
done
for aspect in signals environment threads; do
    check "a module's changes are undone: $aspect" meddling_is_undone $aspect
done
check "the user's UCX_TLS wins" users_setting_wins UCX_TLS=tcp,sysv shared-memory
check "the user's UCX_MEM_EVENTS wins" users_setting_wins UCX_MEM_EVENTS=yes memory-functions
