#!/usr/bin/env bash
# The Fortran interface with other flags, layouts and build systems.
# shellcheck source=tests/fortran/common.sh
source "$SOURCE/tests/fortran/common.sh"

check "every routine works at -O2, on 16 PEs" chapters shm 16 2
check "every routine works at -O2, on libfabric" chapters mixed-ofi 4 2
check "every routine works at -O2, on UCX with all tools" chapters ucx 3 2 --check --hang-timeout 30

medium_model() {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 has a medium code model"
    old_style mixed medium -mcmodel=medium
}
check "large variables are symmetric with -mcmodel=medium" medium_model

expect_ring() {
    capture job shm 3 "$1"
    expect_quiet_success
    expect_out '^ *3 PEs.* 3$'
}

with_pkg_config() {
    local flags
    need_fortran
    export PKG_CONFIG_PATH=$STAGE/lib/pkgconfig
    read -ra flags <<<"$(pkg-config --variable=gfortran_flags symheap) $(pkg-config --cflags --libs symheap)"
    gfortran "$SOURCE/examples/ring.f90" "${flags[@]}"
    expect_ring ./a.out
}
check "the example builds with pkg-config" with_pkg_config

with_cmake() {
    need_fortran
    command -v cmake >/dev/null || skip "cmake is not installed"
    cp "$SOURCE/examples/ring.f90" .
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(ring Fortran)
find_package(Symheap REQUIRED)
add_executable(ring ring.f90)
target_link_libraries(ring PRIVATE Symheap::shmem)
END
    cmake -S . -B out -DCMAKE_PREFIX_PATH="$STAGE"
    cmake --build out
    expect_ring out/ring
}
check "the example builds with CMake" with_cmake
