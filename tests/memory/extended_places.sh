#!/usr/bin/env bash
# Hard places, with no settings given: containers, limits, sanitizers and debuggers.
source "$SOURCE/tests/memory/common.sh"

needs_namespaces() {
    unshare --map-root-user --mount true 2>/dev/null || skip "cannot create user namespaces"
}

needs_command() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# after_mounting SHELL_CODE COMMAND...: in a mount namespace of its own.
after_mounting() {
    needs_namespaces
    capture limited unshare --map-root-user --mount bash -ec "$1"'; exec "$@"' - "${@:2}"
}

small_dev_shm() {
    needs_memory 2048
    after_mounting 'mount -t tmpfs -o size=64m tmpfs /dev/shm' oshrun -np 4 "$(program ring.c)" 256
    expect_all_direct
}

small_dev_shm_by_name() {
    with SYMHEAP_BACKEND=posix after_mounting 'mount -t tmpfs -o size=64m tmpfs /dev/shm' \
        oshrun -np 4 "$(program heap.c)" fills_to_the_limit
    expect_status 0
    expect_one_message 'no room for 4 MiB.*/dev/shm'
}

no_dev_shm() {
    mkdir dev
    touch dev/{null,zero,urandom}
    # shellcheck disable=SC2016
    after_mounting 'for name in null zero urandom; do mount --bind /dev/$name dev/$name; done
        mount --rbind dev /dev; test ! -e /dev/shm' oshrun -np 2 "$(program ring.c)" 16
    expect_all_direct
}

no_cross_memory_attach() {
    needs_plain_build "its leak check needs ptrace"
    capture job shm 2 "$(program without_cma.c)" "$(program ring.c -DGLOBAL_MIB=8)" 8
    expect_all_direct
}

separate_namespaces() {
    needs_namespaces
    capture job shm 3 unshare "$@" "$(program ring.c)" 16
    expect_all_direct
}

# ordinary_user N [WRAPPER...]
ordinary_user() {
    needs_command setpriv
    ((EUID == 0)) || skip "needs root"
    local folder
    folder=$(mktemp -d /tmp/symheap-user.XXXXXX)
    # shellcheck disable=SC2064 # the folder is known now
    trap "rm -rf '$folder'" EXIT
    cp -a "$STAGE/." "$(program ring.c)" "$folder"
    chmod -R a+rX "$folder"
    capture limited env -C "$folder" LD_LIBRARY_PATH="$folder/lib" TMPDIR=/tmp \
        setpriv --reuid=65534 --regid=65534 --clear-groups bin/oshrun -np "$1" "${@:2}" ./ring 6
    expect_all_direct
}

address_space_limit() {
    needs_plain_build "its shadow memory needs terabytes of addresses"
    capture job shm 2 prlimit --as=$((1 << 30)) "$(program heap.c)" fills_to_the_limit
    expect_status 0
    expect_out 'filled [12][0-9][0-9] MiB'
    expect_one_message 'raise ulimit -v'
}

# limited_pe HEAP KIB: PE 1 alone has that much address space.
limited_pe() {
    needs_plain_build "its shadow memory needs terabytes of addresses"
    with "SHMEM_SYMMETRIC_SIZE=$1" \
        capture job shm 3 "${only_on_pe[@]}" 1 "ulimit -v $2" "$(program ring.c)" 4
}

no_room_for_own_heap() {
    limited_pe 2g $((1 << 20))
    expect_failure
    expect_one_message 'PE 1: .*2 GiB of address space.*ulimit -v'
}

no_room_for_neighbours() {
    needs_network
    limited_pe 2g $((3 << 20))
    expect_quiet_success
    expect_out 'PE 1: heap network, globals direct'
    expect_out 'PE 0: heap direct, globals direct'
}

# sanitized COMPILER SANITIZER FILE [FLAG...]: builds ./a.out.
sanitized() {
    needs_plain_build "the program brings its own"
    needs_command "$1"
    echo 'int main(void) { return 0; }' >empty.c
    { "$1" "-fsanitize=$2" "${@:4}" empty.c && ./a.out; } || skip "$1 cannot use -fsanitize=$2 here"
    SYMHEAP_CC=$1 oshcc -D_GNU_SOURCE -g -pthread "-fsanitize=$2" "${@:4}" -I"$SOURCE/tests/lib" \
        "$HERE/$3"
}

