# shellcheck shell=bash
# Checks that hold on one host and across hosts alike. The caller defines launch, to run oshrun.
# shellcheck disable=SC2016 # the PEs' shells expand what is in single quotes

TIME='\[[A-Z][a-z]{2} [A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} [0-9]{4}\]'

tags() {
    capture launch -np 2 --tag-output sh -c 'printf "out\n\nlast"; echo err >&2'
    expect_status 0
    expect_lines '[1,'{0,1}']<stdout>: '{out,,last}
    OUT=$ERR expect_lines '[1,'{0,1}']<stderr>: err'
    capture launch -np 2 -l -timestamp-output echo out
    expect_out "^$TIME\[1\] out$"
    capture launch -np 2 --Timestamp-Output echo out
    expect_out "^$TIME<stdout>: out$"
}

whole_tagged_lines() {
    launch -np 4 -l bash -c 'printf -v part %3000s ""; part=${part// /$PMIX_RANK}
        for _ in {1..50}; do printf $part; echo $part >&2; printf $part; echo $part; done
        head -c 3000000 /dev/zero | tr "\0" $PMIX_RANK' >out 2>err
    [[ $(awk '{ rest = $2; gsub(substr($1, 2, 1) "+", "", rest); print $1, length($2), rest }' out err |
        sort | uniq -c | xargs) == "$(printf '50 [%s] 3000 1 [%s] 3000000 50 [%s] 9000\n' \
        0 0 0 1 1 1 2 2 2 3 3 3 | xargs)" ]] || fail "lines were torn"
}

every_byte() {
    local file
    printf %b '\0'{0..3}{0..7}{0..7} '&lt; </stdout>\n<prterun>\n' >bytes
    launch -np 2 --output-filename logs:nocopy sh -c 'cat bytes; cat bytes >&2' >out
    for file in logs/1/rank.{0,1}/std{out,err}; do cmp bytes "$file"; done
    [[ ! -s out ]]
}

# The last PE writes more than the pipes hold, while the reader has yet to start.
crash_and_slow_reader() {
    launch -np 2 -l sh -c '[ $PMIX_RANK = 1 ] || exec sleep 60; seq 10000; printf end; touch ended
        kill -SEGV $$' 2>err | { await test -e ended && sleep 0.3 && cat; } >out
    [[ ${PIPESTATUS[0]} == 139 ]] || fail "expected status 139: $(<err)"
    { seq -f '[1] %g' 10000 && printf '[1] end'; } | cmp - out
}

output_files() {
    mkdir -p a/b/1/rank.1
    echo earlier | tee a/b/1/rank.1/stdout >a/b/1/rank.1/stderr
    capture launch -np 2 --output-filename a/b sh -c 'printf "$PMIX_RANK\n\0last"'
    expect_quiet_success
    printf '1\n\0last' | cmp - a/b/1/rank.1/stdout
    [[ $(grep -ac last captured.out) == 2 && ! -s a/b/1/rank.1/stderr ]]
    capture launch -np 2 -l --output-filename=new/c:NoCopy sh -c 'echo out; echo err >&2'
    expect_quiet_success
    [[ -z $OUT && $(cat new/c/1/rank.1/std{out,err}) == $'[1] out\n[1] err' ]]
}

# time_limit SECONDS: long enough for the PEs to start.
time_limit() {
    local pid
    : >out
    launch -np 2 --timeout "$1" -l sh -c 'trap "" TERM; sleep 60 & printf "%s\n" $$ $! >>out
        seq 5000; wait' 2>err | { await has_lines 4 . && await is_gone "$(head -n 1 out)" && cat; } >taken
    [[ ${PIPESTATUS[0]} == 110 ]] || fail "expected status 110: $(<err)"
    grep -x "oshrun: the job was ended by --timeout $1" err
    [[ $(wc -l <taken) == 10000 ]] || fail "output was lost while the reader waited"
    while read -r pid; do is_gone "$pid" || fail "process $pid is left"; done <out
    capture launch -np 2 -timeout=600 sh -c 'exit 7'
    expect_status 7
}

directories_and_variables() {
    mkdir 'sub dir'
    printf '#!/bin/sh\necho "$(basename "$(pwd -P)") $A $B $C"\n' >'sub dir/show'
    chmod +x 'sub dir/show'
    capture launch -np 1 -env A own -genv A 'a b' -env C=c=d --wdir 'sub dir' ./show : \
        -np 1 -genv B=-b -wdir=/usr "$PWD/sub dir/show"
    expect_quiet_success
    expect_lines 'sub dir own -b c=d' 'usr a b -b '
}

# check_job_options PREFIX [WRAPPER...]
check_job_options() {
    check "$1tags and timestamps are as other launchers have them" "${@:2}" tags
    check "$1tagged lines stay whole, however long and however written" "${@:2}" whole_tagged_lines
    check "$1every byte of output arrives unchanged" "${@:2}" every_byte
    check "$1a crash loses no tagged output to a slow reader" "${@:2}" crash_and_slow_reader
    check "$1--output-filename writes each PE's files" "${@:2}" output_files
    check "$1--wdir and -env are for one program, -genv for all" "${@:2}" directories_and_variables
}
