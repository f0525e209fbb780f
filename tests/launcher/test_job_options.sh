#!/usr/bin/env bash
# Labelled output, time limits, directories and variables on one host.
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"
# shellcheck source=tests/launcher/job_options.sh
source "$HERE/job_options.sh"

launch() {
    limited oshrun "$@"
}

check_job_options ''
check "--timeout ends the job and all that it started" time_limit 1

lone_pe() {
    run -np 1 --tag-output echo alone
    expect_lines '[1,0]<stdout>: alone'
}
check "a lone PE is tagged too" lone_pe

prompt() {
    command -v script >/dev/null || skip "script is not installed"
    mkfifo keys
    exec 3<>keys
    limited script -qefc "oshrun -l -np 1 sh -c 'printf Name:; read a <keys; echo \$a'" /dev/null \
        >out </dev/null &
    await has_lines 1 '^\[0\] Name:'
    echo Ann >&3
    wait $!
    [[ $(<out) == $'[0] Name:Ann\r' ]] || fail "got $(<out)"
}
check "a terminal is shown a prompt, with one tag for its line" prompt

many_files() {
    ulimit -n 70
    run -np 11 --output-filename logs:nocopy sh -c 'echo out; echo err >&2; sleep 0.1'
    expect_quiet_success
    [[ $(cat logs/1/rank.{00..10}/std{out,err} | wc -l) == 22 ]]
}
check "there may be more output files than descriptors" many_files

lost_file() {
    mkdir -p logs/1/rank.0
    ln -s /dev/full logs/1/rank.0/stdout
    refused 1 "lost in 'logs/1/rank.0/stdout': No space" -np 1 --output-filename logs echo lost
}
check "an output file that cannot be written is an error" lost_file

mistakes() {
    touch plain
    refused 2 "cannot write 'plain/1/rank.0/stdout': Not a dir" -np 1 --output-filename plain true
    refused 2 'needs the name of a directory' --output-filename -np 2 true
    refused 2 "'soon' is not a time" --timeout soon true
    refused 2 "'-1' is not a time" --timeout -1 true
    refused 2 "missing': cannot enter that directory: No such" --wdir missing true
    refused 2 "plain': cannot enter that directory: Not a dir" --wdir plain true
    refused 2 'lacks a value' -genv A
    refused 2 "'a-b' names no variable" -env a-b 1 true
}
check "each mistake in these options gets one line" mistakes

# A stand-in for prterun writes a byte at a time, so that reads end within tags.
pieces() {
    cat >prterun <<'END'
#!/bin/bash
tag() { printf '[run-a-9@1,%s]<stdout>: %b' "$@"; }
text=$(echo own; tag 0 'a['; tag 12 'b [x@1,0]<stdout>: \n'; echo more; tag 0 'c\n'; tag 3 'end[')
for ((i = 0; i < ${#text}; i++)); do printf %s "${text:i:1}"; read -rt 0.001 <>idle; done
exit 9
END
    chmod +x prterun
    mkfifo idle
    SYMHEAP_PRTERUN=$PWD/prterun run -l --host a,b ./program
    expect_status 9
    [[ $OUT == $'own\n[12] b [x@1,0]<stdout>: \nmore\n[0] a[c\n[3] end[' ]]
}
check "prterun's pieces are put together by PE, and its own messages get no tag" pieces
