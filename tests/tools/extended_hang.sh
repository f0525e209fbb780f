#!/usr/bin/env bash
# A hang report that has to wait for a stopped PE, between nodes.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

check "a stopped gateway is not taken for its neighbours" reports mixed 4 stopped_pe \
    'PE 0: no answer.*' "PEs 1-3: shmem_barrier_all at $(site stopped_pe)"
