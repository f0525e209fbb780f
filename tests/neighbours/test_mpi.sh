#!/usr/bin/env bash
# MPI and OpenSHMEM in one program, started and stopped in every order.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/neighbours/mpi.sh
source "$HERE/mpi.sh"

for mpi in system prterun; do
    for order in mpi:mpi mpi:shmem shmem:mpi shmem:shmem; do
        check "${order%:*} starts first and ${order#*:} stops first, with the $mpi Open MPI" \
            with_mpi "$mpi" mixed "${order%:*}" "${order#*:}"
    done
    check "MPI starts after three cycles of OpenSHMEM, with the $mpi Open MPI" \
        with_mpi "$mpi" shm cycles shmem
done

# Open MPI 5 leaves it to the launcher to remove its shared memory.
oshrun_cleans_up_after_mpi() {
    mkdir segments
    OMPI_MCA_btl_sm_backing_directory=$PWD/segments with_mpi prterun shm mpi shmem oshrun
    rmdir segments
}
check "oshrun launches a program that uses Open MPI 5, and removes its files" \
    oshrun_cleans_up_after_mpi
check "oshrun launches a program that uses the system Open MPI" with_mpi system shm mpi shmem oshrun
