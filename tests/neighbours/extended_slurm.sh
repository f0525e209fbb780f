#!/usr/bin/env bash
# Jobs under srun --mpi=pmix, and then --mpi=pmi2.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"
# shellcheck source=tests/neighbours/mpi.sh
source "$HERE/mpi.sh"

SRUN=("$HERE/slurm.sh" srun --mpi=pmix)
unset "${!SLURM_@}"

with_slurm() {
    command -v slurmctld slurmd srun >/dev/null || skip "Slurm is not installed"
    unshare --net --uts --pid --fork --mount-proc true || skip "needs root, to make namespaces"
    "$@"
}

chapters_pass() {
    use_layout "$1"
    CHAPTERS=$2 conformance limited "${SRUN[@]}" -n 4
}

global_exit_ends_the_step() {
    local binary
    binary=$(chapter global_exit)
    capture limited "${SRUN[@]}" -n 4 "$binary"
    expect_status 42
}

child_is_alone() {
    local parent child
    parent=$(program "$SOURCE/tests/launcher/parent.c")
    child=$(program "$SOURCE/tests/launcher/hello.c")
    capture limited "${SRUN[@]}" -n 2 "$parent" during "'$child'"
    expect_status 0
    expect_out '^parent 1 of 2$'
    expect_out '^PE 0 of 1 '
}

crash_ends_the_step() {
    capture limited "${SRUN[@]}" -n 3 "$(program "$SOURCE/tests/launcher/hello.c")" crash
    expect_failure
    expect_err 'PE 0: PE 1 has ended without finalizing'
}

check "srun runs programs on shared memory" with_slurm chapters_pass shm "setup legacy rma"
check "srun runs programs over the network" with_slurm chapters_pass mixed "atomics collectives"
check "srun returns the status of global_exit" with_slurm global_exit_ends_the_step
check "a PE's child is a job of one under srun" with_slurm child_is_alone
check "srun runs a program that also uses MPI" with_slurm with_mpi system shm mpi shmem "${SRUN[@]}"

SRUN=("$HERE/slurm.sh" srun --mpi=pmi2)
check "srun's PMI runs programs" with_slurm chapters_pass mixed collectives
check "srun's PMI returns the status of global_exit" with_slurm global_exit_ends_the_step
check "a crash ends the step under srun's PMI" with_slurm crash_ends_the_step
for first in mpi shmem; do
    check "MPICH shares srun's PMI when $first comes first" \
        with_slurm with_mpich mixed "$first" "$first" limited "${SRUN[@]}"
done
