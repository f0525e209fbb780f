#!/usr/bin/env bash
# Every tool shows a call's callers, whether or not the compiler has inlined them.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

# wrapped LEVEL MODE OPTION...
wrapped() {
    built_with LIBDW || skip "built without libdw"
    capture job shm 2 "${@:3}" "$(program wrappers.cpp "$1")" "$2"
}

# names_callers LEVEL MODE MARK OPTION...
names_callers() {
    wrapped "$1" "$2" "${@:4}"
    expect_failure
    expect_err "^ +in second at $(site "$3")\$"
    expect_err "^ +in main at $(site in_main)\$"
    [[ $2 == race || $ERR != *'in first at'* ]] || fail "the other caller is named"
}

race_names_both() {
    names_callers "$1" race in_second --check-races
    expect_err "^ +in first at $(site in_first)\$"
}

profile_tells_callers_apart() {
    wrapped "$1" none --profile run.html
    expect_status 0
    local puts='select(.routine == "shmem_putmem")'
    expect_json run.json "[.sites[] | $puts | .site, .calls]" "[\"$(site in_put)\",22]"
    expect_json run.json "[.stacks[] | $puts | [.stack[1], .calls]] | sort" \
        "[[\"in first at $(site in_first)\",16],[\"in second at $(site in_second)\",6]]"
}

for level in -O0 -O2; do
    check "$level: a finding names the callers" names_callers $level overrun in_second --check
    check "$level: so does the library's own error" names_callers $level no_pe in_second --hang-timeout 30
    check "$level: a race names those of both accesses" race_names_both $level
    check "$level: a hang names the callers" names_callers $level hang awaits --hang-timeout 0.3
    check "$level: so does polling" names_callers $level poll polls --hang-timeout 0.3
    check "$level: the profile tells callers apart" profile_tells_callers_apart $level
done

names_a_lambda() {
    wrapped -O0 lambda --check
    expect_failure
    expect_err "^ +in operator\(\) at $(site in_lambda)\$"
}
check "a function within another is named" names_a_lambda
