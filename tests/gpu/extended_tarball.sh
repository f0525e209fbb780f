#!/usr/bin/env bash
# scripts/test --gpu from the tarball, on a machine with no network, a C compiler, make, and the
# libraries of PMIx and hwloc without their headers. The stand-in poses as the real driver.
# shellcheck source=tests/gpu/common.sh
source "$SOURCE/tests/gpu/common.sh"

unset MAKEFLAGS MFLAGS MAKELEVEL PKG_CONFIG_PATH CUDA_HOME
BARE=$(mktemp -d /tmp/symheap-tarball.XXXXXX)
trap 'rm -rf "$BARE"' EXIT

# Makes a layer of whiteouts, which hides files of /usr when it is mounted over it.
make_mask() (
    local path links=()
    shopt -s nullglob
    # Where PMIx has a folder of its own, configure must find it there.
    if compgen -G "/usr/lib/*/pmix2/lib/libpmix.so.2" >/dev/null; then links=(/usr/lib/*/libpmix.so.*); fi
    for path in /usr/{include,include/*-gnu}/{pmix*,hwloc*,uc[mpst],rdm[a],infiniban[d],valgrin[d],elfutil[s]} \
        /usr/lib/*/pmix*/{includ[e],lib/libpmix.{s[o],[a]}} /usr/lib/*/lib{pmix,hwloc}.{s[o],[a]} \
        /usr/lib/*/{lib{uc[mpst],fabric,cuda}.*,pkgconfi[g]} /usr/local/* "${links[@]}" \
        /usr/bin/{*pkg*conf*,auto{conf,make,reconf,header,m4te}*,aclocal*,libtool*,python*,perl*} \
        /usr/bin/{*[gc]++*,*gfortran*,nvc[c],gi[t],ap[t],apt-*,dpkg*}; do
        mkdir -p "$BARE/mask${path%/*}"
        [[ -e $BARE/mask$path ]] || mknod "$BARE/mask$path" c 0 0
    done
)

# on_bare_machine [VARIABLE=VALUE...] COMMAND...
on_bare_machine() {
    # shellcheck disable=SC2016 # for the inner shell
    TEST_SECONDS=600 limited unshare --map-root-user --mount --net sh -ec 'ip link set lo up
        mount -t overlay overlay -o "lowerdir=$0/mask/usr:/usr" /usr
        cd "$0/tree"
        exec env -i PATH=/usr/bin:/bin HOME="$0" "$@"' "$BARE" "$@"
}

prepare() {
    [[ ! -e $BARE/ready ]] || return 0
    mkdir -p "$BARE/tree"
    if ! make_mask || ! on_bare_machine true; then skip "cannot mount an overlay in a user namespace"; fi
    tarball "$BARE"
    tar -C "$BARE/tree" --strip-components=1 -xf "$BARE"/symheap-*.tar.gz
    touch "$BARE/ready"
}

has_licences() {
    prepare
    grep -q 'Redistribution and use' "$BARE/tree/bundled/pmix/LICENSE"
    grep -q 'Redistribution and use' "$BARE/tree/bundled/hwloc/LICENSE"
}
check "the tarball has the licences of the headers that it brings" has_licences

# stops_early MESSAGE [VARIABLE=VALUE...]
stops_early() {
    prepare
    capture on_bare_machine "${@:2}" scripts/test --gpu
    expect_status 1
    expect_err "$1"
    [[ $OUT == "0 passed, 1 failed" && ! -e $BARE/tree/build-gpu/Makefile ]]
}
check "scripts/test --gpu stops before building where there is no driver" stops_early '^No CUDA driver'
check "scripts/test --gpu stops before building where there is no GPU" stops_early '^No GPU' \
    LD_LIBRARY_PATH="$WORK" STAND_IN_DEVICES=0

refuses_newer_headers() {
    prepare
    cp -a "$BARE/tree" "$BARE/newer"
    sed -i 's/\(define PMIX_VERSION_MAJOR\).*/\1 99/' "$BARE/newer/bundled/pmix/pmix_version.h"
    capture on_bare_machine sh -c 'cd ../newer && ./configure --quiet'
    expect_failure
    expect_err 'pmix was not found'
}
check "configure refuses the tarball's headers with an older library" refuses_newer_headers

passes_on_bare_machine() {
    prepare
    capture on_bare_machine LD_LIBRARY_PATH="$WORK" CFLAGS=-O0 \
        TEST_GPU_BENCHMARK='2097152 0' scripts/test --gpu
    grep -A 40 '^FAIL' <<<"$OUT" || true
    expect_status 0
    expect_out "pmix +libpmix.so.2, with the tarball's headers"
    expect_out "hwloc +libhwloc.so.15, with the tarball's headers"
    expect_out '^  ucx +no'
    expect_out '^skip halo .*: nvcc is not installed'
    expect_out '^All data arrived'
    [[ ${OUT##*$'\n'} =~ ^[1-9][0-9]*\ passed,\ 0\ failed$ ]]
}
check "scripts/test --gpu passes from the tarball with only the libraries installed" passes_on_bare_machine
