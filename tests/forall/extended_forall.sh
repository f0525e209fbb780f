#!/usr/bin/env bash
# shmemx_forall under other people's tools, on another processor, and at larger sizes.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$SOURCE/tests/network/common.sh"
# shellcheck source=tests/forall/common.sh
source "$HERE/common.sh"

needs() {
    local name
    [[ -z $SANITIZER_FLAGS ]] || skip "this test needs a build without a sanitizer"
    for name; do
        command -v "$name" >/dev/null || skip "$name is not installed"
    done
}

# switches WAY EMULATOR COMPILER FLAG...
switches() {
    needs "$2" "$3"
    "${@:3}" -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -static -I"$SOURCE" -o switch \
        "$HERE/switch.c" "$SOURCE"/base/{diag,fiber,iterations,stack_switch,stacks}.c -lm
    capture limited "$2" ./switch
    expect_status 0
    expect_out "^3000 of 3000 right on 512 stacks, by $1\$"
    capture limited "$2" ./switch overflow
    expect_status 1
    expect_err 'overflowed its stack of 64 KiB'
}
check "fibers on aarch64" switches "our switch" qemu-aarch64 aarch64-linux-gnu-gcc -mbranch-protection=standard
check "fibers through libc, as on other processors" switches "libc's" env gcc -DSH_PORTABLE_SWITCH

# The library is the ordinary one.
sanitized_program() {
    local binary
    needs
    binary=$(program results.c -fsanitize="$1")
    ASAN_OPTIONS=detect_stack_use_after_return=1 runs shm 2 "$binary" "${RESULTS_ANYWHERE[@]}"
    runs ucx 2 "$binary" chase locking
    binary=$(program lambdas.cpp -fsanitize="$1")
    runs shm 1 "$binary" exceptions
}
check "a program under ASan" sanitized_program address
check "a program under TSan" sanitized_program thread

under_valgrind() {
    needs valgrind
    runs shm 1 valgrind -q --error-exitcode=9 "$(program results.c)" waits late_waits locking
}
check "a program under valgrind" under_valgrind

under_gdb() {
    needs gdb
    gdb -nx -batch -ex run /bin/true 2>&1 | grep -q 'exited normally' || skip "gdb cannot trace here"
    capture job shm 1 gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'break fill_stack' \
        -ex run -ex backtrace -ex continue --args "$(program endings.c)" large_frame
    expect_out '^#[0-9].* call_late \(index=20'
    grep '^#[0-9]' <<<"$OUT" | tail -n 1 | grep sh_stack_start
    if grep -E 'corrupt|\?\?' <<<"$OUT$ERR"; then fail "the backtrace goes astray"; fi
    expect_out 'exited normally'
}
check "a backtrace in gdb" under_gdb

unbatched() {
    SYMHEAP_BATCH=off passes ucx 2 results.c shapes nested
}
check "with batching off" unbatched
check "with messages reordered" reordered ucx 1 passes ucx 3 results.c chase shapes order pressure
check "20 PEs on 10 nodes" passes mixed 20 results.c chase order nested
check "memory does not grow with the count" passes ucx 2 results.c long_loop
check "a thread whose iterations all wait for other nodes sleeps" passes ofi 2 endings.c sleeps
check "waits for nodes that have left are an error" stops ucx 2 endings.c deserted 'every other PE has exited'
check "an iteration may end another's wait after all other PEs have left" passes shm 2 endings.c alone
check "results through gateways, over libfabric" passes mixed-ofi 4 results.c "${RESULTS_ANYWHERE[@]}"

# The compiler makes the body's last call a jump, which returns into the tools.
last_call_has_a_place() {
    needs
    capture job shm 1 --hang-timeout 0.2 "$(program endings.c -O2)" full_window
    expect_err "iterations in shmem_long_wait_until at the end of a shmemx_forall body, waiting"
}
check "the tools place a call that ends a body" last_call_has_a_place
