#!/usr/bin/env bash
# oshrun's options with the real prterun, across hosts in namespaces.
# shellcheck disable=SC2016 # the PEs' shells expand what is in single quotes
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"
# shellcheck source=tests/launcher/job_options.sh
source "$HERE/job_options.sh"

HOSTS=$SOURCE/tests/rigs/hosts.sh
export HOSTS_STATE=$WORK/hosts.$$ SYMHEAP_PRTERUN
export UCX_NET_DEVICES=net0 FI_TCP_IFACE=net0 # inside the namespaces, which have no way out
export PRTE_MCA_plm_ssh_agent="$HOSTS agent" PRTE_MCA_plm_ssh_no_tree_spawn=1
trap '"$HOSTS" down' EXIT

if ! SYMHEAP_PRTERUN=$(find_prterun); then
    obstacle="prterun is not installed"
elif obstacle=$("$HOSTS" check 2>&1); then
    "$HOSTS" up 2 || exit
fi

# prterun 3.0 can hang if a process ends while others are still being started, as an OpenSHMEM
# program cannot. So these commands first meet in a fence.
on_hosts() {
    [[ -z $obstacle ]] || skip "$obstacle"
    printf '#!/bin/sh\n"%s" >/dev/null </dev/null\nexec "$@"\n' "$(client)" >meet
    chmod +x meet
    export PRTE_MCA_odls_base_exec_agent=$PWD/meet
    "$@"
}

# prterun races with its own child to set a process group, and warns when it loses.
on_node1() {
    local status=0
    limited "$HOSTS" exec node1 oshrun "$@" 2>oshrun.err || status=$?
    sed '/plm:ssh: Warning: setpgid/d' oshrun.err >&2
    return "$status"
}

launch() {
    on_node1 --host node1,node2 "$@"
}

is_idle() {
    [[ -z $("$HOSTS" processes node1; "$HOSTS" processes node2) ]]
}

check_job_options 'across hosts, ' on_hosts
check "across hosts, --timeout ends the job and all that it started" on_hosts time_limit 3

# The daemon is stopped until its PE has died, so it reports the death with most of the output unread.
crash_ahead_of_output() {
    cat >crash <<'END'
[ $PMIX_RANK = 1 ] || exec sleep 60
kill -STOP $PPID
(while grep -q '^State:.[^Z]' /proc/$$/status; do sleep 0.01; done; kill -CONT $PPID) >/dev/null 2>&1 &
seq 5000 >&2
kill -SEGV $$
END
    capture launch -np 2 -l sh crash
    expect_status 139
    expect_err '^prterun noticed that process rank 1 '
    grep '[0-9]$' captured.err | cmp - <(seq -f '[1] %g' 5000)
}
check "output that prterun gets after the news of a crash keeps its tag" on_hosts crash_ahead_of_output

# signalled SIGNAL STATUS
signalled() {
    : >out
    "$HOSTS" exec node1 oshrun --host node1,node2 -l sh -c 'echo up; exec sleep 60' >out 2>err &
    LAUNCHER=$! PIDS=()
    await has_lines 2 up
    kill "-$1" "$LAUNCHER"
    finish
    expect_status "$2"
    await is_idle
}
check "SIGTERM ends a tagged job on every host" on_hosts signalled TERM 143
check "so does SIGKILL" on_hosts signalled KILL 137

closed_reader() {
    launch -l sh -c 'while echo y; do sleep 0.01; done' | head -n 1
    [[ ${PIPESTATUS[0]} == 141 ]] || fail "expected status 141"
    is_idle
}
check "a reader that leaves ends a tagged job" on_hosts closed_reader

missing_directory() {
    capture launch --wdir /run/missing true
    expect_failure
    expect_err 'a host lacks the directory of --wdir'
}
check "a directory that the hosts lack is reported" on_hosts missing_directory

where='echo $(uname -n) $(sed -n "s/^Cpus_allowed_list://p" /proc/self/status)'

# placed_alike OPTION...: each host binds its one PE as a job of one host would.
placed_alike() {
    local cpus
    cpus=$(limited oshrun -np 1 "$@" "${allowed_cpus[@]}")
    capture launch -np 2 --report-bindings --display-map "$@" sh -c "$where"
    expect_status 0
    expect_out "^node1 $cpus$"
    expect_out "^node2 $cpus$"
    expect_out 'Data for node: node2'
    expect_err 'Rank 1 '
    [[ $ERR != *WARNING* ]] || fail "prterun dislikes the options"
}

placement() {
    placed_alike --bind-to hwthread
    placed_alike --map-by socket
    placed_alike --bind-to numa -N 1
    placed_alike --cpus-per-proc 1
}
check "PEs are bound across hosts as on one" on_hosts placement

more_than_slots() {
    capture launch -np 6 --map-by socket uname -n
    expect_status 0
    expect_lines node{1,2}{,,}
}
check "PEs beyond the slots are spread over the hosts when mapped by socket" on_hosts more_than_slots

more_than_allocated() {
    printf 'node1\nnode2\n' >nodes
    PBS_ENVIRONMENT=PBS_BATCH PBS_JOBID=1 PBS_NODEFILE=$PWD/nodes \
        capture on_node1 -np 4 --map-by socket uname -n
    expect_status 0
    expect_lines node{1,2}{,}
}
check "so are PEs beyond the slots of an allocation" on_hosts more_than_allocated

silent_ssh() {
    printf '#!/bin/sh\nexec sleep 60\n' >silent
    chmod +x silent
    mkdir tmp
    PRTE_MCA_plm_ssh_agent=$PWD/silent capture limited "$HOSTS" exec node1 env TMPDIR="$PWD/tmp" \
        oshrun --host node1,node2 --timeout 1 true
    expect_status 110
    [[ -z $(ls -A tmp) ]] || fail "left in TMPDIR: $(ls -A tmp)"
    is_idle
}
check "--timeout leaves nothing behind when ssh hangs" on_hosts silent_ssh

max_slots() {
    printf 'node1 slots=1\nnode2 slots=1 max_slots=1\n' >hosts
    capture on_node1 -f hosts -np 5 uname -n
    expect_status 0
    expect_warning "node2 gets $(grep -c node2 <<<"$OUT") PEs"
}
check "the warning of max_slots counts the PEs as prterun places them" on_hosts max_slots

ipv6() {
    [[ -e /proc/net/if_inet6 ]] || skip "the kernel has no IPv6"
    "$HOSTS" exec node1 ip address add fd99::1/64 dev net0 nodad
    "$HOSTS" exec node2 ip address add fd99::2/64 dev net0 nodad
    ln -s node2.pid "$HOSTS_STATE/fd99::2.pid"
    printf '[fd99::1]:1\nFD99:0::2 slots=2\n' >hosts
    PRTE_MCA_odls_base_exec_agent=/usr/bin/env capture on_node1 -f hosts -l sh -c 'uname -n; exec "$0" >/dev/null' "$(program hello.c)"
    expect_quiet_success
    expect_lines '[0] node1' '[1] node2' '[2] node2'
    oshrun -f hosts --show uname -n >shown
    capture limited "$HOSTS" exec node1 sh shown
    expect_status 0
    expect_lines node1 node2 node2
}
check "hosts are reached by their IPv6 addresses" on_hosts ipv6
