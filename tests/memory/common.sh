# shellcheck shell=bash
source "$SOURCE/tests/lib/harness.sh"

# with NAME=VALUE COMMAND...
with() {
    export "${1?}"
    "${@:2}"
}

# only_on_pe PE SHELL_CODE PROGRAM...: as an argument list for a job, runs the code on one PE first.
# shellcheck disable=SC2016,SC2034 # expanded on the PE; used by the files that source this
only_on_pe=(bash -c 'if ((PMIX_RANK == $1)); then eval "$2"; fi; exec "${@:3}"' -)

expect_one_message() {
    expect_err "$1"
    [[ $(grep -c '^symheap:' <<<"$ERR") == 1 ]] || fail "expected one message"
}

expect_all_direct() {
    expect_quiet_success
    expect_out 'heap direct, globals direct'
    [[ $OUT != *network* ]] || fail "expected every PE to be mapped"
}

needs_plain_build() {
    [[ -z $SANITIZER_FLAGS ]] || skip "not in a sanitizer build: $1"
}

needs_network() {
    built_with UCX || skip "built without UCX"
}

# needs_memory MIB: for the whole job.
needs_memory() {
    (($(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo) >= $1)) ||
        skip "needs $1 MiB of memory"
}
