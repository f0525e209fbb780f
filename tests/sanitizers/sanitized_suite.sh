#!/usr/bin/env bash
# Units and SPMD programs, with both the library and the programs under a sanitizer.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/conformance/programs.sh"

# ThreadSanitizer sleeps a second at each exit, which finds nothing once finalize has joined our threads.
export TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0 TEST_SECONDS=180

library_is_instrumented() {
    nm -D "$STAGE"/lib/libshmem.so | grep -Eq '__(asan|tsan)_' || fail "built without a sanitizer"
}

exits_globally() {
    local binary
    binary=$(program "$SOURCE/tests/runtime/endings.c")
    TSAN_OPTIONS=halt_on_error=1 capture job "$1" 6 "$binary" global 0
    expect_quiet_success
}

scalars_meet_atomics() {
    capture job shm 1 "$(program scalar_flags.c -DSHMEM_SYMHEAP_NO_INLINE)"
    expect_quiet_success
}

check "the library is instrumented" library_is_instrumented
check "p and g may meet another thread's atomics" scalars_meet_atomics
for file in "$SOURCE"/tests/unit/*.c; do
    name=$(basename "$file" .c)
    check "unit $name" limited "$BUILD/tests/unit/$name"
done
for layout in shm ucx ofi; do
    check "conformance, $layout" conformance job "$layout" 3
    check "init nests and repeats, $layout" passes "$layout" 2 "$SOURCE/tests/runtime/endings.c" repeat
    check "batch sessions, $layout" passes "$layout" 2 "$SOURCE/tests/runtime/session.c"
    check "collectives match the model, $layout" \
        passes "$layout" 3 "$SOURCE/tests/collectives/model.c" 1 40
    check "threads exchange parcels, $layout" passes "$layout" 2 "$SOURCE/tests/collectives/exchange.c" threads 14
    check "threads use teams at once, $layout" passes "$layout" 2 "$SOURCE/tests/collectives/threads.c" 20
    check "the heap grows under traffic, $layout" \
        passes "$layout" 2 "$SOURCE/tests/memory/heap.c" grows_under_traffic
    check "global exit, $layout" exits_globally "$layout"
done
check "requests match the model" passes mixed 3 "$SOURCE/tests/collectives/requests_model.c" 1 2 50
check "requests survive what the program does" passes mixed 3 "$SOURCE/tests/collectives/requests.c"
check "operations through gateways" passes uneven 7 "$SOURCE/tests/network/gateways.c"
