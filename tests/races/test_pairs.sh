#!/usr/bin/env bash
# oshrun --check-races: each racy program gets its message, and its correction none.
# shellcheck source=tests/races/common.sh
source "$SOURCE/tests/races/common.sh"

LABEL='' LAYOUTS='shm ucx'
ordering_pairs
LAYOUTS='shm'
atomic_pairs
collective_pairs
load_pairs -O2
thread_pairs -O2
