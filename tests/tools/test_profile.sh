#!/usr/bin/env bash
# oshrun --profile.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

# profile LAYOUT N SCENARIO [OPTION...]
profile() {
    capture job "$1" "$2" "${@:4}" --profile run.html "$(program traffic.c)" "$3" correct
    expect_status 0
}

calls_of() {
    echo "[.routines[] | select(.routine == \"$1\") | .calls] | add"
}

counts_exactly() {
    profile "$1" 3 known "${@:2}"
    expect_json run.json '[.format, .version, .npes]' '["symheap-profile",1,3]'
    # Each row: target, puts and their bytes, gets and theirs, atomics and theirs.
    expect_json run.json '.pes[0].traffic' '[[0,0,0,0,0,1,8],[1,2,805,0,0,1,8],[2,0,0,2,56,0,0]]'
    expect_json run.json '.pes[1].traffic' '[[0,0,0,1,48,1,8],[2,3,1605,1,8,1,8]]'
    expect_json run.json '.pes[2].traffic' '[[0,4,2405,0,0,2,16],[1,0,0,1,48,0,0],[2,0,0,1,8,0,0]]'
    expect_json run.json '[.sizes[] | [.up_to_bytes, .puts, .gets, .atomics]]' \
        '[[8,3,3,6],[64,0,3,0],[1024,6,0,0]]'
    expect_json run.json '[.pes[].peak_heap_bytes]' '[5000,5000,5000]'
    expect_json run.json '[.routines[].calls] | add' 54
    expect_json run.json "$(calls_of shmem_finalize)" 3
    expect_json run.json '[.sites[] | select(.routine == "shmem_long_put") | .calls, .bytes]' '[6,4800]'
    jq -r '.sites[] | select(.routine == "shmem_long_put") | .site' run.json | grep -Ex "$(site known_put)"
    expect_err '9 puts \(4.702 KiB\), 6 gets \(168 B\), 6 atomics; peak heap 4.883 KiB'
}
check "the profile's counts are exact" counts_exactly shm
check "the profile's counts are exact between nodes, with the checker on" counts_exactly ucx --check

pcontrol_switches() {
    profile shm 2 switched
    expect_json run.json "$(calls_of shmem_long_g)" 4
    expect_json run.json "$(calls_of shmem_barrier_all)" null
}
check "shmem_pcontrol switches the profile off and on" pcontrol_switches

counts_requests() {
    capture job shm 3 --profile run.html "$(program misuse_requests.c)" nb_count correct
    expect_status 0
    expect_json run.json '[.sites[] | select(.routine | startswith("shmemx_")) | [.routine, .calls, .bytes]] | sort' \
        '[["shmemx_long_sum_reduce_nb",3,192],["shmemx_req_wait",3,0]]'
}
check "a request's start and its wait are counted" counts_requests

counts_threads() {
    profile shm 2 threads
    expect_json run.json '[.pes[].traffic[][5]]' '[8000,8000,8000,8000]'
}
check "no thread's counts are lost" counts_threads

adds_up_inits() {
    profile shm 2 restarted
    expect_json run.json "[($(calls_of shmem_long_atomic_inc)), ($(calls_of shmem_finalize))]" '[6,14]'
}
check "the profile adds up repeated inits" adds_up_inits

gathers_in_parts() {
    profile shm 2 many_sites
    expect_json run.json "$(calls_of shmem_fence)" $((2 * 7 ** 4))
}
check "a profile with thousands of call sites arrives whole" gathers_in_parts

shows_who_waits() {
    profile shm 3 late_pe
    expect_json run.json '[.pes[] | .recorded_ns - (.ns | add) >= 5e8][1]' true
    expect_json run.json '[.pes[].ns.collectives] | [.[0] > .[1], .[2] > .[1]]' '[true,true]'
    expect_err 'waiting: from [0-9.]+ s on PE 1 to'
}
check "the PE that is late waits least" shows_who_waits

without_finalize() {
    capture job "$1" 3 --check --hang-timeout 30 --profile old "$(program no_finalize.c)"
    expect_status 0
    expect_json old.json "$(calls_of shmem_long_add)" 3
    grep -q '<canvas' old
}
check "start_pes with no finalize gets a profile, where it started" without_finalize shm
check "start_pes with no finalize gets a profile between nodes" without_finalize ucx

counts_collectives() {
    profile shm 3 collectives
    expect_json run.json '[.pes[].traffic]' '[[],[],[]]'
    # Each row: target, collectives, bytes.
    expect_json run.json '[.pes[].collective_traffic]' \
        '[[[1,2,808],[2,2,816]],[[0,2,840],[2,3,856]],[[0,1,800],[1,2,808]]]'
}
check "the collectives' traffic is counted, apart from the rest" counts_collectives

expect_cut_short() {
    expect_json run.json '[.ending, [.pes[].traffic[0][0]]]' "[\"$1\",[1,2,0]]"
    grep -q '<canvas' run.html
}

after_global_exit() {
    capture job "$1" 3 --profile run.html "$(program traffic.c)" cut_short faulty
    expect_status 7
    expect_cut_short global_exit
}

