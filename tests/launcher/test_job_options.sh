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

# replay OUT ERR OPTION...: a stand-in for prterun writes those, as printf's %b has them, a byte at
# a time, so that reads end within tags.
replay() {
    cat >prterun <<'END'
#!/bin/bash
trickle() {
    for byte in $(od -An -v -to1 "$1"); do printf %b "\\0$byte"; read -rt 0.0002 <>idle; done
}
trickle said.out
trickle said.err >&2
exit 9
END
    chmod +x prterun
    mkfifo idle
    printf %b "$1" >said.out
    printf %b "$2" >said.err
    SYMHEAP_PRTERUN=$PWD/prterun run -l "${@:3}" --host a,b ./program
    expect_status 9
}

# piece CHANNEL RANK TEXT
piece() {
    printf '<%s nspace="run-a-9@1" rank="%s">%s</%s>\\n' "$@" "$1"
}

# The same from a daemon, or from a PE once prterun has forgotten the job.
nameless() {
    printf '<%s rank="%s">%s</%s>\\n' "$@" "$1"
}

pieces() {
    replay "<prterun>\nown <b\n$(nameless stdout WILDCARD 'map&#010;\0')$(piece stdout 0 'a[')$(
        piece stdout 12 '&lt;b&gt;&ap;&amp;&#-61;&#169;</prterun>\n&#010;\0\0')more\n$(
        piece stdout 0 'c&#010;\0')<stdout rank=\"3\">cut short" '<std'
    [[ $OUT == $'own <b\nmap\n[12] <b>&&\303\251\nmore\n[0] a[c\n[3] cut short' && $ERR == '<std' ]]
}
check "prterun's pieces are put together by PE, and its own messages get no tag" pieces

late_pieces() {
    local rule
    printf -v rule -- '-%.0s' {1..74}
    replay "$(piece stdout 1 96)$(nameless stdout 1 '42&#010;\0')$(nameless stdout 0 end)" "$(
        nameless stderr 2 "$rule&#010;"
        nameless stderr 2 'from a daemon&#010;'
        nameless stderr 2 "$rule&#010;"
        nameless stderr 2 '&#000;late&#010;'
        nameless stddiag 0 'PE 1 crashed&#010;'
        nameless stderr 0 'from prterun&#010;'
        nameless stderr 0 '&#000;'
    )" --output-filename logs
    [[ $OUT == $'[1] 9642\n[0] end' && $(<logs/1/rank.1/stdout) == '[1] 9642' ]]
    printf '%s\n' "$rule" 'from a daemon' "$rule" '[2] late' 'PE 1 crashed' 'from prterun' |
        cmp - captured.err
}
check "a PE keeps the output that comes after prterun has forgotten the job" late_pieces
