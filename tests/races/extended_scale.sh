#!/usr/bin/env bash
# The race detector on long and wide jobs, and on the whole conformance suite.
# shellcheck source=tests/races/common.sh
source "$SOURCE/tests/races/common.sh"

check "a run ten times as long takes no more memory" survives shm 2 long_ring
check "a flag counts after its clock has been overwritten, between nodes" survives ucx 2 late_reader
check "150 PEs all signal each other" survives shm 150 all_signal_all
check "so do 24 on nodes of three" survives uneven 24 all_signal_all
check "no false alarm in the conformance suite between nodes" conformance_is_silent mixed
check "no false alarm in the instrumented conformance suite" conformance_is_silent shm --check-races
