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

# Debian 12 has no prterun. Sets TEST_PRTERUN to conda-forge's, if micromamba can fetch it.
find_or_fetch_prterun() {
    local prefix=$CACHE/openmpi
    if command -v "${TEST_PRTERUN:-prterun}" >/dev/null; then return; fi
    if [[ ! -x $prefix/bin/prterun ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "Neither prterun nor micromamba is on PATH, so tests under prterun will skip." >&2
            return
        fi
        echo "Fetching prterun into $prefix"
        micromamba create -q -y -p "$prefix" --override-channels -c conda-forge 'openmpi=5' >/dev/null
    fi
    export TEST_PRTERUN=$prefix/bin/prterun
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
