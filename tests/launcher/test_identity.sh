#!/usr/bin/env bash
# Which job a process belongs to: a PE's children, and the tasks of launchers without PMIx.
# shellcheck disable=SC2016 # the PEs' shells expand what is in single quotes
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

export OMPI_MCA_oob_tcp_if_include=lo TEST_SECONDS=${TEST_SECONDS:-20}
unset "${!SLURM_@}"

# child_is_alone WHEN LAUNCHER...
child_is_alone() {
    local child
    child=$(program hello.c)
    capture limited "${@:2}" "$(program parent.c)" "$1" "'$child' && '$child'"
    expect_quiet_success
    expect_lines 'parent 0 of 2' 'parent 1 of 2' 'PE 0 of 1 got 0 0' 'PE 0 of 1 got 0 0'
}
for when in during after exec fork spawn; do
    check "a PE's child is a job of one: $when" child_is_alone "$when" oshrun -np 2
done
check "so it is behind a script" child_is_alone during oshrun -np 2 env sh -c '"$@"; exit $?' sh
check "so it is behind a script with the tools" \
    child_is_alone during oshrun -np 2 --check bash -c '"$@"; exit $?' bash
check "so it is where Slurm counts two tasks" \
    child_is_alone during oshrun -np 2 -x SLURM_STEP_NUM_TASKS=2

behind_preloaded_script() {
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitized library cannot be preloaded into a shell"
    child_is_alone during oshrun -np 2 -x "LD_PRELOAD=$STAGE/lib/libshmem.so" \
        bash -c '"$@"; exit $?' bash
}
check "a script into which the library is preloaded is not the PE" behind_preloaded_script

under_prterun() {
    local prterun
    prterun=$(find_prterun) || skip "prterun is not installed"
    child_is_alone during "$prterun" --allow-run-as-root --map-by :oversubscribe -np 2
}
check "a PE's child is a job of one under prterun" under_prterun

under_mpirun() {
    command -v mpirun.openmpi >/dev/null || skip "Open MPI is not installed"
    child_is_alone during mpirun.openmpi --allow-run-as-root --oversubscribe -np 2
}
check "a PE's child is a job of one under mpirun" under_mpirun

nested_oshrun() {
    run -np 2 "$(program parent.c)" during "oshrun -np 2 '$(program hello.c)'"
    expect_quiet_success
    expect_lines 'parent 0 of 2' 'parent 1 of 2' 'PE 0 of 2 got 1 1' 'PE 1 of 2 got 0 0'
}
check "a PE starts a job of its own with oshrun" nested_oshrun

child_without_the_mark() {
    run -np 2 "$(program parent.c)" during "env -u _SYMHEAP_PE -u PMIX_NAMESPACE '$(program hello.c)'"
    expect_quiet_success
    expect_lines 'parent 0 of 2' 'parent 1 of 2' 'PE 0 of 1 got 0 0'
}
check "a child with an older copy of the environment is alone without PMIX_NAMESPACE" \
    child_without_the_mark

nested_foreign_launcher() {
    run -np 2 "$(program parent.c)" during "SLURM_STEP_NUM_TASKS=4 '$(program hello.c)'"
    expect_failure
    expect_err 'SLURM_STEP_NUM_TASKS=4.*no PMIx'
}
check "a launcher without PMIx is refused inside a PE too" nested_foreign_launcher

tasks_are_refused() {
    local variables
    while read -ra variables; do
        capture limited env "${variables[@]}" "$(program hello.c)"
        expect_status 1
        expect_one_error_line "shmem_init: ${variables[0]}.*no PMIx and no PMI_FD; .*oshrun"
    done <<'END'
PMI_SIZE=2 PMI_RANK=0
PMI_ID=0 PMI_PORT=localhost:1 MPI_LOCALNRANKS=1
MPI_LOCALNRANKS=2 PMI_ID=0 SLURM_STEP_NUM_TASKS=1
PMI_RANK=1 SLURM_STEP_NUM_TASKS=1
FLUX_JOB_SIZE=2 FLUX_TASK_RANK=0 FLUX_URI=local PALS_RANKID=0
PALS_RANKID=0 PALS_LOCAL_SIZE=1
ALPS_APP_PE=0
JSM_NAMESPACE_SIZE=2
OMPI_COMM_WORLD_SIZE=2
MV2_COMM_WORLD_SIZE=2
MPIRUN_NPROCS=2
MP_CHILD=0 MP_PROCS=2
SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0
END
}
check "a task of a launcher without PMIx is refused" tasks_are_refused

lone_tasks_run() {
    local variables
    while read -ra variables; do
        capture limited env "${variables[@]}" "$(program hello.c)"
        expect_quiet_success
        expect_lines 'PE 0 of 1 got 0 0'
    done <<'END'
PMI_SIZE=1 PMI_RANK=0 PMI_FD=9 MPI_LOCALNRANKS=1
FLUX_JOB_SIZE=1 FLUX_TASK_RANK=0 FLUX_URI=local PALS_RANKID=0
SLURM_STEP_NUM_TASKS=1 SLURM_NTASKS=1 ALPS_APP_PE=0
OMPI_COMM_WORLD_SIZE=1
SLURM_JOB_ID=7 SLURM_NTASKS=8 SLURM_NPROCS=8 SLURM_PROCID=0
FLUX_URI=local FLUX_TASK_RANK=0 PALS_RANKID=0 PALS_LOCAL_SIZE=1
PBS_JOBID=7 PBS_NP=8 LSB_DJOB_NUMPROC=8 NSLOTS=8 MP_PROCS=8 I_MPI_ROOT=/opt PMI_DEBUG=1
PMI_RANK= PMI_SIZE=
END
}
check "a launcher's only task, and a batch script's program, are jobs of one" lone_tasks_run
