# shellcheck shell=bash
# What the scripts share: installing Debian packages, fetching prterun, and building.

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$SOURCE/build}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/symheap

# shellcheck disable=SC2034 # for the scripts that source this
BUILD_PACKAGES=(gcc g++ make autoconf automake libtool pkg-config libpmix-dev libhwloc-dev
    libucx-dev libfabric-dev libibverbs-dev libdw-dev libcmocka-dev valgrind)

# Installs those of the Debian packages that are missing. Where it cannot, it names them and goes
# on: configure and the tests say what they cannot do without.
install_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "Not a Debian system; make sure that the equivalents of these are installed: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == *installed &&
            $(dpkg-query -W -f '${db:Status-Status}' "$package") != not-installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        as_root=(sudo)
        if ! command -v sudo >/dev/null || ! sudo -v; then
            echo "Cannot install packages; as root, run: apt-get install ${missing[*]}" >&2
            return
        fi
    fi
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends \
        -o DPkg::Lock::Timeout=300 install "${missing[@]}" >/dev/null
}

# fetch_from_conda_forge NAME PACKAGE...: has them in $CACHE/NAME, unless micromamba is missing.
fetch_from_conda_forge() {
    local prefix=$CACHE/$1
    if compgen -G "$prefix/conda-meta/*.json" >/dev/null; then return; fi
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is not on PATH, so the tests that need ${*:2} will skip." >&2
        return
    fi
    echo "Fetching ${*:2} into $prefix"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "${@:2}" >/dev/null
}

# Debian 12 has no prterun. Sets TEST_PRTERUN to conda-forge's.
find_or_fetch_prterun() {
    if command -v "${TEST_PRTERUN:-prterun}" >/dev/null; then return; fi
    fetch_from_conda_forge openmpi openmpi=5
    export TEST_PRTERUN=$CACHE/openmpi/bin/prterun
}

# Sets TEST_OTHER_VERSIONS to a prefix with newer libraries than Debian's, and an older glibc.
fetch_other_versions() {
    fetch_from_conda_forge other-versions libfabric=2 libpmix=6 ucx=1.22 sysroot_linux-64=2.28
    export TEST_OTHER_VERSIONS=$CACHE/other-versions
}

# is_configured_with FOLDER [CONFIGURE-ARGUMENT...]
is_configured_with() {
    local argument
    for argument in "${@:2}"; do
        [[ $("$1/config.status" --config) == *"$argument"* ]] || return
    done
}

# build FOLDER TARGET [CONFIGURE-ARGUMENT...]
build() {
    local folder=$1 target=$2
    shift 2
    echo "Building in $folder"
    [[ -x $SOURCE/configure ]] || (cd "$SOURCE" && autoreconf -fi 2>&1 | { grep -i error || true; })
    mkdir -p "$folder"
    if [[ ! -f $folder/Makefile ]] || ! is_configured_with "$folder" "$@"; then
        (cd "$folder" && "$SOURCE/configure" --quiet "$@")
    fi
    make -s -C "$folder" -j "$(nproc)" "$target" >/dev/null
}