after_hang() {
    capture job "$1" 3 --profile run.html --hang-timeout 1 "$(program traffic.c)" cut_short correct
    expect_failure
    expect_cut_short hang
    expect_json run.json '.pes[0].ns.collectives >= 4e8' true
}

after_sigterm() {
    local binary running supervisor status=0
    binary=$(program traffic.c)
    mkfifo out
    job "$1" 3 --profile run.html "$binary" cut_short correct >out &
    running=$!
    exec 3<out
    read -r _ supervisor <&3
    kill -TERM "$supervisor"
    wait "$running" || status=$?
    ((status == 143)) || fail "the status is $status"
    expect_cut_short sigterm
}

for layout in shm ucx; do
    check "$layout: the profile is written after shmem_global_exit" after_global_exit $layout
    check "$layout: the profile is written after a hang, with the blocked call" after_hang $layout
    check "$layout: the profile is written after SIGTERM" after_sigterm $layout
done

# PE 1's script dies and its program lives on, so every PE could answer.
not_after_a_crash() {
    # shellcheck disable=SC2016 # for the PEs' shell
    capture job shm 3 --profile run.html sh -c '[ "$PMIX_RANK" = 1 ] || exec "$@"
        "$@" | { read -r _; kill -KILL $$; }' sh "$(program traffic.c)" cut_short correct
    expect_status 137
    expect_err_lines 1 .
    [[ ! -e run.json ]] || fail "the PEs stayed for a profile"
}
check "after a crash the other PEs end at once" not_after_a_crash

waits_its_turn() {
    capture job shm 4 --profile run.html --timeline "$(program traffic.c)" behind_stopped_pes correct
    expect_failure
    expect_json run.json '[.pes[].missing]' '[null,true,true,null]'
}
check "a large profile is not lost while stopped PEs are waited for" waits_its_turn

timeline_is_bounded() {
    local slices='[.traceEvents[] | select(.ph == "X")]'
    profile shm 2 many_calls --timeline
    expect_json run.trace.json "$slices | length <= 100000" true
    expect_json run.trace.json "$slices | map(.args.calls) | add" "$(jq '[.routines[].calls] | add' run.json)"
    expect_json run.trace.json "$slices | map(select(.pid == 2 and .name == \"shmem_barrier_all\")) | length" 1
    expect_json run.trace.json '[.traceEvents[] | select(.ph == "M") | .args.name]' '["PE 0","PE 1"]'
    capture job shm 1 --timeline true
    expect_status 2
    expect_err 'add --profile'
}
check "a timeline of two million calls is bounded, and has them all" timeline_is_bounded

refuses_a_bad_path() {
    capture job shm 2 --profile missing/run.html "$(program hangs.c)" lost_flag faulty
    expect_failure
    expect_err 'missing.*No such file or directory'
}
check "a profile that cannot be written stops the job at once" refuses_a_bad_path

keeps_other_files() {
    local binary
    binary=$(program traffic.c)
    echo precious | tee script >case.json
    capture job shm 1 --profile script touch started
    expect_status 2
    expect_err 'script exists and is not a Symheap profile'
    [[ ! -e started ]]
    # PE 0 looks too, as it may be on another host, or under another launcher.
    capture job shm 1 --check env SYMHEAP_PROFILE=case.html "$binary" switched correct
    expect_failure
    expect_err 'case.json exists and is not a Symheap profile'
    [[ $(cat script case.json) == $'precious\nprecious' ]]
    touch run.html
    profile shm 1 switched
    profile shm 2 switched
    expect_json run.json .npes 2
}
check "a profile replaces an empty file or an earlier profile, and nothing else" keeps_other_files

HOSTILE=$'</script><img src=x onerror="document.title=1">\\ & \xc3\xa9\n'

# Gives the program a name that would be markup, with a byte that is not UTF-8.
profile_hostile_name() {
    # shellcheck disable=SC2016 # for the PEs' shell
    job shm 2 --profile run.html bash -c 'exec -a "$0" "$@"' "$HOSTILE"$'\xff' \
        "$(program traffic.c)" known correct
}

keeps_text() {
    profile_hostile_name
    expect_json run.json '.command[0]' "$(jq -n --arg name "$HOSTILE" '$name + "\ufffd"')"
    if grep -q '<img' run.html; then fail "the name is markup in the page"; fi
    if grep -Eq '(src|href)="' run.html; then fail "the page refers to another file"; fi
    sed -n '/<script type="application.json"/,/^<.script>/p' run.html | sed 's/<[^>]*>//' | grep . |
        cmp - run.json
}
check "the page holds the JSON, with the program's name as text" keeps_text

renders() {
    profile_hostile_name
    render run.html
    expect_out '&lt;/script&gt;&lt;img src=x'
    expect_out '<dt[^>]*>Puts</dt><dd[^>]*>5 \(2.35 KiB\)</dd>'
    expect_out '<td class="text">shmem_long_put</td>'
    expect_out 'PE [01] waits least'
}
check "a browser shows the profile, and the program's name as text" renders
