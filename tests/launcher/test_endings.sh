#!/usr/bin/env bash
# How oshrun ends a job.
# shellcheck disable=SC2016 # the PEs' shells expand what is in single quotes
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

# ends STATUS MESSAGE ACTION...: three PEs of the bare client.
ends() {
    run -np 3 "$(client)" "${@:3}"
    expect_status "$1"
    [[ $(tail -n 1 <<<"$ERR") =~ ^oshrun:\ $2 ]] || fail "the last line should say: $2"
    local pid
    while read -r pid; do
        is_gone "$pid" || fail "process $pid is left"
    done < <(sed -n 's/^pid //p' <<<"$OUT")
}
check "a crash is named, not the errors it causes" ends 139 'PE 1 .*signal 11 \(Segm' 1 signal=11
check "a nonzero exit ends the job with that status" ends 7 'PE 2 exited with status 7' 2 exit=7 rest stay
check "an abort ends the job with its status" ends 5 'PE 0 aborted .* 5' 0 abort=5 rest stay
check "an abort with status 256 is no success" ends 1 'PE 0 aborted' 0 abort=256 rest stay
check "leaving with status 0 while others go on is an error" \
    ends 1 'PE 1 exited with status 0 without finalizing' 1 exit=0 rest stay
check "finishing while others wait in a fence is an error" \
    ends 1 'PE 1 finished while' 1 finish=0 rest sleep=300

never_connects() {
    run -np 2 "$(client)" : -np 1 true
    expect_status 1
    expect_one_error_line 'PE 2 exited with status 0 without calling shmem_init'
}
check "a PE that never connects does not hang the others" never_connects

usage_message() {
    run -np 2 bash -c 'if ((PMIX_RANK)); then touch left; exit 1; fi
        until [[ -e left ]]; do :; done; echo usage; exit 1'
    expect_status 1
    expect_lines usage
}
check "when all exit with an error, the slower PE's message is kept" usage_message

two_in_turn() {
    run -np 2 sh -c '"$0"; "$0"' "$(client)"
    expect_status 1
    expect_err 'started a second parallel program'
}
check "a second program in one PE is refused, not left to hang" two_in_turn

all_leave() {
    run -np 3 "$(client)" all exit=0
    expect_quiet_success
}
check "all leaving with status 0 without finalizing is a success" all_leave

orderly_status() {
    run -np 3 "$(client)" 0 finish=3 1 finish=0 rest sleep=1700 rest finish=4
    expect_status 3
    [[ $OUT == 'PE 2 woke' && -z $ERR ]]
}
check "after an orderly nonzero exit the others finish, and their output is kept" orderly_status

plain_programs() {
    run -np 2 sh -c '[ $PMIX_RANK = 0 ] || { sleep 1.7; echo late; }'
    expect_quiet_success
    expect_lines late
}
check "programs that are not OpenSHMEM may end at different times" plain_programs

killed_pe() {
    local began
    start 3 -np 3 "$(client)" all ignore=15
    began=$(milliseconds)
    kill -KILL "${PIDS[1]}"
    finish
    (($(milliseconds) - began < 2000)) || fail "took longer than the promised 2 s"
    expect_status 137
    expect_one_error_line 'PE [0-2] was killed by signal 9'
}
check "a killed PE ends the job within 2 s, though the others ignore SIGTERM" killed_pe

crash_in_barrier() {
    run -np 3 "$(program hello.c)" crash
    expect_status 139
    expect_one_error_line 'PE 1 was killed by signal 11'
}
check "a crash while others wait in shmem_barrier_all ends the job" crash_in_barrier

with_handlers='for s in USR1 USR2; do trap "echo got $s" $s; done
    for s in TERM INT HUP; do trap "echo got $s; exit" $s; done
    echo pid $$; while :; do sleep 60 & wait; done'

ending_signal() {
    trap - HUP
    start 2 -np 2 bash -c "$with_handlers"
    kill "-$1" "$LAUNCHER"
    finish
    expect_status "$2"
    has_lines 2 "got $1"
}
check "SIGTERM reaches each PE's handler and ends the job" ending_signal TERM 143
check "SIGINT reaches each PE's handler and ends the job" ending_signal INT 130

