#!/usr/bin/env bash
# The conformance programs on each back end, with neighbours and remote PEs at once.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/backends/common.sh
source "$HERE/common.sh"

for backend in posix file sysv xpmem; do
    check "$backend: every chapter passes across nodes" conforms "$backend" mixed 3
done
for backend in mmap posix file sysv; do
    check "$backend: the heap grows and is reused over libfabric" heap_works "$backend" mixed-ofi 3
done
