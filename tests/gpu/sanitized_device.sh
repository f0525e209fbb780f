#!/usr/bin/env bash
# Device memory, with the library, the stand-in driver and the programs under a sanitizer.
# shellcheck source=tests/gpu/common.sh
source "$(dirname "$0")/common.sh"

export TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0 TEST_SECONDS=180

for layout in shm ucx; do
    check "device transfers, $layout" gpu_passes $layout 2 transfers.c typed ordering all_to_one threads
    check "the device heap, $layout" gpu_passes $layout 2 heap.c restart
done
check "stream order" gpu_passes shm 2 streams.c
