#!/usr/bin/env bash
# One binary under each launcher.
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

export OMPI_MCA_oob_tcp_if_include=lo

three_pes_under() {
    capture limited "$@" -np 3 "$(program hello.c)"
    expect_status 0
    expect_lines 'PE 0 of 3 got 2 2' 'PE 1 of 3 got 0 0' 'PE 2 of 3 got 1 1'
}
check "under oshrun" three_pes_under oshrun

under_prterun() {
    local prterun
    prterun=$(find_prterun) || skip "prterun is not installed"
    three_pes_under "$prterun" --allow-run-as-root --map-by :oversubscribe
}
check "under prterun" under_prterun

under_mpirun() {
    command -v mpirun.openmpi >/dev/null || skip "Open MPI is not installed"
    three_pes_under mpirun.openmpi --allow-run-as-root --oversubscribe
}
check "under Open MPI's mpirun" under_mpirun

alone() {
    capture limited env -u LD_LIBRARY_PATH "$(program hello.c)"
    expect_quiet_success
    expect_lines 'PE 0 of 1 got 0 0'
}
check "alone, as one PE, with no library path" alone

mpi_program() {
    command -v mpicc.openmpi >/dev/null || skip "Open MPI is not installed"
    cat >sum.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void)
{
    int rank, sum;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d %d\n", rank, sum);
    return MPI_Finalize();
}
END
    mpicc.openmpi -o sum sum.c
    TMPDIR=$PWD run -np 3 --mca pml ob1 --mca btl self,vader ./sum
    expect_quiet_success
    expect_lines '0 3' '1 3' '2 3'
}
check "a program of Open MPI runs under oshrun" mpi_program
