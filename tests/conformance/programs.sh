# shellcheck shell=bash
# The conformance programs, for any test file to run. Source this after the harness.
#
#   conformance COMMAND...  runs each chapter as `COMMAND... PROGRAM`, such as
#                               conformance job ucx 3
#                               conformance limited oshrun -np 2 --check
#                           and fails unless each succeeds with nothing on stderr
#   chapter NAME [FLAG...]  compiles one chapter and prints the binary's path
#
# The chapters take no arguments, check their own results, run at any PE count, need a heap of
# 8 MiB and keep strictly to the specification. CHAPTERS="rma atomics" selects some of them.

ALL_CHAPTERS="setup legacy teams scalars rma atomics waiting ordering collectives threads"

# Unoptimised, the chapters compile several times faster.
optimisation_of() {
    if [[ $1 == scalars ]]; then echo -O2; else echo -O0; fi
}

# All test files share the binaries.
chapter() {
    local WORK=$BUILD/test-work/conformance
    mkdir -p "$WORK"
    program "$SOURCE/tests/conformance/$1.c" "$(optimisation_of "$1")" "${@:2}"
}

conformance() {
    local name binary
    for name in ${CHAPTERS:-$ALL_CHAPTERS}; do
        echo "chapter $name"
        binary=$(chapter "$name")
        capture "$@" "$binary"
        expect_quiet_success
    done
}

# Like job, under the real prterun.
prterun_job() (
    prterun=$(find_prterun) || skip "prterun is not installed"
    use_layout "$1"
    limited "$prterun" --allow-run-as-root --map-by :oversubscribe --bind-to none \
        -n "$2" "${@:3}"
)

# built_by COMPILER ARGUMENT...: compiles into ./built with that compiler behind the wrapper.
built_by() {
    local wrapper=oshcc
    command -v "$1" >/dev/null || skip "$1 is not installed"
    [[ $1 == *++ ]] && wrapper=oshc++
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    SYMHEAP_CC=$1 SYMHEAP_CXX=$1 "$wrapper" -D_GNU_SOURCE -Wall -Wextra -Werror $SANITIZER_FLAGS \
        -I"$SOURCE/tests/lib" -o built "${@:2}"
}

# built_as_released ARGUMENT...: the same with GCC and the first release's headers. The wrapper
# would put the installed ones first.
built_as_released() {
    local link
    read -ra link < <(oshcc -showme:link)
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    gcc -D_GNU_SOURCE -Wall -Wextra -Werror $SANITIZER_FLAGS -I"$SOURCE/tests/conformance/released" \
        -DFIRST_RELEASE -I"$SOURCE/tests/lib" -o built "$@" "${link[@]}"
}

# chapters_pass "LAYOUT:N..." COMMAND...: COMMAND is one of those two, with its flags.
chapters_pass() {
    local name run
    for name in ${CHAPTERS:-$ALL_CHAPTERS}; do
        echo "chapter $name"
        "${@:2}" "$SOURCE/tests/conformance/$name.c"
        for run in $1; do
            capture job "${run%:*}" "${run#*:}" ./built
            expect_quiet_success
        done
    done
}
