#!/usr/bin/env bash
# Hydra across hosts in namespaces.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"
# shellcheck source=tests/neighbours/mpi.sh
source "$HERE/mpi.sh"

HOSTS=$SOURCE/tests/rigs/hosts.sh
export HOSTS_STATE=$WORK/hosts.$$
export UCX_NET_DEVICES=net0 FI_TCP_IFACE=net0 # inside the namespaces, which have no way out
trap '"$HOSTS" down' EXIT
if obstacle=$("$HOSTS" check 2>&1); then "$HOSTS" up 3 || exit; fi

# on_hosts TRANSPORT COMMAND...
on_hosts() {
    [[ -z $obstacle ]] || skip "$obstacle"
    needs_hydra
    use_layout "$1"
    unset SYMHEAP_PES_PER_NODE
    printf '#!/bin/bash\nHOSTS_STATE=%q exec %q agent "$@"\n' "$HOSTS_STATE" "$HOSTS" >agent
    chmod +x agent
    "${@:2}"
}

# across HOSTS ARGUMENT...
across() {
    limited "$HOSTS" exec node1 mpiexec.hydra -launcher ssh -launcher-exec "$PWD/agent" \
        -hosts "$1" "${@:2}"
}

# Hydra deals the PEs out twice, so that node1 has 0, 1 and 4, and node2 has one alone.
placed_unevenly() {
    SHMEM_DEBUG=1 capture across node1:2,node2:1,node3:1 -n 5 "$(chapter setup)"
    expect_status 0
    expect_err 'PE 4: debug: 3 PEs on this host'
    expect_err 'PE 2: debug: 1 PEs on this host'
    CHAPTERS="teams atomics" conformance across node1:2,node2:1,node3:1 -n 5
}

endings_work() {
    local binary
    binary=$(program "$SOURCE/tests/runtime/endings.c")
    capture across node1:2,node2:1 -n 3 "$binary" repeat
    expect_quiet_success
    capture across node1,node2,node3 -n 6 "$binary" global 42
    expect_status 42
    [[ $(sort <<<"$OUT") == "$(printf 'output of PE %d\n' {0..5})" ]] || fail "expected 6 lines"
    capture across node1,node2,node3 -n 3 "$binary" leave barrier
    expect_status 1
    expect_err "shmem_barrier_all: PE 2 has exited"
}

# A global exit ends it, because MPICH 4.0's own MPI_Finalize often hangs over UCX's TCP.
beside_mpich() {
    build_with_mpich mpi_endings.c
    capture across node1:2,node2:1 -n 3 "$MPICH_PROGRAM" global
    expect_status 7
    [[ $(sort <<<"$OUT") == "$(printf 'output of PE %d\n' 0 1 2)" ]] || fail "expected 3 lines"
}

for transport in ucx ofi; do
    check "Hydra runs programs on uneven hosts, $transport" on_hosts "$transport" placed_unevenly
    check "jobs of several hosts repeat, exit and fail under Hydra, $transport" \
        on_hosts "$transport" endings_work
done
check "Hydra runs a program with MPICH across hosts" on_hosts ofi beside_mpich
