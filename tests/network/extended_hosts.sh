#!/usr/bin/env bash
# The real prterun across hosts in namespaces.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$HERE/common.sh"
# shellcheck source=tests/launcher/costs.sh
source "$SOURCE/tests/launcher/costs.sh"

HOSTS=$SOURCE/tests/rigs/hosts.sh
export HOSTS_STATE=$WORK/hosts.$$ HOSTS_LAUNCHER
export UCX_NET_DEVICES=net0 FI_TCP_IFACE=net0 # inside the namespaces, which have no way out
trap '"$HOSTS" down' EXIT

if ! HOSTS_LAUNCHER=$(find_prterun); then
    obstacle="prterun is not installed"
elif obstacle=$("$HOSTS" check 2>&1); then
    "$HOSTS" up 8 || exit
fi

# on_hosts TRANSPORT COMMAND...
on_hosts() {
    [[ -z $obstacle ]] || skip "$obstacle"
    use_layout "$1"
    unset SYMHEAP_PES_PER_NODE
    "${@:2}"
}

# across HOSTS N ARGUMENT...
across() {
    local name forwarded=() status=0
    for name in "${!SYMHEAP_@}" "${!SHMEM_@}" "${!UCX_@}" "${!FI_@}"; do
        forwarded+=(-x "$name")
    done
    limited "$HOSTS" run "${forwarded[@]}" --host "$1" -n "$2" "${@:3}" 2>prterun.err || status=$?
    # prterun races with its own child to set a process group, and warns when it loses.
    sed '/plm:ssh: Warning: setpgid/d' prterun.err >&2
    return "$status"
}

# runs FILE HOSTS N [OPTION...]
runs() {
    local binary
    binary=$(program "$1")
    capture across "${@:2}" "$binary"
    expect_quiet_success
}

placed() {
    CHAPTERS="teams atomics collectives" conformance across "$@"
    runs progress.c "$@"
}

# fences_once HOSTS N FENCE_MEMBERS [OPTION...]
fences_once() {
    can_count
    capture across "$1" "$2" "${@:4}" "$(costs_program)" finalize
    expect_quiet_success
    expect_most init job-fence 1 1
    expect_most init fence-member "$3" "$3"
    expect_most init connection 9 9
    expect_most finalize job-fence 1 1
    capture across "$1" "$2" "${@:4}" "$(costs_program)" exit
    expect_status 7
}

default_devices_work() {
    unset UCX_NET_DEVICES FI_TCP_IFACE FI_PROVIDER
    runs ordering.c node1:1,node2:2 3
}

oshrun_on_node1() {
    SYMHEAP_PRTERUN=$HOSTS_LAUNCHER limited "$HOSTS" exec node1 oshrun \
        --prtemca plm_ssh_agent "$HOSTS agent" --prtemca plm_ssh_no_tree_spawn 1 "$@"
}

oshrun_reaches_hosts() {
    local binary
    binary=$(program footprint.c)
    printf 'node1 slots=1\nnode2 slots=2\n' >hostfile
    SHMEM_DEBUG=1 capture oshrun_on_node1 -np 3 "$@" "$binary" all-to-all
    expect_status 0
    expect_between peers "$(traffic 0 peers)" 2 2
}

oshinfo_checks_the_network() {
    printf 'node1 slots=2\nnode2 slots=1\n' >hostfile
    capture oshrun_on_node1 --hostfile hostfile oshinfo --network
    expect_status 0
    expect_out "PEs 0-1 +node1: libfabric tcp;ofi_rxm on net0"
    expect_out "PE 2 +node2: "
    expect_out "From PE 0 to PE 2"
}

# Each PE has a gateway on the 7 other hosts, and meets a few more PEs during init.
many_pes() {
    local binary hosts
    binary=$(program footprint.c)
    hosts=$(seq -s , -f node%g:8 8)
    SHMEM_DEBUG=1 TEST_SECONDS=120 capture across "$hosts" 64 "$binary" sums all-to-all
    expect_status 0
    expect_between peers "$(traffic 9 peers)" 7 12
}

killed_pe_ends_the_job() {
    local binary
    binary=$(program faults.c)
    # The launcher's own status for a PE killed by SIGKILL is 137, like the time limit's.
    TEST_SECONDS=30 capture across node1:1,node2:1 2 "$binary" killed
    ((STATUS != 0 && STATUS != 124)) || fail "expected a prompt failure"
    expect_err "(rank|PE) 1\b"
}

# TCP does not probe while data is unacknowledged, and prterun's kernel delays the acknowledgement
# of the daemon's last message. So a cut is of an idle connection only once that has come.
# shellcheck disable=SC2016 # for the inner shell
cut_once_running() {
    limited sh -c 'until grep -qs running captured.out; do sleep 0.1; done'
    limited "$HOSTS" exec "$1" sh -c 'while ss -Htnpo | grep -q "prted.*timer:(on"; do :; done'
    "$HOSTS" cut "$1"
}

