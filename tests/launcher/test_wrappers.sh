#!/usr/bin/env bash
# oshcc and oshc++.
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

read -ra sanitize <<<"$SANITIZER_FLAGS"

expect_runs() {
    capture limited env -u LD_LIBRARY_PATH "$1"
    expect_quiet_success
    expect_out 'PE 0 of 1 got 0 0'
}

in_two_steps() {
    oshcc -Werror -c "$HERE/hello.c"
    oshcc "${sanitize[@]}" -o hello hello.o
    expect_runs ./hello
}
check "oshcc compiles and links in separate steps" in_two_steps

cxx_from_stdin() {
    oshc++ "${sanitize[@]}" -x c++ - <"$HERE/hello.c"
    expect_runs ./a.out
}
check "oshc++ compiles C++ from standard input" cxx_from_stdin

shown_flags() {
    local flag
    capture oshcc -show -o 'two words' "${sanitize[@]}" "$HERE/hello.c"
    [[ ! -e 'two words' ]]
    bash -c "$OUT"
    expect_runs './two words'
    bash -c "cc $(oshcc -showme:compile) $SANITIZER_FLAGS '$HERE/hello.c' $(oshcc --showme:link)"
    expect_runs ./a.out
    for flag in -c -E -S -M -fsyntax-only; do
        [[ $(oshcc -show "$flag" x.c) != *-lshmem* ]] || fail "link flags with $flag"
    done
    [[ $(oshcc -show) == *' -I'*' -lshmem -lm'* ]]
}
check "-show and -showme print flags that work, and link flags only for linking" shown_flags

other_compiler() {
    [[ $(SYMHEAP_CC=' echo  first ' oshcc -c x.c) == 'first -I'*' -c x.c' ]]
    [[ $(SYMHEAP_CXX=other oshc++ -show) == 'other '* ]]
    SYMHEAP_CC=missing capture oshcc x.c
    expect_status 127
    expect_one_error_line "no compiler 'missing'.*SYMHEAP_CC"
}
check "SYMHEAP_CC and SYMHEAP_CXX choose the compiler" other_compiler

queries_and_errors() {
    oshcc -v
    oshcc --version
    oshcc --help | grep -q showme:link
    capture oshcc missing.c
    expect_failure
    capture oshcc -showme:nothing
    expect_status 2
}
check "the compiler's queries and errors pass through" queries_and_errors

moved_tree() {
    cp -a "$STAGE/" 'moved, tree'
    ln -s 'moved, tree/bin/oshcc' linked-oshcc
    ./linked-oshcc "${sanitize[@]}" "$HERE/hello.c"
    ldd a.out | grep -F 'moved, tree/lib/libshmem'
    expect_runs ./a.out
}
check "a moved installation works, through a link and with blanks in its path" moved_tree

build_id() {
    SYMHEAP_CC='cc -Wl,--build-id=none' oshcc "${sanitize[@]}" "$HERE/hello.c"
    readelf -n a.out | grep 'Build ID'
    oshcc "${sanitize[@]}" -Wl,--build-id=0x1234abcd "$HERE/hello.c"
    readelf -n a.out | grep 'Build ID: 1234abcd$'
    [[ $(oshcc -showme:link) == *--build-id* && $(oshcc -show -c x.c) != *--build-id* ]]
}
check "programs get a build ID, and the user's own choice wins" build_id
