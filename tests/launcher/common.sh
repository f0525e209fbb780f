# shellcheck shell=bash
# What the launcher's test files share.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"

# A batch allocation around the tests would send every job to prterun.
unset SLURM_JOB_NUM_NODES SLURM_NNODES PBS_NODEFILE LSB_DJOB_HOSTFILE PE_HOSTFILE FLUX_URI FLUX_JOB_ID
unset SLURM_TASKS_PER_NODE SLURMD_NODENAME
ulimit -c 0

run() {
    capture limited oshrun "$@"
}

# Prints the path of the bare PMIx client. PMIx's own leaks are not what it tests.
client() {
    local flags
    read -ra flags <<<"$(sed -n 's/^PMIX_\(CFLAGS\|LIBS\) = //p' "$BUILD/Makefile" | xargs)"
    program client.c "${flags[@]}"
}

expect_lines() {
    [[ $(sort <<<"$OUT") == "$(printf '%s\n' "$@" | sort)" ]] || fail "expected the lines: $*"
}

expect_one_error_line() {
    expect_err "$1"
    [[ $(wc -l <<<"$ERR") == 1 ]] || fail "expected one line on stderr"
}

# refused STATUS MESSAGE ARGUMENT...
refused() {
    run "${@:3}"
    expect_status "$1"
    expect_one_error_line "^oshrun: .*$2"
}

expect_warning() {
    expect_one_error_line "^oshrun: warning: .*$1"
}

# A prterun that prints its arguments, so that no host is ever looked up or reached.
stand_in() {
    printf '#!/bin/sh\nprintf "[%%s]" "$@"\nexit 9\n' >prterun
    chmod +x prterun
    export SYMHEAP_PRTERUN=$PWD/prterun
}

expect_given() {
    expect_status 9
    [[ $OUT == *"$1"* ]] || fail "prterun was not given $1"
}

# shellcheck disable=SC2034 # for the files that source this
allowed_cpus=(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)

# Waits for a condition that another process brings about.
await() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never happened: $*"
        sleep 0.01
    done
}

is_gone() {
    ! grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$1/status"
}

has_lines() {
    (($(grep -c "$2" out) >= $1))
}

has_started() {
    ! is_gone "$LAUNCHER" || fail "oshrun ended: $(<err)"
    has_lines "$1" '^pid '
}

# start N ARGUMENT...: runs oshrun in the background, until N lines "pid P" are in the file out.
# Sets LAUNCHER and PIDS.
start() {
    : >out
    oshrun "${@:2}" >out 2>err &
    LAUNCHER=$!
    trap '[[ -z $LAUNCHER ]] || kill -KILL "$LAUNCHER"' EXIT
    await has_started "$1"
    mapfile -t PIDS < <(sed -n 's/^pid //p' out)
}

# Waits for what start began to be gone, PEs included, and sets STATUS, OUT and ERR.
finish() {
    local pid
    for pid in "$LAUNCHER" "${PIDS[@]}"; do await is_gone "$pid"; done
    STATUS=0
    wait "$LAUNCHER" || STATUS=$?
    LAUNCHER='' OUT=$(<out) ERR=$(<err)
    echo "status $STATUS; stdout: $OUT; stderr: $ERR"
}

milliseconds() {
    echo $((${EPOCHREALTIME/[.,]/} / 1000))
}
