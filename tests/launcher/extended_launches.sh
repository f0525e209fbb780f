#!/usr/bin/env bash
# Faults that show once in hundreds of launches.
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

short_launches() {
    local hello launch
    hello=$(program hello.c)
    for launch in {1..1000}; do
        [[ $(set -o pipefail && limited oshrun -np 2 "$hello" 2>&1 | sort || echo failed) == \
            $'PE 0 of 2 got 1 1\nPE 1 of 2 got 0 0' ]] ||
            fail "launch $launch lost its output"
    done
}
check "1,000 short launches all return, with all their output" short_launches

racing_failures() {
    local binary
    binary=$(client)
    for _ in {1..200}; do
        run -np 3 "$binary" 1 signal=11 >log || :
        [[ $STATUS == 139 && $ERR == *'oshrun: PE 1 was killed'* ]] || fail "$(<log)"
    done
}
check "in 200 crashes, the PE that crashed is always the one named" racing_failures

nothing_runs() {
    [[ -z $(find /proc -maxdepth 2 -name exe -lname "$1" 2>/dev/null) ]]
}

killed_while_starting() {
    local delay binary=$PWD/hello-$$
    cp "$(program hello.c)" "$binary"
    export TMPDIR=$PWD/tmp
    mkdir tmp
    for delay in {1..60}; do
        timeout --foreground -s KILL "$(printf '0.%03d' "$delay")" oshrun -np 4 "$binary" stay >out 2>&1 || :
    done
    await nothing_runs "$binary"
    [[ -z $(ls -A tmp) ]]
}
check "SIGKILL of oshrun at any moment of start-up leaves nothing" killed_while_starting
