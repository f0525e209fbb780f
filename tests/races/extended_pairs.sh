#!/usr/bin/env bash
# The racy programs again: with other compilers and flags, and over other networks.
# shellcheck source=tests/races/common.sh
source "$SOURCE/tests/races/common.sh"

LABEL='UCX: ' LAYOUTS='ucx'
atomic_pairs
collective_pairs
load_pairs -O2
thread_pairs -O2
LABEL='libfabric: ' LAYOUTS='ofi'
ordering_pairs
LABEL='unoptimised: ' LAYOUTS='shm'
load_pairs -O0
thread_pairs -O0

export SYMHEAP_CC=clang
LABEL='Clang: ' LAYOUTS='shm ucx'
load_pairs -O2 -DBY_CLANG
thread_pairs -O2 -DBY_CLANG