# shellcheck disable=SC2016 # for the inner shell
expect_nothing_runs_on() {
    TEST_SECONDS=10 limited sh -c 'while [ -n "$("$0" processes "$1")" ]; do sleep 0.1; done' \
        "$HOSTS" "$1" || fail "still running on $1: $("$HOSTS" processes "$1" | xargs ps -f)"
}

# cut_link_ends_oshrun HOST OPTION...: the link stays cut.
cut_link_ends_oshrun() {
    local binary
    binary=$(program faults.c)
    cut_once_running "$1" &
    SYMHEAP_PEER_TIMEOUT=8 TEST_SECONDS=30 \
        capture oshrun_on_node1 --host "node1,$1" -np 2 "${@:2}" "$binary" announced
    wait
    expect_failure
    expect_err "oshrun: the host at 10.99.0.${1#node} has not answered"
    expect_nothing_runs_on node1
}

cut_link_ends_the_job() {
    cut_link_ends_oshrun "$@"
    expect_nothing_runs_on "$1"
}

# The daemon then stays until TCP gives up, so the PE beyond the cut must end by itself.
# shellcheck disable=SC2016 # for the inner shells
cut_link_ends_the_pes_under_output() {
    cut_link_ends_oshrun "$1" sh -c '[ "$PMIX_RANK" = 0 ] || {
        echo $$ >remote.pid
        until [ -e "$0" ]; do sleep 0.1; done && echo lost &
    }; exec "$@"' "$HOSTS_STATE/$1.cut"
    TEST_SECONDS=10 limited sh -c 'while grep -qs "^State:.[^Z]" "/proc/$0/status"; do sleep 0.1; done' \
        "$(<remote.pid)" || fail "the PE on $1 still runs"
}

# PE 0 gives up first, as on an RDMA adapter, so prterun sends to the lost host and never probes it.
cut_link_ends_the_job_after_a_pe_has_failed() {
    # shellcheck disable=SC2016 # for each PE's shell
    cut_link_ends_the_job "$1" sh -c '[ "$PMIX_RANK" != 0 ] || export SYMHEAP_PEER_TIMEOUT=1; exec "$@"' -
    expect_err "PE 0: PE 1 has not answered"
}

unlike_heaps_are_diagnosed() {
    local binary
    binary=$(program footprint.c)
    # shellcheck disable=SC2016 # for each PE's shell
    capture across node1:1,node2:1 2 sh -c 'SHMEM_SYMMETRIC_SIZE=1${PMIX_RANK}m exec "$0" nothing' "$binary"
    expect_failure
    expect_err SHMEM_SYMMETRIC_SIZE
}

unlike_programs_are_diagnosed() {
    local one other
    one=$(program footprint.c)
    other=$(program ordering.c)
    # shellcheck disable=SC2016 # for each PE's shell
    capture across node1:1,node2:1 2 sh -c 'shift "$PMIX_RANK"; exec "$1"' - "$one" "$other"
    expect_failure
    expect_err "symheap: .*(program|executable|binar)"
}

check "block placement" on_hosts ucx placed node1:2,node2:2,node3:2 6
check "cyclic placement" on_hosts ofi placed node1:2,node2:2 4 --map-by node
check "uneven placement" on_hosts ucx placed node1:3,node2:1,node3:2 6
for transport in ucx ofi; do
    check "$transport: default devices reach other hosts" on_hosts $transport default_devices_work
    check "$transport: init repeats across hosts" on_hosts $transport runs restart.c node1:2,node2:1,node3:1 4
    check "$transport: 64 PEs on 8 hosts all meet at once" on_hosts $transport many_pes
    check "$transport: a killed remote PE ends the job" on_hosts $transport killed_pe_ends_the_job
done
check "4 PEs take one fence of the job to start, and one to end" \
    on_hosts ucx fences_once node1:2,node2:2 4 $((2 * 2))
check "so do 36, placed in turn" \
    on_hosts ucx fences_once node1:18,node2:18 36 $((2 * (2 * 16 + 2))) --map-by node
check "oshrun --host" on_hosts ucx oshrun_reaches_hosts --host node1:1,node2:2
check "oshrun --hostfile" on_hosts ucx oshrun_reaches_hosts --hostfile hostfile
check "oshinfo --network" on_hosts ofi oshinfo_checks_the_network
check "unlike heap sizes are diagnosed across hosts" on_hosts ucx unlike_heaps_are_diagnosed
check "unlike programs are diagnosed across hosts" on_hosts ucx unlike_programs_are_diagnosed
check "ucx: a cut link ends the job, naming the host" on_hosts ucx cut_link_ends_the_job node7
check "ucx: a cut link ends the PEs though their daemon has output under way" \
    on_hosts ucx cut_link_ends_the_pes_under_output node6
check "ofi: a cut link ends the job though prterun has sent over it, naming the PE" \
    on_hosts ofi cut_link_ends_the_job_after_a_pe_has_failed node8
