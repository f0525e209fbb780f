#!/usr/bin/env bash
# Build files that were written for Open MPI or Sandia OpenSHMEM.
# shellcheck source=tests/packaging/common.sh
source "$SOURCE/tests/packaging/common.sh"

export CFLAGS=$SANITIZER_FLAGS CXXFLAGS=$SANITIZER_FLAGS
read -ra sanitize <<<"$SANITIZER_FLAGS"

# names TARGET PREFIX: runs make's step for the names alone, on the tree ./root$PREFIX.
names() {
    make -s -C "$BUILD" "$1" DESTDIR="$PWD/root" prefix="$2" is_shared_prefix="$(grep ^/usr <<<"$2")"
}

# Leaves a copy of the staged tree in ./root$1, with the names as an installation in $1 has them.
install_in() {
    mkdir -p "root$1"
    cp -a "$STAGE/." "root$1"
    rm -rf "root$1"/lib/symheap/{bin,lib,include}
    names uninstall-hook "$1"
    find root ! -type d | sort >before
    names install-exec-hook "$1"
}

expect_ring() {
    capture limited "$1/bin/shmemrun" -np 2 "$2"
    expect_quiet_success
    expect_out '^Symheap.* delivered 2$'
}

# The usual search of a project's own finder. Open MPI's library in /usr must not be the answer.
expect_cmake_finds() {
    need cmake
    cp "$HERE/ring.c" .
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(ring C)
find_path(HEADERS shmem.h)
foreach(name oshmem sma)
  find_library(LIBRARY_${name} ${name})
  add_executable(${name}_ring ring.c)
  target_include_directories(${name}_ring PRIVATE ${HEADERS})
  target_link_libraries(${name}_ring ${LIBRARY_${name}} m)
endforeach()
END
    cmake -S . -B out -DCMAKE_PREFIX_PATH="$1"
    cmake --build out
    expect_ring "$1" out/oshmem_ring
    expect_ring "$1" out/sma_ring
}

in_own_prefix() {
    local prefix=$PWD/root/opt/symheap name
    install_in /opt/symheap
    for name in oshcxx oshCC shmemc++ shmemcxx shmemCC; do
        [[ $("$prefix/bin/$name" -show) == "$("$prefix/bin/oshc++" -show)" ]] || fail "$name is not oshc++"
    done
    "$prefix/bin/shmemcc" "${sanitize[@]}" -o ring "$HERE/ring.c"
    expect_ring "$prefix" ./ring
    expect_cmake_finds "$prefix"
    names uninstall-hook /opt/symheap
    find root ! -type d | sort | diff before -
}
check "a prefix of Symheap's own has other runtimes' commands and libraries, until uninstalled" in_own_prefix

in_system_prefix() {
    local prefix=$PWD/root/usr/local
    install_in /usr/local
    find root -path root/usr/local/lib/symheap/\* -prune -o ! -type d -print | sort |
        diff <(grep -v /lib/symheap/ before) -
    expect_cmake_finds "$prefix/lib/symheap"
    names uninstall-hook /usr/local
    find root ! -type d | sort | diff before -
}
check "a system prefix has them only in lib/symheap, which serves as a prefix" in_system_prefix

through_the_wrapper() {
    mkdir other
    echo "Open MPI's library" | tee other/liboshmem.so >other/libsma.so
    oshcc "${sanitize[@]}" -o ring "$HERE/ring.c" -Lother -loshmem -lsma
    capture limited oshrun -np 2 ./ring
    expect_out '^Symheap.* delivered 2$'
    [[ -f $(oshcc -showme:incdirs | cut -d ' ' -f 1)/shmem.h ]]
    [[ -f $(oshcc -showme:libdirs)/lib$(oshcc -showme:libs | cut -d ' ' -f 1).so ]]
}
check "oshcc links Symheap for -loshmem and -lsma, and answers Open MPI's queries" through_the_wrapper

with_pkg_config() {
    local name flags
    export PKG_CONFIG_LIBDIR=$STAGE/lib/pkgconfig:$STAGE/lib/symheap/lib/pkgconfig
    for name in oshmem oshmem-c oshmem-cxx oshmem-fort sandia-openshmem; do
        [[ $(pkg-config --variable=libdir "$name") -ef $STAGE/lib ]] || fail "$name is not Symheap"
    done
    read -ra flags <<<"$(pkg-config --cflags --libs oshmem) $CFLAGS"
    cc -o ring "$HERE/ring.c" "${flags[@]}"
    capture limited oshrun -np 2 ./ring
    expect_out '^Symheap.* delivered 2$'
}
check "pkg-config answers to other runtimes' names" with_pkg_config

# cffi defines _CFFI_ in the module that it writes, and shmem4py's stand-ins follow shmem.h there.
for_shmem4py() {
    cat >module.c <<'END'
#include <shmem.h>
#if !defined(PySHMEM_HAVE_shmem_team_t)
typedef int shmem_team_t;
#endif
END
    oshcc -D_CFFI_ -Werror -c module.c
    capture oshcc -c module.c
    expect_failure
}
check "shmem4py is told which routines exist, and no other program is" for_shmem4py
