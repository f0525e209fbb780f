#!/usr/bin/env bash
# Each way of getting Symheap, ending in an ordinary user's run with the build tree gone.
# shellcheck source=tests/packaging/common.sh
source "$SOURCE/tests/packaging/common.sh"

# Outside the checkout, where another user can read. The builds all happen at one path and without
# optimisation, so that ccache can serve all but the first.
OUTSIDE=$(mktemp -d /tmp/symheap-packages.XXXXXX)
trap 'rm -rf "$OUTSIDE"' EXIT
chmod 755 "$OUTSIDE"
TREE=$OUTSIDE/tree
JOBS=-j$(nproc)
export CFLAGS=-O0 CCACHE_BASEDIR=$OUTSIDE PATH=/usr/lib/ccache:$PATH TEST_SECONDS=900
USERS_PATH=/usr/bin:/bin

as_user() {
    local become=()
    ((EUID != 0)) || become=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${become[@]}" env -i PATH="$USERS_PATH" UCX_NET_DEVICES=lo timeout 60 "$@"
}

enter_users_folder() {
    cd "$(mktemp -d "$OUTSIDE/user.XXXXXX")"
    chmod 777 .
}

# run_demo COMMAND-PREFIX EXAMPLES [FLAG...]
run_demo() {
    enter_users_folder
    as_user "${1}oshcc" -O2 -o stencil "$2/stencil.c" "${@:3}"
    as_user "${1}oshrun" -np 4 ./stencil
}

unpack() {
    compgen -G "$OUTSIDE/symheap-*.tar.gz" || tarball "$OUTSIDE"
    rm -rf "$TREE"
    mkdir "$TREE"
    tar -C "$TREE" --strip-components=1 -xf "$OUTSIDE"/symheap-*.tar.gz
    cd "$TREE"
}

make_tarball() {
    unpack
    [[ -e $SOURCE/.git ]] || skip "not a git checkout"
    local file
    while read -r file; do
        [[ -e $file || $file == *.gitignore ]] || fail "the tarball lacks $file"
    done < <(git -C "$SOURCE" ls-files)
}
check "make dist packs every file of the repository" make_tarball

from_tarball() {
    local prefix=$OUTSIDE/from-tarball
    unpack
    ./configure --prefix="$prefix" --enable-static --program-prefix=symheap- >configure.out
    grep -E '^  pmix +[0-9]' configure.out
    limited make -s "$JOBS"

    make -s install DESTDIR="$OUTSIDE/staged"
    [[ ! -e $prefix && -x $OUTSIDE/staged$prefix/bin/symheap-oshrun ]]
    make -s uninstall DESTDIR="$OUTSIDE/staged"
    [[ -z $(find "$OUTSIDE/staged" ! -type d -print) ]] || fail "uninstall left files"

    make -s install
    rm -rf "$TREE"
    [[ -z $(find "$prefix" -path "$prefix/lib/symheap" -prune -o \( -name 'osh*' -o -name 'liboshmem*' \) -print) ]] || fail "a name of Open MPI's is taken"
    run_demo "$prefix/bin/symheap-" "$prefix/share/doc/symheap/examples"
    as_user "$prefix/bin/symheap-oshrun" -np 2 --check ./stencil
}
check "from the tarball, with DESTDIR, uninstall and a prefix to the commands' names" from_tarball

static_library() {
    local prefix=$OUTSIDE/from-tarball flags
    run_demo "$prefix/bin/symheap-" "$prefix/share/doc/symheap/examples" -static-libshmem
    if ldd stencil | grep libshmem; then fail "linked with the shared library"; fi
    if built_with UCX; then
        as_user "$prefix/bin/symheap-oshrun" -np 2 -x SYMHEAP_PES_PER_NODE=1 ./stencil
    fi

    rm "$prefix"/lib/libshmem.so*
    read -ra flags <<<"$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --static --cflags --libs symheap)"
    cc -o ring "$HERE/ring.c" "${flags[@]}"
    as_user "$prefix/bin/symheap-oshrun" -np 2 ./ring | grep 'delivered 2'
}
check "from the tarball, the static library works within a node and between nodes" static_library

distcheck() {
    unpack
    ./configure --quiet
    limited make -s "$JOBS" distcheck TEST_FILES=launcher/test_wrappers
}
check "make distcheck" distcheck

from_git() {
    local prefix=$OUTSIDE/from-git
    need git autoreconf
    [[ -e $SOURCE/.git ]] || skip "not a git checkout"
    rm -rf "$TREE"
    git clone -q "file://$SOURCE" "$TREE"
    cd "$TREE"
    autoreconf -fi
    ./configure --quiet --prefix="$prefix" --without-ucx --without-libfabric
    limited make -s "$JOBS" install
    rm -rf "$TREE"
    run_demo "$prefix/bin/" "$prefix/share/doc/symheap/examples"
}
check "from a git clone, with neither network library" from_git

build_debian_packages() {
    need dpkg-buildpackage dh
    unpack
    DEB_BUILD_OPTIONS="noopt nocheck nostrip" limited env -u CFLAGS dpkg-buildpackage -b -uc -us
    [[ $(dpkg-parsechangelog -S Version) == "$(sed -n 's/^VERSION = //p' "$BUILD/Makefile")" ]] ||
        fail "debian/changelog has another version than configure.ac"
    rm -rf "$TREE"
}
check "the Debian packages build" build_debian_packages

# In a mount namespace, where overlays keep the packages off the real system.
install_debian_packages() {
    local folder layers=$OUTSIDE/layers
    mkdir "$layers"
    mount -t tmpfs layers "$layers"
    for folder in /usr /etc /var; do
        mkdir -p "$layers$folder"/{upper,work}
        mount -t overlay overlay "$folder" \
            -o "lowerdir=$folder,upperdir=$layers$folder/upper,workdir=$layers$folder/work"
    done
    dpkg --no-triggers -i "$OUTSIDE"/{libshmem1,symheap}_*.deb
    ldconfig
    run_demo symheap- /usr/share/doc/symheap/examples
    as_user env PATH="/usr/lib/symheap/bin:$USERS_PATH" oshrun -np 2 --check ./stencil
    as_user cc -o stencil /usr/share/doc/symheap/examples/stencil.c -L/usr/lib/symheap/lib -loshmem -lm
    as_user /usr/lib/symheap/bin/shmemrun -np 2 ./stencil
    dpkg --no-triggers --purge symheap libshmem1
    [[ ! -e /usr/lib/symheap && ! -e /usr/include/shmem.h ]]
}

from_debian_packages() {
    need dpkg-buildpackage dh
    if ((EUID != 0)) || ! unshare --mount true; then skip "needs root"; fi
    grep -qw overlay /proc/filesystems || skip "the kernel has no overlay file system"
    export OUTSIDE USERS_PATH
    export -f install_debian_packages run_demo enter_users_folder as_user
    limited unshare --mount --propagation private bash -ec install_debian_packages
}
check "the Debian packages install beside Open MPI, run and purge" from_debian_packages
