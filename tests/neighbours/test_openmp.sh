#!/usr/bin/env bash
# OpenMP and OpenSHMEM in one program.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

threads_share_tasks() {
    local binary
    [[ $SANITIZER_FLAGS != *thread* ]] || skip "ThreadSanitizer cannot follow libgomp"
    binary=$(program with_openmp.c -fopenmp)
    unset "${!OMP_@}"
    OMP_WAIT_POLICY=passive capture job "$1" 3 "$binary"
    expect_quiet_success
}

for layout in shm ucx mixed; do
    check "OpenMP threads work through a context each on $layout" threads_share_tasks "$layout"
done
