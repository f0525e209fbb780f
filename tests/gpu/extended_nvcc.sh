#!/usr/bin/env bash
# The real kernel cannot run without a GPU, but it can be built.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/gpu/nvcc.sh
source "$HERE/nvcc.sh"

links() {
    build_halo_with_nvcc
    grep -qa -- '-arch sm_90' halo || fail "no machine code for an H100"
    nm -D halo | grep 'U shmemx_putmem_on_stream'
}
check "nvcc compiles the halo exchange's kernel and links it with Symheap" links
