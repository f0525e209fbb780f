#!/usr/bin/env bash
# MPICH and OpenSHMEM in one program. Under Hydra they share one connection to the launcher.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"
# shellcheck source=tests/neighbours/mpi.sh
source "$HERE/mpi.sh"

# ends HOW LAUNCHER...
ends() {
    build_with_mpich mpi_endings.c
    capture "${@:2}" -n 2 "$MPICH_PROGRAM" "$1"
}

global_exit_passes_mpi() {
    ends global "$@"
    expect_status 7
    [[ $(sort <<<"$OUT") == "$(printf 'output of PE %d\n' 0 1)" && -z $ERR ]] ||
        fail "expected a line from each PE, and no other"
}

abort_ends_the_job() {
    ends abort "$@"
    expect_status 7
}

# fails HOW PATTERN LAUNCHER...
fails() {
    ends "$1" "${@:3}"
    expect_failure
    grep -Eq -- "$2" <<<"$OUT$ERR" || fail "expected: $2"
}

pmi2_is_refused() {
    ends pmi2 "$@"
    expect_status 1
    expect_err 'PMI-1.*own mpiexec'
}

child_of_pe_is_alone() {
    local parent
    build_with_mpich mpi_alone.c
    parent=$(program "$SOURCE/tests/launcher/parent.c")
    capture job shm 2 "$parent" during "'$MPICH_PROGRAM'"
    expect_quiet_success
    expect_out '^rank 0 of 1$'
}

child_of_mpi_is_alone() {
    local child
    build_with_mpich mpi_alone.c
    child=$MPICH_PROGRAM
    build_with_mpich mpi_endings.c
    CHILD="'$child'" capture job shm 2 "$MPICH_PROGRAM" child
    expect_quiet_success
    expect_out '^rank 0 of 1$'
}

# shellcheck disable=SC2016 # for the PEs' shells
starts_without_room_for_pmi() {
    local binary
    binary=$(program "$SOURCE/tests/launcher/hello.c")
    ulimit -n $((3 * 8 + 32))
    capture job shm 8 sh -c '[ -z "$PMI_FD" ] && exec "$0"' "$binary"
    expect_quiet_success
    expect_out '^PE 7 of 8 '
}

for order in mpi:shmem shmem:mpi; do
    check "${order%:*} starts first and ${order#*:} stops first, with MPICH under Hydra" \
        with_mpich mixed "${order%:*}" "${order#*:}" hydra
done
check "global_exit ends PEs in MPI_Finalize under Hydra" global_exit_passes_mpi hydra
check "MPI_Abort works under Hydra" abort_ends_the_job hydra
check "a first shmem_init after MPI_Finalize is named" fails too-late 'before MPI_Finalize' hydra

check "oshrun launches a program that uses MPICH" with_mpich shm mpi shmem limited oshrun
check "global_exit ends PEs in MPI_Finalize under oshrun" global_exit_passes_mpi limited oshrun
check "MPI_Abort works under oshrun" abort_ends_the_job limited oshrun
check "oshrun says what its PMI cannot do" pmi2_is_refused limited oshrun
check "PMI-2 beside the library is refused under Hydra" pmi2_is_refused hydra
check "an MPICH program that a PE starts is a job of one" child_of_pe_is_alone
check "so it is when the PE uses MPICH too" child_of_mpi_is_alone
check "oshrun does without PMI when descriptors are short" starts_without_room_for_pmi
