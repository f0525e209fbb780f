#!/usr/bin/env bash
# Users' build systems, against an installed tree that has been moved since.
# shellcheck source=tests/packaging/common.sh
source "$SOURCE/tests/packaging/common.sh"

PREFIX=$WORK/moved
rm -rf "$PREFIX"
cp -a "$STAGE/" "$PREFIX"
export CFLAGS=$SANITIZER_FLAGS CXXFLAGS=$SANITIZER_FLAGS

expect_ring() {
    ldd "$1" | grep -F "$PREFIX/" || fail "$1 does not load the installed library"
    capture limited "$PREFIX/bin/oshrun" -np 2 "$1"
    expect_quiet_success
    expect_out '^Symheap.* delivered 2$'
}

with_make() {
    cp "$HERE/ring.c" .
    make CC="$PREFIX/bin/oshcc" ring
    expect_ring ./ring
}
check "CC=oshcc with make" with_make

with_autoconf() {
    need autoconf
    cp "$HERE/ring.c" .
    cat >configure.ac <<'END'
AC_INIT([ring], [1])
AC_PROG_CC
AC_CHECK_HEADER([shmem.h], [], [AC_MSG_ERROR([no shmem.h])], [ ])
AC_CHECK_FUNC([shmem_init], [], [AC_MSG_ERROR([no shmem_init])])
AC_CHECK_FUNC([shmem_no_such_routine], [AC_MSG_ERROR([everything links])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
    printf 'CC = @CC@\nring:\n' >Makefile.in
    autoconf
    ./configure CC="$PREFIX/bin/oshcc"
    make
    expect_ring ./ring
}
check "CC=oshcc with autoconf" with_autoconf

with_pkg_config() {
    local flags
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    read -ra flags <<<"$(pkg-config --cflags --libs symheap) $CFLAGS"
    cc -o ring "$HERE/ring.c" "${flags[@]}"
    expect_ring ./ring
    [[ $("$(pkg-config --variable=oshrun symheap)" --version) == *" $(pkg-config --modversion symheap)" ]]
}
check "pkg-config symheap" with_pkg_config

with_cmake() {
    need cmake
    cp "$HERE/ring.c" .
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(ring C)
find_package(Symheap 999 QUIET)
if(Symheap_FOUND)
  message(FATAL_ERROR "a version from the future was found")
endif()
find_package(Symheap 1.0 REQUIRED)
find_package(Symheap REQUIRED)
add_executable(ring ring.c)
target_link_libraries(ring PRIVATE Symheap::shmem)
enable_testing()
add_test(NAME ring COMMAND ${Symheap_OSHRUN} -np 2 $<TARGET_FILE:ring>)
END
    cmake -S . -B out -DCMAKE_PREFIX_PATH="$PREFIX"
    cmake --build out
    (cd out && limited ctest --no-tests=error)
    expect_ring out/ring
}
check "CMake's find_package(Symheap)" with_cmake

with_module() {
    local before modulecmd
    modulecmd=$(find /usr/lib /usr/libexec /usr/share/[Mm]odules -maxdepth 2 -name modulecmd.tcl 2>/dev/null | head -n 1)
    [[ $modulecmd ]] || skip "Environment Modules is not installed"
    mkdir -p site/symheap
    ln -s "$PREFIX"/share/modulefiles/symheap/* site/symheap
    export MODULEPATH=$PWD/site
    before=$PATH
    eval "$("$modulecmd" bash load symheap)"
    [[ $(command -v oshrun) -ef $PREFIX/bin/oshrun && -f ${MANPATH%%:*}/man1/oshrun.1 ]]
    [[ $(command -v oshcxx) -ef $PREFIX/bin/oshc++ ]]
    [[ -f ${CMAKE_PREFIX_PATH%%:*}/lib/libsma.so && -f ${CMAKE_PREFIX_PATH#*:}/Symheap/SymheapConfig.cmake ]]
    pkg-config --exists symheap sandia-openshmem
    eval "$("$modulecmd" bash unload symheap)"
    [[ $PATH == "$before" ]]
}
check "module load symheap, through a link in the site's folder" with_module

# -isystem makes the compiler treat the folder as it does /usr/local/include.
beside_open_mpi() {
    need mpicc.openmpi
    # shellcheck disable=SC2086 # a list of words
    SYMHEAP_CC=mpicc.openmpi "$PREFIX/bin/oshcc" $CFLAGS -isystem "$PREFIX/include" -o ring "$HERE/ring.c"
    expect_ring ./ring
}
check "Open MPI's shmem.h does not shadow one in a system folder" beside_open_mpi

released_symbols() {
    "$SOURCE/packaging/symbols.sh" check "$STAGE/lib/libshmem.so"
    cat "$SOURCE/packaging/released-symbols" - >longer <<<shmem_withdrawn@SYMHEAP_1.0
    capture "$SOURCE/packaging/symbols.sh" check "$STAGE/lib/libshmem.so" longer
    expect_status 1
    expect_err '^shmem_withdrawn@'
}
check "every released symbol is still exported, and a lost one would be noticed" released_symbols

manual_pages() {
    local command option
    for command in oshrun oshcc oshc++ oshfort; do
        for option in $("$command" --help | grep -oE '(^ +|, )--?[a-zA-Z][a-z:-]*' | tr -d ,); do
            sed 's/\\-/-/g' "$STAGE/share/man/man1/$command.1" | grep -qF -e "$option" ||
                fail "$command.1 lacks $option"
        done
    done
}
check "the manual pages have each option of --help" manual_pages
