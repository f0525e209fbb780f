#!/usr/bin/env bash
# Every complete line reaches a file or a pipe, however the job ends.
# shellcheck disable=SC2016 # the PEs' shells expand what is in single quotes
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

expect_progress_of() {
    [[ $(grep -c '^before init$' <<<"$OUT") == "$1" && $(grep -c ' works$' <<<"$OUT") == "$1" ]] ||
        fail "expected two lines from each of $1 PEs"
}

# failure_keeps_lines N STATUS HOW [OPTION...]
failure_keeps_lines() {
    run -np "$1" "${@:4}" "$(program progress.c)" "$3"
    expect_status "$2"
    expect_progress_of "$1"
}

# signal_keeps_lines N STATUS SIGNAL
signal_keeps_lines() {
    start "$1" -np "$1" "$(program progress.c)" hang
    kill "-$3" "$LAUNCHER"
    finish
    expect_status "$2"
    expect_progress_of "$1"
}

for n in 1 3; do
    check "abort keeps every line of $n" failure_keeps_lines "$n" 134 abort
    check "a killed PE keeps every line of $n" failure_keeps_lines "$n" 137 kill
    check "SIGTERM keeps every line of $n" signal_keeps_lines "$n" 143 TERM
done
check "_exit keeps every line" failure_keeps_lines 3 3 exit
check "a diagnosis keeps every line" failure_keeps_lines 3 1 misuse
check "--hang-timeout keeps every line" failure_keeps_lines 3 1 hang --hang-timeout 0.5

without_launcher() {
    capture limited "$(program progress.c)" abort
    expect_status 134
    expect_progress_of 1
}
check "abort keeps every line without a launcher" without_launcher

own_buffer() {
    run -np 2 "$(program progress.c)" own-buffer
    expect_status 134
    [[ $OUT != *works* ]] || fail "expected the lines to stay in the program's buffer"
}
check "a program's own setvbuf wins" own_buffer

python_lines() {
    command -v python3 >/dev/null || skip "Python is not installed"
    unset PYTHONUNBUFFERED
    run -np 1 python3 -c 'import os; print("kept"); os.abort()'
    expect_lines kept
}
check "abort keeps Python's lines" python_lines

fortran_lines() {
    command -v gfortran >/dev/null || skip "gfortran is not installed"
    printf '%s\n' "print '(a)', 'kept'" 'call kill(getpid(), 9)' end >killed.f90
    gfortran -o killed killed.f90
    run -np 1 ./killed
    expect_lines kept
}
check "a lone killed PE keeps Fortran's lines" fortran_lines

# The PEs write more than the reader's pipe holds, and the reader takes 1.5 s over it.
# slow_reader THEN: what each PE does after writing.
slow_reader() {
    local pid
    mkfifo pipe
    : >out
    oshrun -np 2 sh -c "seq 10000; echo pid \$\$ >>out; $1" >pipe 2>err &
    LAUNCHER=$!
    trap '[[ -z $LAUNCHER ]] || kill -KILL "$LAUNCHER"' EXIT
    exec 3<pipe
    await has_lines 2 '^pid'
    mapfile -t PIDS < <(sed -n 's/^pid //p' out)
    if [[ $1 == exit ]]; then
        for pid in "${PIDS[@]}"; do await is_gone "$pid"; done
    fi
    kill "$LAUNCHER"
    for _ in {1..5}; do
        sleep 0.3 # the behaviour under test is reading slowly
        head -c 4096 <&3
    done >taken
    cat <&3 >>taken
    finish
    expect_status 143
    [[ $(wc -l <taken) == 20000 ]] || fail "got $(wc -l <taken) lines of 20000"
}
check "after SIGTERM a slow reader gets every line" slow_reader 'exec sleep 60'
check "so it does when only output was left" slow_reader exit

stalled_reader() {
    mkfifo pipe
    exec 3<>pipe
    : >out
    oshrun -np 2 sh -c 'seq 10000; echo pid $$ >>out; exec sleep 60' >pipe 2>err &
    LAUNCHER=$!
    trap '[[ -z $LAUNCHER ]] || kill -KILL "$LAUNCHER"' EXIT
    await has_lines 2 '^pid'
    PIDS=()
    kill "$LAUNCHER"
    finish
    expect_status 143
}
check "after SIGTERM a reader that takes nothing is given up" stalled_reader
