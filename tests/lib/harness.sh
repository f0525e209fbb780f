# shellcheck shell=bash
# What every test file sources. tests/run sets BUILD, SOURCE and RESULTS.
#
#   check NAME COMMAND...   one test: passes if COMMAND, usually a function, succeeds under set -e
#   skip REASON             within a check, skips it
#   fail MESSAGE            within a check, fails it
#   program FILE [FLAG...]  compiles FILE, beside the test file, with oshcc; prints the binary's path
#   job LAYOUT N PROGRAM... runs N PEs under oshrun and a time limit
#   limited COMMAND...      runs anything else under that time limit (TEST_SECONDS)
#   capture COMMAND...      runs COMMAND and sets STATUS, OUT and ERR, for the expect_ functions
set -u

HERE=$(cd "$(dirname "$0")" && pwd)
STAGE=$BUILD/stage
WORK=$BUILD/test-work/$(basename "$HERE")
mkdir -p "$WORK"
SANITIZER_FLAGS=$(sed -n 's/^SANITIZER_CFLAGS = //p' "$BUILD/Makefile")

# The caller's settings must not decide what is tested, and no traffic may leave loopback.
unset "${!SYMHEAP_@}" "${!SHMEM_@}" "${!SMA_@}" "${!UCX_@}" "${!FI_@}"
export PATH=$STAGE/bin:$PATH
export UCX_NET_DEVICES=lo FI_TCP_IFACE=lo
# Naming TCP's device does not keep libfabric off an RDMA adapter.
if compgen -G '/sys/class/infiniband/*' >/dev/null; then export FI_PROVIDER='tcp;ofi_rxm'; fi
export HWLOC_COMPONENTS=-gl

readonly SKIP_STATUS=77

record() {
    echo "$1 $(basename "$HERE"): $2" >>"$RESULTS"
}

report_skip() {
    local name=$1 reason=$2
    if [[ -n ${TEST_SKIPS_FAIL:-} ]] &&
        ! grep -qFf <(grep -v '^\(#\|$\)' "$SOURCE/tests/expected-skips") <<<"$reason"; then
        echo "FAIL $name: unexpected skip: $reason"
        record failed "$name"
    else
        echo "skip $name: $reason"
        record skipped "$name"
    fi
}

# Each check runs in a subshell, in an empty folder of its own.
check() {
    local name=$1 folder status
    shift
    [[ $name =~ ${TEST_ONLY:-.} ]] || return 0
    folder=$(mktemp -d "$WORK/check.XXXXXX")
    (
        set -e
        cd "$folder"
        "$@"
    ) >"$folder.log" 2>&1
    status=$?
    if ((status == 0)); then
        echo "ok   $name"
        record passed "$name"
    elif ((status == SKIP_STATUS)); then
        report_skip "$name" "$(tail -n 1 "$folder.log")"
    else
        echo "FAIL $name (status $status)"
        tail -n 40 "$folder.log" | sed 's/^/     | /'
        record failed "$name"
    fi
    rm -rf "$folder" "$folder.log"
}

skip() {
    echo "$*"
    exit "$SKIP_STATUS"
}

fail() {
    echo "$*"
    exit 1
}

limited() {
    timeout --kill-after=5 "${TEST_SECONDS:-60}" "$@"
}

program() {
    local file=$1 compiler=oshcc standard=-std=gnu11 binary
    shift
    [[ $file == /* ]] || file=$HERE/$file
    [[ $file == *.cpp ]] && compiler=oshc++ standard=-std=c++11
    binary=$WORK/$(basename "${file%.*}")
    (($# == 0)) || binary+=-$(cksum <<<"$*" | cut -d ' ' -f 1)
    if [[ ! -x $binary || $file -nt $binary ||
        -n $(find "$(dirname "$file")" "$SOURCE/tests/lib" "$SOURCE/include" -name '*.h' -newer "$binary") ]]; then
        # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
        "$compiler" "$standard" -D_GNU_SOURCE -O1 -g -Wall -Wextra -Werror -pthread $SANITIZER_FLAGS \
            -I"$SOURCE/tests/lib" -o "$binary.$$" "$file" "$@" >&2 || return
        mv "$binary.$$" "$binary" # another test file may be running it
    fi
    echo "$binary"
}

# tarball FOLDER: makes the tarball there. Two test files may do so at once.
tarball() (
    flock 9
    make -s -C "$BUILD" dist
    mv "$BUILD"/symheap-*.tar.gz "$1"
) 9>"$BUILD/test-work/tarball.lock"

built_with() {
    grep -q "^#define HAVE_$1 1" "$BUILD/config.h"
}

# Exports the settings of a layout: shm is one node; ucx and ofi make each PE a node; mixed and
# mixed-ofi make nodes of two PEs, and uneven and uneven-ofi of three, with the rest in the last.
use_layout() {
    case $1 in
    shm) return ;;
    ucx) export SYMHEAP_PES_PER_NODE=1 SYMHEAP_TRANSPORT=ucx ;;
    ofi) export SYMHEAP_PES_PER_NODE=1 SYMHEAP_TRANSPORT=ofi ;;
    mixed) export SYMHEAP_PES_PER_NODE=2 SYMHEAP_TRANSPORT=ucx ;;
    mixed-ofi) export SYMHEAP_PES_PER_NODE=2 SYMHEAP_TRANSPORT=ofi ;;
    uneven) export SYMHEAP_PES_PER_NODE=3 SYMHEAP_TRANSPORT=ucx ;;
    uneven-ofi) export SYMHEAP_PES_PER_NODE=3 SYMHEAP_TRANSPORT=ofi ;;
    *) fail "no layout $1" ;;
    esac
    case $SYMHEAP_TRANSPORT in
    ucx) built_with UCX || skip "built without UCX" ;;
    ofi) built_with LIBFABRIC || skip "built without libfabric" ;;
    esac
}

job() (
    use_layout "$1"
    limited oshrun -np "$2" "${@:3}"
)

# Prints the first CPU that this process may use.
first_cpu() {
    sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status
}

# Prints the path of prterun: TEST_PRTERUN, or the one on PATH.
find_prterun() {
    command -v "${TEST_PRTERUN:-prterun}"
}

capture() {
    STATUS=0
    ("$@") >captured.out 2>captured.err || STATUS=$?
    OUT=$(<captured.out)
    ERR=$(<captured.err)
    ((STATUS != SKIP_STATUS)) || skip "$(tail -n 1 captured.out)"
    printf 'status %s\nstdout: %s\nstderr: %s\n' "$STATUS" "$(tail -n 15 captured.out)" \
        "$(tail -n 20 captured.err)"
}

expect_status() {
    ((STATUS == $1)) || fail "expected status $1"
}

# A failure of the job's own, which the time limit's 124 and 137 are not.
expect_failure() {
    ((STATUS != 0 && STATUS != 124 && STATUS != 137)) || fail "expected a prompt failure"
}

expect_out() {
    grep -Eq -- "$1" <<<"$OUT" || fail "stdout lacks: $1"
}

expect_err() {
    grep -Eq -- "$1" <<<"$ERR" || fail "stderr lacks: $1"
}

expect_quiet_success() {
    expect_status 0
    [[ -z $ERR ]] || fail "expected nothing on stderr"
}

# passes LAYOUT N FILE [ARGUMENT...]: the SPMD program succeeds and writes nothing to stderr.
passes() {
    local binary
    binary=$(program "$3")
    capture job "$1" "$2" "$binary" "${@:4}"
    expect_quiet_success
}
