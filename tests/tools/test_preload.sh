#!/usr/bin/env bash
# How the tools get into a process, and that they leave it as it was.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

functions_of() {
    nm -D --defined-only "$1" | awk '$2 ~ /^[TW]$/ { sub(/@.*/, "", $3); print $3 }' | sort
}

wraps_everything() {
    functions_of "$STAGE/lib/libshmem.so" | grep -Ev '^PMIx_|^shmem_symheap_|_atfork$' >library
    grep -qx shmem_long_put library
    diff library <(functions_of "$TOOLS")
}
check "the tools wrap every routine of the library, and export nothing else" wraps_everything

harmless() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitized library cannot be preloaded into plain programs"
    local script='cat /proc/$$/maps; grep ^Threads /proc/$$/status; kill -USR1 $$; echo survived'
    capture env LD_BIND_NOW=1 LD_PRELOAD="$TOOLS" SYMHEAP_CHECK=on SYMHEAP_HANG_TIMEOUT=1 \
        SYMHEAP_PROFILE=run.html sh -c "$script"
    expect_status $((128 + $(kill -l USR1)))
    expect_out libshmem-tools
    expect_out 'Threads:.1$'
    if grep -E 'libshmem\.so|libpmix' <<<"$OUT"; then fail "the shell loaded the runtime"; fi
    [[ ! -e run.html ]]
}
check "the preload is harmless in a shell" harmless

leaves_the_heap() {
    local binary plain
    binary=$(program traffic.c)
    export SHMEM_SYMMETRIC_SIZE=4m
    plain=$(job shm 2 "$binary" whole_heap correct)
    capture job shm 2 --check --hang-timeout 30 --profile run.html "$binary" whole_heap correct
    expect_status 0
    [[ $OUT == "$plain" ]] || fail "the block was at $plain without the tools"
}
check "the tools take nothing from the heap, and globals stay shared" leaves_the_heap

warns_without_preload() {
    SYMHEAP_CHECK=on capture limited "$(program traffic.c)" switched correct
    expect_status 0
    expect_err 'SYMHEAP_CHECK has no effect.*LD_PRELOAD'
}
check "a tool's setting without the preload gets a warning" warns_without_preload

# finds_overrun PATTERN COMMAND...
finds_overrun() {
    capture "${@:2}"
    expect_failure
    expect_err "\) at $1: dest (overruns|starts just past)"
}

under_prterun() {
    local prterun
    prterun=$(find_prterun) || skip "prterun is not installed"
    ASAN_OPTIONS=verify_asan_link_order=0 finds_overrun "$(site put_overrun)" limited "$prterun" \
        --allow-run-as-root --map-by :oversubscribe --bind-to none -np 2 -x LD_PRELOAD="$TOOLS" \
        -x SYMHEAP_CHECK=on "$(program misuse_local.c)" put_overrun faulty
}
check "the checker works under plain prterun" under_prterun

with_asan() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitized library cannot be preloaded into plain programs"
    local binary
    binary=$(program misuse_local.c -fsanitize=address)
    export LSAN_OPTIONS=detect_leaks=0 # libpmix leaks
    capture job shm 2 --check "$binary" put_overrun correct
    expect_quiet_success
    finds_overrun "$(site put_overrun)" job shm 2 --check "$binary" put_overrun faulty
}
check "the checker works in a program built with AddressSanitizer" with_asan

in_a_plugin() {
    # shellcheck disable=SC2086 # a list of words
    cc $SANITIZER_FLAGS -o host "$HERE/plugin.c" -ldl
    finds_overrun "$(site plugin)" job shm 2 --check ./host "$(program plugin.c -DPLUGIN -shared -fPIC)"
}
check "the checker works in a library that is loaded with dlopen" in_a_plugin

behind_an_overload() {
    finds_overrun "$(site overload)" job shm 1 --check "$(program overloads.cpp "$@")"
}
check "the line named is the program's behind a C++ overload" behind_an_overload -O0
check "the line named is the program's behind an inlined C++ overload" behind_an_overload -O2
check "the line named is the program's behind a C++ overload at -Og" \
    behind_an_overload -Og -DSHMEM_SYMHEAP_NO_INLINE
check "the line named is the program's in a tuned function" behind_an_overload -O2 -DTUNED

with_clang() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitized library cannot be preloaded into plain programs"
    command -v clang >/dev/null || skip "clang is not installed"
    SYMHEAP_CC=clang oshcc -g -I"$SOURCE/tests/lib" -o misuse "$HERE/misuse_local.c"
    finds_overrun "$(site put_overrun)" job shm 2 --check ./misuse put_overrun faulty
}
check "lines are found in Clang's debugging information" with_clang

without_debugging_information() {
    local binary offset
    binary=$(program misuse_local.c)
    strip -o stripped "$binary"
    finds_overrun 'stripped\+0x[0-9a-f]+' job shm 2 --check ./stripped put_overrun faulty
    offset=$(grep -Eo -m 1 '\) at stripped\+0x[0-9a-f]+' <<<"$ERR" | cut -d + -f 2)
    addr2line -e "$binary" "$offset" | grep "misuse_local.c:$(grep -n '@put_overrun ' "$HERE/misuse_local.c" | cut -d : -f 1)"
}
check "a stripped program's call site is an offset for addr2line" without_debugging_information
