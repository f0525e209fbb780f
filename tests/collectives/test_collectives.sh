#!/usr/bin/env bash
# Teams and collectives. TEST_SEED picks other random cases.
source "$SOURCE/tests/lib/harness.sh"

SEED=${TEST_SEED:-1}

# on_nodes_of SIZE N FILE [ARGUMENT...]
on_nodes_of() {
    use_layout ucx
    SYMHEAP_PES_PER_NODE=$1 passes shm "${@:2}"
}

for pes in 1 2 3 4 5 6 7 8 9; do
    check "collectives match the model on $pes PEs of a node" passes shm $pes model.c "$SEED" 500
done
check "collectives match the model on 32 PEs of a node" passes shm 32 model.c "$SEED" 150
for pes in 2 3 4 5 6 7 8 9; do
    check "collectives match the model on $pes nodes over UCX" passes ucx $pes model.c "$SEED" 100
done
for pes in 3 4 5 6 7 8 9; do
    check "collectives match the model on $pes PEs in pairs" passes mixed $pes model.c "$SEED" 100
done
check "collectives match the model on 5 nodes over libfabric" passes ofi 5 model.c "$SEED" 100
check "collectives match the model in pairs over libfabric" passes mixed-ofi 5 model.c "$SEED" 100
check "collectives match the model on 32 PEs in uneven nodes" on_nodes_of 10 32 model.c "$SEED" 60

with_private_globals() {
    local binary
    use_layout ucx
    binary=$(program model.c "$HERE/early_thread.c")
    SYMHEAP_PES_PER_NODE=$1 SHMEM_DEBUG=1 capture job shm "$2" "$binary" "$SEED" 150
    expect_status 0
    expect_err "PE 1: .*other threads ran"
}
check "collectives match the model when some globals cannot be mapped" with_private_globals 3 3
check "collectives match the model with such globals between nodes" with_private_globals 3 5

for pes in 2 3 4; do
    check "large broadcasts arrive whole on $pes PEs" passes shm $pes large_broadcasts.c
done

for pes in 3 5; do
    check "every reduction holds in place on $pes PEs" passes shm $pes reductions.c 1 29 1001 20011
done
check "every reduction holds in place between nodes" passes mixed 3 reductions.c 1 1001

for pes in 3 12; do
    check "no collective reads a source after a peer has left, on $pes PEs" passes shm $pes reuse.c
done
check "no collective reads a source after a peer has left, between nodes" passes ucx 3 reuse.c
check "no collective reads a source after a peer has left, in pairs" passes mixed 5 reuse.c

sums_repeat() {
    local binary
    binary=$(program same_bits.c)
    capture job "$1" "$2" "$binary"
    expect_quiet_success
    local first=$OUT
    capture job "$1" "$2" "$binary"
    expect_quiet_success
    [[ $(printf '%s\n' "$first" "$OUT" | sort | uniq -c) =~ ^\ *$((2 * $2))\ [0-9a-f]{16}$ ]] ||
        fail "the sums differ: $first"
}
check "a floating-point sum has the same bits on every PE and run" sums_repeat shm 11
check "a floating-point sum has the same bits between nodes" sums_repeat mixed 5

check "nobody leaves a sync early on overlapping teams" passes shm 10 barriers.c 200
check "nobody leaves a sync early on nodes of three PEs and one" on_nodes_of 3 4 barriers.c 100

check "teams run out cleanly and active sets never do" passes shm 3 exhaustion.c
check "teams run out cleanly between nodes" passes mixed 3 exhaustion.c

check "threads split and use different teams at once" passes shm 3 threads.c 300
check "threads split and use different teams between nodes" passes mixed 3 threads.c 40

diagnosed() {
    local binary
    binary=$(program misuse.c)
    capture job shm 2 "$binary" "$1"
    expect_failure
    expect_err "$2"
}
while read -r mistake message; do
    check "misuse is diagnosed: $mistake" diagnosed "$mistake" "$message" </dev/null
done <<'END'
before-init shmem_team_sync: .*shmem_init
invalid-team shmem_long_sum_reduce: the team is SHMEM_TEAM_INVALID
destroy-world shmem_team_destroy: SHMEM_TEAM_WORLD is predefined
destroyed-team shmem_team_sync: .* is not a live team
null-config shmem_team_split_strided: the configuration is NULL
root shmem_long_broadcast: PE_root is 2; .* 0 to 1
stride shmem_long_alltoalls: the strides are 0 and 1
private-dest shmem_long_sum_reduce: .*symmetric
huge-count shmem_long_fcollect:
set-too-large shmem_barrier: PE_start 0, logPE_stride 1 and PE_size 2 are not an active set
not-a-member PE 0: shmem_barrier: this PE is not in the active set
private-psync shmem_barrier: .*symmetric
negative-count shmem_long_sum_to_all: nreduce is -1
unlike-counts shmem_long_sum_reduce: PE [01] is in a different collective
unlike-roots shmem_long_broadcast: PE [01] is in a different collective
unlike-operations PE [01] is in a different collective
late-psync PE 1: shmem_barrier: PE 0 overwrote its pSync
unlike-calls PE [01] is in a different collective
END
