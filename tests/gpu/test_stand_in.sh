#!/usr/bin/env bash
# The stand-in driver is as strict as the other GPU tests rely on.
source "$SOURCE/tests/gpu/common.sh"

# The pipe closes only when the case's child has gone too.
run_case() {
    set -o pipefail
    ulimit -c 0
    # ThreadSanitizer would otherwise sleep a second at each exit, for the streams' threads.
    export TSAN_OPTIONS="${TSAN_OPTIONS:-} atexit_sleep_ms=0"
    limited "$(gpu_program strictness.c)" "$1" | cat
}

holds() {
    needs_stand_in
    capture run_case "$1"
    expect_quiet_success
}

aborts() {
    needs_stand_in
    capture run_case "$1"
    expect_status 134
    expect_err "^stand-in driver, process [0-9]+: $2"
}

exports_only_the_calls() {
    needs_stand_in
    {
        sed -n 's/^ *X(\(cu\w*\), \(\w*\),.*/\1\2/p' "$SOURCE/sshmem/cuda_api.h" "$HERE/driver.h"
        printf '%s\n' stand_in_counts stand_in_launch
    } | sort >declared
    nm -D --defined-only "$WORK/libcuda.so.1" | awk '$3 !~ /^_/ { print $3 }' | sort | diff declared -
}

check "the stand-in exports the declared symbols and no others" exports_only_the_calls
check "the CPU faults on a device address" holds faults
check "fresh memory is not zero, and copies keep to its bounds" holds bounds
check "STAND_IN_MEMORY limits allocations" holds capacity
check "streams run late, on threads that block signals" holds late
check "pageable copies run in stream order, and host-to-host ones block" holds pageable
check "the legacy stream orders itself with blocking streams only" holds legacy
check "a kernel copies its argument, and outlives its stream" holds kernel
check "2D copies check types, pitches and bounds" holds rows
check "calls need cuInit and a live context on their thread" holds contexts
check "STAND_IN_DEVICES=0 fails cuInit" holds no_device
check "the driver shuts down before earlier exit handlers run" holds exiting
check "pointers have types, and registrations cannot overlap" holds pointers
check "bytes, waits and live objects are counted" holds counting
check "a wait is for the latest record before it" holds records
check "memory and events are shared with other processes only" holds sharing
check "STAND_IN_NO_IPC opens no handle" holds no_ipc

check "freeing memory that a peer has open aborts" aborts free_imported "cuMemFree: another process"
check "freeing memory under a copy aborts" aborts free_busy "cuMemFree: .* still queued"
check "closing memory under a copy aborts" aborts close_busy "cuIpcCloseMemHandle: .* still queued"
check "waiting for an event that its exporter destroyed aborts" \
    aborts wait_for_orphan "cuStreamWaitEvent: .* has destroyed it"
check "destroying an event after its exporter aborts" \
    aborts destroy_orphan "cuEventDestroy: .* has destroyed it"
check "a handle to freed memory aborts" aborts stale_handle "cuIpcOpenMemHandle: .* is gone"
check "a blank handle aborts" aborts blank_handle "cuIpcOpenMemHandle: not a handle"
check "freeing twice aborts" aborts free_twice "cuMemFree: not an address"
check "a destroyed stream aborts" aborts stale_stream "cuStreamSynchronize: not a live stream"
check "a destroyed event aborts" aborts stale_event "cuEventRecord: not a live event"
check "memory of a released context aborts" aborts after_reset "cuMemFree: .* last reference"
