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

# Hydra then ends the job, though not always with a failure.
desertion_shows() {
    build_with_mpich mpi_endings.c
    capture hydra -n 2 python3 "$HERE/pmi_filter.py" '^$' '' "$MPICH_PROGRAM" desert
    ((STATUS != 124)) || fail "expected an end"
    [[ $(tail -n 1 requests-1) == cmd=barrier_in ]] || fail "expected no finalize"
}

# shellcheck disable=SC2016 # for the PEs' shells
mpi_is_deserted() {
    build_with_mpich mpi_endings.c
    capture job shm 2 sh -c '[ "$PMI_RANK" = 1 ] || exec "$0" none' "$MPICH_PROGRAM"
    expect_status 1
    expect_err 'PE 1 has left while other PEs need it in MPI'
}

pmi2_is_refused() {
    ends pmi2 "$@"
    expect_status 1
    expect_err 'PMI-1.*own mpiexec'
}

warns_under_prterun() {
    build_with_mpich mpi_endings.c
    capture prterun_job shm 2 "$MPICH_PROGRAM" none
    expect_err "PE 0: warning: shmem_init: this program's MPI needs PMI.*rank 0 of 1"
}

for order in mpi:mpi mpi:shmem shmem:mpi shmem:shmem; do
    check "${order%:*} starts first and ${order#*:} stops first, with MPICH under Hydra" \
        with_mpich mixed "${order%:*}" "${order#*:}" hydra
done
check "MPICH starts after three cycles of OpenSHMEM" with_mpich shm cycles mpi hydra
check "global_exit ends PEs in MPI_Finalize under Hydra" global_exit_passes_mpi hydra
check "MPI_Abort works under Hydra" abort_ends_the_job hydra
check "a PE that leaves without MPI_Finalize does not sign off" desertion_shows
check "a first shmem_init after MPI_Finalize is named" fails too-late 'before MPI_Finalize' hydra
check "MPICH under a launcher without PMI gets a warning" warns_under_prterun

check "oshrun launches a program that uses MPICH" with_mpich shm mpi shmem limited oshrun
check "so it does when MPICH starts second" with_mpich mixed shmem mpi limited oshrun
check "global_exit ends PEs in MPI_Finalize under oshrun" global_exit_passes_mpi limited oshrun
check "MPI_Abort works under oshrun" abort_ends_the_job limited oshrun
check "oshrun names a PE that MPI waits for in vain" mpi_is_deserted
check "oshrun says what its PMI cannot do" pmi2_is_refused limited oshrun
check "PMI-2 beside the library is refused under Hydra" pmi2_is_refused hydra
