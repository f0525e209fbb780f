# shellcheck shell=bash
# Building the halo exchange with its real kernel.

# Leaves ./halo, with machine code for each generation of GPU that this nvcc knows.
build_halo_with_nvcc() {
    local nvcc libdir
    nvcc=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v nvcc) ||
        skip "nvcc is not installed, so no real kernel was built or run"
    libdir=$(oshcc -showme:libdirs)
    oshcc -std=gnu11 -O1 -Wall -Wextra -Werror -I"$SOURCE" -I"$SOURCE/tests/lib" -c "$HERE/halo.c"
    TEST_SECONDS=120 limited "$nvcc" -arch=all-major -Xcompiler -Wall,-Wextra -o halo \
        "$HERE/halo_kernel.cu" halo.o -L"$libdir" -Xlinker -rpath,"$libdir",--build-id -lshmem -lcuda
}
