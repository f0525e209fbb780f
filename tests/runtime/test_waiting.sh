#!/usr/bin/env bash
# Sleepers are woken, and pollers give way. tests/unit/wait.c has the timers.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/conformance/programs.sh"

readonly EVERY_WAIT="globals heap waits teams locks threads collectives"

# on_one_cpu LAYOUT N ARGUMENT...: like job. Most cases run so, as crowded PEs fall asleep soonest.
on_one_cpu() {
    use_layout "$1"
    limited taskset -c "$(first_cpu)" oshrun -np "${@:2}"
}

# wakes SCENARIOS COMMAND...: COMMAND launches.
wakes() {
    # shellcheck disable=SC2086 # a list of words
    capture "${@:2}" "$(program waking.c -O2 -ldl)" $1
    expect_quiet_success
}

clang_wakes() {
    built_by clang -O2 "$HERE/waking.c" -pthread -ldl
    capture job shm 2 ./built inline
    expect_quiet_success
}

pollers_yield() {
    capture on_one_cpu shm 2 "$(program polling.c -O2)" crowded
    expect_quiet_success
}

pollers_keep_their_core() {
    capture on_one_cpu shm 1 "$(program polling.c -O2)"
    expect_quiet_success
}

check "every routine wakes a sleeping neighbour" wakes "$EVERY_WAIT" on_one_cpu shm 3
check "a sleeper with a core of its own is woken" wakes "inline locks" job shm 2
check "Clang's inline routines wake a sleeper" clang_wakes
check "every routine wakes a sleeping neighbour under --check" wakes "$EVERY_WAIT" on_one_cpu shm 2 --check
check "every routine wakes a sleeping PE of another node" wakes "$EVERY_WAIT" on_one_cpu ucx 2
check "stores to other variables wake nobody, unless they stream" wakes "other-stores stream" job shm 2
check "only a stream of other stores wakes a sleeper on a crowded host" wakes "other-stores stream" on_one_cpu shm 2
check "on a crowded host, loops that poll yield, and no others" pollers_yield
check "a PE with a core of its own never yields in a read" pollers_keep_their_core