under_sanitizer() {
    sanitized "$1" "$2" ring.c
    capture job shm 2 ./a.out 8
    expect_all_direct
    sanitized "$1" "$2" heap.c
    capture job shm 2 ./a.out restarts_fresh
    expect_quiet_success
}

# The leak check complains in any child of a process with threads.
forks_under_sanitizer() {
    export ASAN_OPTIONS=detect_leaks=0
    sanitized "$1" "$2" forking.c "${@:3}"
    capture job shm 2 ./a.out
    expect_quiet_success
}

# With the C library ahead of libshmem, as when another library brings libshmem in.
forks_behind_static_sanitizer() {
    sanitized clang address forking.c -lc
    capture job shm 2 ./a.out
    expect_failure
    expect_err 'fork: .*link the executable itself with libshmem'
}

under_valgrind() {
    needs_plain_build "valgrind cannot run it"
    needs_command valgrind
    capture job shm 2 valgrind -q --error-exitcode=9 "$(program ring.c)" 8
    expect_all_direct
}

under_gdb() {
    needs_plain_build "its leak check needs ptrace"
    needs_command gdb
    gdb -nx -batch -ex run /bin/true 2>&1 | grep -q 'exited normally' || skip "gdb cannot trace here"
    capture job shm 2 gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'break path_to_all' \
        -ex run -ex 'print initialised > 1000' -ex delete -ex continue "$(program ring.c -O0)"
    expect_status 0
    expect_out '= 1$'
    expect_out 'PE 1: heap direct, globals direct'
    expect_out 'exited normally'
}

many_launches() {
    local ring
    ring=$(program ring.c "${@:2}")
    for _ in $(seq "$1"); do
        job shm 2 "$ring" >/dev/null
    done
}

many_sanitized_launches() {
    needs_plain_build "the program brings its own"
    ASAN_OPTIONS=detect_leaks=0 many_launches 200 -fsanitize=address
}

many_loads() {
    needs_plain_build "its runtime cannot be loaded late"
    cc -O1 -pthread -o loader "$HERE/loader.c" -ldl
    for _ in {1..200}; do
        limited ./loader "$STAGE/lib/libshmem.so" >/dev/null
    done
}

many_neighbours() {
    needs_plain_build "too slow"
    capture job shm 112 prlimit --nofile=128 "$(program ring.c)"
    expect_all_direct
}

check "256 MiB heaps beside a 64 MB /dev/shm" small_dev_shm
check "the posix back end fills /dev/shm without a bus error" small_dev_shm_by_name
check "no /dev/shm" no_dev_shm
check "cross-memory attach is denied" no_cross_memory_attach
check "PEs in separate user namespaces" separate_namespaces --map-current-user
check "PEs in separate user, process and IPC namespaces" \
    separate_namespaces --map-current-user --pid --fork --mount-proc --ipc
check "an ordinary user" ordinary_user 4
# Only root may have more descriptors in flight than ulimit -n.
check "an ordinary user with more PEs than descriptors" ordinary_user 48 prlimit --nofile=24
check "an address-space limit bounds the heap" address_space_limit
check "one PE has no room for its heap" no_room_for_own_heap
check "one PE has no room for its neighbours' heaps" no_room_for_neighbours
for compiler in gcc clang; do
    check "a program under $compiler's ASan" under_sanitizer $compiler address
    check "a program under $compiler's TSan" under_sanitizer $compiler thread
done
check "fork under gcc's ASan" forks_under_sanitizer gcc address
check "fork under gcc's TSan" forks_under_sanitizer gcc thread
check "fork under clang's static ASan" forks_under_sanitizer clang address
check "a program under valgrind" under_valgrind
check "a program under gdb" under_gdb
check "every launch finds a base" many_launches 500
check "fork refuses a static sanitizer that it cannot protect" forks_behind_static_sanitizer
check "every launch under ASan finds a base" many_sanitized_launches
check "every run that loads the library by dlopen ends cleanly" many_loads
check "112 PEs map each other with 128 descriptors each" many_neighbours
