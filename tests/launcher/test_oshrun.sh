#!/usr/bin/env bash
# Options, environment, binding, input and output of a job on one host.
# shellcheck disable=SC2016 # the PEs' shells expand what is in single quotes
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

starts_the_pes_asked_for() {
    local spelling
    for spelling in '-np 3' '-n 3' '--np 3' '--np=3' '-N 3' '-np 3 --' '--host LocalHost:3' \
        '--oversubscribe --allow-run-as-root --bind-to none --mca a b -np 3'; do
        # shellcheck disable=SC2086 # several words
        run $spelling printenv PMIX_RANK
        expect_quiet_success
        expect_lines 0 1 2
    done
}
check "starts the PEs asked for, in each spelling" starts_the_pes_asked_for

many_pes() {
    ulimit -Sn 100
    run -np 48 "$(client)"
    expect_quiet_success
}
check "48 PEs exchange keys, beyond the cores and the soft limit on files" many_pes

several_programs() {
    run -x A=all -np 1 sh -c 'echo first $PMIX_RANK $A' : -np 2 -x B=own sh -c 'echo $PMIX_RANK $A $B'
    expect_lines 'first 0 all' '1 all own' '2 all own'
}
check "programs separated by a colon form one job" several_programs

arguments_arrive_unchanged() {
    run -np 1 printf '[%s]' -np 'two words' '' '$HOME' --help
    expect_lines '[-np][two words][][$HOME][--help]'
}
check "the program's arguments arrive unchanged" arguments_arrive_unchanged

environment() {
    INHERITED=1 NAMED=2 GIVEN=old run -np 2 -x NAMED -x 'GIVEN=a b=c' -x UNSET \
        sh -c 'echo "$INHERITED $NAMED $GIVEN ${UNSET-unset} ${HWLOC_PLUGINS_PATH-unset}"'
    expect_lines '1 2 a b=c unset unset' '1 2 a b=c unset unset'
}
check "PEs inherit the environment and -x, and nothing of oshrun's own" environment

bare_name() {
    printf '#!/bin/sh\necho found\n' >only-here
    chmod +x only-here
    run -np 1 only-here
    expect_lines found
}
check "a bare name is found in the current directory" bare_name

nested() {
    run -np 1 oshrun -np 2 "$(client)"
    expect_quiet_success
}
check "oshrun runs inside another job" nested

help_and_version() {
    run --help
    expect_quiet_success
    expect_out '^Usage: oshrun'
    run --version
    expect_out '^oshrun \(Symheap\) [0-9]+\.[0-9]+'
}
check "--help and --version" help_and_version

mistakes() {
    local count
    refused 2 'no program'
    refused 2 'no program' -np 2 true :
    refused 2 'lacks a value' -np
    for count in 0 -1 two 2.5 '' 99999999999; do
        refused 2 "'$count' is not a number" -np "$count" true
    done
    refused 2 'too many' -np 1000000 true
    refused 2 "no option '--frobnicate'" --frobnicate true
    refused 2 'takes no value' --check=off true
    refused 2 'names no variable' -x =1 true
    refused 2 'give auto, none, hwthread' --bind-to moon true
    refused 2 'do not fit' --bind-to core -np $(($(nproc --all) + 1)) true
    refused 2 'more than this one host' -np 4 -N 2 true
    refused 2 'lacks -np' true : -np 1 true
    local seconds
    for seconds in soon 0 +5 0x10 2000000000; do
        refused 2 'not a time' --hang-timeout "$seconds" true
    done
    refused 2 'cannot write' --profile missing/profile.html true
    refused 2 'is a directory' --profile . true
    refused 127 "cannot run './missing': No such file" -np 4 ./missing
    touch plain
    refused 126 "cannot run './plain': Permission denied" -np 4 ./plain
    ulimit -n 64
    refused 1 'raise ulimit -n' -np 100 true
}
check "each mistake gets one line and a nonzero status" mistakes

binding() {
    local own
    own=$("${allowed_cpus[@]}")
    (($(nproc) >= 2)) || skip "needs two CPUs"
    run -np 2 "${allowed_cpus[@]}"
    [[ $(sort -u <<<"$OUT" | grep -cvx "$own") == 2 ]] || fail "expected two different shares"
    run -np 2 --bind-to none "${allowed_cpus[@]}"
    expect_lines "$own" "$own"
    run -np $(($(nproc) + 1)) "${allowed_cpus[@]}"
    expect_quiet_success
    [[ $(sort -u <<<"$OUT") == "$own" ]] || fail "expected no binding"
}
check "PEs are bound when they fit, and run unbound when they do not" binding

respects_taskset() {
    local last
    last=$("${allowed_cpus[@]}" | grep -o '[0-9]*$')
    capture limited taskset -c "$last" oshrun "${allowed_cpus[@]}"
    expect_lines "$last"
}
check "a job stays on the CPUs oshrun was given, and by default fills them" respects_taskset

standard_input() {
    seq 50000 >numbers
    run -np 3 sh -c 'echo $PMIX_RANK $(wc -l)' <numbers
    expect_lines '0 50000' '1 0' '2 0'
    run -np 2 sh -c 'cat; echo done' <&-
    expect_lines 'done' 'done'
}
check "standard input goes to PE 0 alone" standard_input