user_signals() {
    start 2 -np 2 bash -c "$with_handlers"
    kill -USR1 "$LAUNCHER"
    await has_lines 2 'got USR1'
    kill -USR2 "$LAUNCHER"
    await has_lines 2 'got USR2'
    kill "$LAUNCHER"
    finish
    [[ $(grep -c '^got' out) == 6 ]]
}
check "SIGUSR1 and SIGUSR2 are forwarded once, and the job goes on" user_signals

stubborn() {
    start 2 -np 2 "$(client)" all ignore=15
    kill "$LAUNCHER"
    finish
    expect_status 143
}
check "PEs that ignore the signal are killed" stubborn

under_nohup() {
    trap '' HUP
    start 2 -np 2 bash -c "$with_handlers"
    kill -HUP "$LAUNCHER"
    kill -USR1 "$LAUNCHER"
    await has_lines 2 'got USR1'
    kill "$LAUNCHER"
    finish
    expect_status 143
}
check "under nohup a hangup is ignored" under_nohup

control_c() {
    command -v script >/dev/null || skip "script is not installed"
    : >out
    export PE_SCRIPT=$with_handlers SHELL=$BASH
    STATUS=0
    {
        await has_lines 2 '^pid'
        printf '\003'
        await has_lines 2 'got INT'
    } | limited script -qefc 'exec oshrun -np 2 bash -c "$PE_SCRIPT"' /dev/null >out || STATUS=$?
    cat out
    expect_status 130
    [[ $(grep -c 'got INT' out) == 2 ]]
}
check "Ctrl-C at a terminal reaches each PE and ends the job" control_c

with_descendants='setsid sh -c "echo pid \$\$; exec sleep 60" & sh -c "echo pid \$\$; exec sleep 60"; :'

killed_launcher() {
    start 4 -np 2 sh -c "$with_descendants"
    kill -KILL "$LAUNCHER"
    finish
}
check "SIGKILL of oshrun leaves no PE, nor any process that a PE started" killed_launcher

killed_supervisor() {
    start 6 -np 2 sh -c "echo pid \$PPID; $with_descendants"
    kill -KILL "${PIDS[0]}"
    finish
    expect_status 137
}
check "SIGKILL of oshrun's second process leaves none either" killed_supervisor

no_segment_left() {
    local pid named
    export TMPDIR=$PWD/tmp SYMHEAP_BACKEND=$1 SHMEM_SYMMETRIC_SIZE=4m
    mkdir tmp
    start 3 -np 3 "$(program hello.c)" stay
    named=$(for pid in "${PIDS[@]}"; do grep -o '/dev/shm/[^ ]*' "/proc/$pid/maps" || :; done)
    kill -KILL "$LAUNCHER"
    finish
    for pid in "${PIDS[@]}"; do
        awk -v pid="$pid" '$5 == pid { exit 1 }' /proc/sysvipc/shm || fail "a SysV segment is left"
    done
    for name in $named; do [[ ! -e $name ]] || fail "$name is left"; done
    [[ -z $(ls -A tmp) ]]
}
for backend in mmap posix file sysv; do
    check "SIGKILL of oshrun leaves no segment of $backend" no_segment_left "$backend"
done

background_process() {
    run -np 2 sh -c 'sleep 600 & echo $!'
    expect_quiet_success
    for pid in $OUT; do is_gone "$pid"; done
}
check "a process left in the background neither holds up the job nor outlives it" background_process

stalled_reader() {
    mkfifo stalled
    exec 3<>stalled
    dd if=/dev/zero of=stalled oflag=nonblock 2>/dev/null || : # until it is full
    : >out
    oshrun -np 2 sh -c 'echo stuck; echo pid $$ >>out; exec yes' >stalled 2>err &
    LAUNCHER=$!
    trap '[[ -z $LAUNCHER ]] || kill -KILL "$LAUNCHER"' EXIT
    await has_lines 2 '^pid'
    mapfile -t PIDS < <(sed -n 's/^pid //p' out)
    kill -KILL "${PIDS[0]}"
    await is_gone "${PIDS[1]}"
    kill "$LAUNCHER"
    finish
    expect_status 143
}
check "a reader that stalls stops neither a failure nor a signal from ending the job" stalled_reader
