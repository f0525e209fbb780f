#!/usr/bin/env bash
# One build against glibc 2.28, libfabric 2, PMIx 6 and UCX 1.22, and some of the tests with it.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"

OTHER=${TEST_OTHER_VERSIONS:-}
SYSROOT=$OTHER/x86_64-conda-linux-gnu/sysroot
OTHER_BUILD=$WORK/build

require_other_versions() {
    [[ -d $SYSROOT ]] || skip "TEST_OTHER_VERSIONS is not set; scripts/test --extended fetches them"
}

# describe MODULE LIBRARY HEADER-FOLDER: conda-forge ships these two without headers. A program that
# was compiled with the system's has to work with them anyway.
describe() {
    mkdir -p "$WORK/libraries/lib/pkgconfig"
    printf 'Name: %s\nDescription: -\nVersion: 0\nCflags: -I%s\nLibs: %s\n' "$1" "$3" \
        "-L$OTHER/lib -l:$2 -Wl,-rpath,$OTHER/lib" >"$WORK/libraries/lib/pkgconfig/$1.pc"
}

builds() {
    local newest
    require_other_versions
    rm -rf "$OTHER_BUILD" "$WORK/libraries"
    mkdir -p "$OTHER_BUILD" "$WORK/libraries/include/rdma"
    cp /usr/include/rdma/{fabric.h,fi_*.h} "$WORK/libraries/include/rdma"
    describe libfabric libfabric.so.1 "$WORK/libraries/include"
    describe pmix libpmix.so.2 "$(pkg-config --variable=includedir pmix)"
    describe hwloc libhwloc.so "$OTHER/include" # its own description requires more than is there
    cd "$OTHER_BUILD"
    PKG_CONFIG_LIBDIR=$WORK/libraries/lib/pkgconfig:$OTHER/lib/pkgconfig "$SOURCE/configure" --quiet \
        --with-ucx="$OTHER" FC=no CFLAGS="-O0 -Werror=implicit-function-declaration" \
        CPPFLAGS="--sysroot=$SYSROOT" \
        LDFLAGS="-Wl,-rpath-link,$OTHER/lib:$SYSROOT/lib64 --sysroot=$SYSROOT -B$SYSROOT/usr/lib64 -L$SYSROOT/usr/lib64 -L$SYSROOT/lib64 -L$OTHER/lib"
    make -s -j "$(nproc)" test-programs &>make.log || fail "$(grep -B2 -A2 -E "error|undefined" make.log)"
    newest=$(find stage/ -type f -exec objdump -T {} + 2>/dev/null | grep -o 'GLIBC_2[0-9.]*' | sort -uV | tail -n 1)
    [[ $(printf '%s\n' "$newest" GLIBC_2.28 | sort -V | tail -n 1) == GLIBC_2.28 && -n $newest ]] ||
        fail "it needs $newest"
    capture ldd stage/bin/oshrun "$(find stage/ -name ofi.so)" "$(find stage/ -name ucx.so)"
    expect_out "libpmix.so.2 => $OTHER/lib"
    expect_out "libfabric.so.1 => $OTHER/lib"
    expect_out "libucp.so.0 => $OTHER/lib"
}

# passes_there REGEX PATTERN...
passes_there() {
    require_other_versions
    TEST_ONLY=$1 "$SOURCE/tests/run" "$OTHER_BUILD" "${@:2}"
}

check "it builds with glibc 2.28 and the newer libraries" builds
check "both transports work there" passes_there \
    '^(ucx|ofi): (operations finish|fence|init repeats|a stream|one host|a killed|a frozen)' network/test_network
check "the imitated fabrics work there" passes_there '^(efa|cxi|psm3|lone)' fabrics/