whole_lines() {
    limited oshrun -np 4 bash -c 'printf -v part %3000s ""; part=${part// /$PMIX_RANK}
        for _ in {1..100}; do printf $part; printf $part; echo $part; echo e$part >&2; done' >out 2>&1
    [[ $(sort out | uniq -c | awk '{ print $1, length($2) }' | uniq -c | xargs) == \
        '4 100 9000 4 100 3001' ]] || fail "lines were torn"
}
check "long lines written in pieces stay whole" whole_lines

streams_stay_apart() {
    run -np 2 sh -c 'printf out$PMIX_RANK; echo err >&2'
    expect_lines out0 out1
    [[ $ERR == $'err\nerr' ]]
}
check "stdout and stderr stay apart, and unfinished last lines are kept" streams_stay_apart

binary_output() {
    head -c 3000000 /dev/urandom >bytes
    limited oshrun -np 2 cat <bytes >copy
    cmp bytes copy
}
check "one PE's binary output passes unchanged" binary_output

on_a_terminal() {
    command -v script >/dev/null || skip "script is not installed"
    capture limited script -qec "oshrun -np 2 sh -c 'test -t 1 && echo terminal'" /dev/null
    expect_status 0
    expect_lines $'terminal\r' $'terminal\r'
}
check "on a terminal, each PE writes to a terminal" on_a_terminal

closed_reader() {
    capture limited bash -c 'oshrun -np 2 yes | head -n 1; exit "${PIPESTATUS[0]}"'
    expect_status 141
    [[ $OUT == y && -z $ERR ]]
}
check "a reader that leaves ends the job quietly" closed_reader

full_disk() {
    capture limited sh -c 'oshrun -np 2 echo lost >/dev/full'
    expect_status 1
    expect_one_error_line 'output was lost: No space'
}
check "output that cannot be written is an error" full_disk

loopback_only() {
    local supervisor sockets
    export TMPDIR=$PWD/tmp
    mkdir tmp
    start 2 -np 2 "$(client)" all stay
    supervisor=$(awk '/^PPid/ { print $2 }' "/proc/${PIDS[0]}/status")
    sockets=$(find "/proc/$supervisor/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n')
    [[ $(awk '$4 == "0A" { sub(/:.*/, "", $2); print $2, $10 }' /proc/net/tcp* |
        grep -wF "$sockets" | cut -d ' ' -f 1) =~ ^(0100007F|7F000001)$ ]] || fail "not on loopback"
    [[ -z $(ls -A tmp) ]] || fail "files in TMPDIR"
    kill "$LAUNCHER"
    finish
}
check "the server listens on loopback only, and keeps no files" loopback_only

tool_flags() {
    local tools
    tools=$(realpath "$STAGE/lib/symheap/libshmem-tools.so")
    ASAN_OPTIONS=a=1 run --show --check --hang-timeout 2.5 --profile 'my run.html' \
        -x LD_PRELOAD=mine.so ./program
    expect_out " -x SYMHEAP_CHECK=on -x SYMHEAP_HANG_TIMEOUT=2.5 "
    [[ $OUT == *"-x 'SYMHEAP_PROFILE=$(pwd -P)/my run.html'"* ]]
    [[ $OUT == *"LD_PRELOAD=mine.so:$tools"* && $OUT == *ASAN_OPTIONS=a=1:verify_asan_link_order=0* ]]
    run -np 2 --check "$(program hello.c)"
    expect_quiet_success
}
check "the tools' flags set their variables and preload their library" tool_flags

tool_settings() {
    SYMHEAP_CHECK=' On ' run --show ./program
    expect_out libshmem-tools.so
    run --show -x SYMHEAP_HANG_TIMEOUT=30s ./program
    expect_out libshmem-tools.so
    run --show --hang-timeout 30s ./program
    expect_out libshmem-tools.so
    SYMHEAP_PROFILE=run.html run --show ./program
    expect_out 'SYMHEAP_PROFILE=/.*/run.html.*libshmem-tools.so'
    SYMHEAP_CHECK=off SYMHEAP_HANG_TIMEOUT=0 SYMHEAP_PROFILE='' run --show ./program
    [[ $OUT != *libshmem-tools* ]] || fail "the tools are loaded though all are off"
    SYMHEAP_CHECK=on run -np 2 "$(program hello.c)"
    expect_quiet_success
}
check "the tools' settings preload their library as the flags do" tool_settings

sanitized_program() {
    [[ $SANITIZER_FLAGS != *thread* ]] || skip "built with another sanitizer"
    unset LSAN_OPTIONS
    run -np 2 "$(program hello.c -fsanitize=address)"
    expect_quiet_success
    run -np 2 "$(program hello.c -fsanitize=address)" leak
    expect_failure
    expect_err 'leak of 12345 byte'
}
check "under AddressSanitizer, a program's leaks are reported and PMIx's are not" sanitized_program

# The first PEs connect to PMIx's server while the last are still being started.
inherits_only_the_callers_descriptors() {
    # shellcheck disable=SC2016 # expanded on the PE
    run -np 32 bash -c 'ls /proc/self/fd | xargs; echo >&40; exec "$0" >/dev/null' \
        "$(program hello.c)" 40>given
    expect_quiet_success
    [[ $(wc -l <given) == 32 ]] || fail "expected every PE to have descriptor 40"
    [[ $(sort -u <<<"$OUT" | wc -l) == 1 ]] || fail "expected the same descriptors on every PE"
}
check "a PE inherits the caller's descriptors, and none of oshrun's" \
    inherits_only_the_callers_descriptors
