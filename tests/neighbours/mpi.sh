# shellcheck shell=bash
# Builds and runs with_mpi.c with an Open MPI or with MPICH. Source this after the harness.

# MPI's own traffic stays in shared memory, and its launcher's on loopback.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Open MPI keeps memory to the end.
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0

# mpi_program MPICC: prints the path of with_mpi, built as docs/interoperability.md says.
mpi_program() {
    local flags
    read -ra flags <<<"$("$1" --showme:compile) $("$1" --showme:link)"
    program with_mpi.c "${flags[@]}"
}

# Prints the path of one of the commands of the system's Open MPI, or of the one that prterun is in.
open_mpi_command() {
    local prterun
    case $1 in
    system) command -v "$2.openmpi" ;;
    prterun) prterun=$(find_prterun) && command -v "$(dirname "$prterun")/$2" ;;
    esac
}

# with_mpi system|prterun LAYOUT FIRST_TO_START FIRST_TO_STOP [LAUNCHER...]
with_mpi() {
    local mpicc mpirun binary launcher=("${@:5}")
    [[ $SANITIZER_FLAGS != *thread* ]] || skip "ThreadSanitizer cannot follow Open MPI"
    if ! mpicc=$(open_mpi_command "$1" mpicc) || ! mpirun=$(open_mpi_command "$1" mpirun); then
        skip "Open MPI is not installed"
    fi
    (($# > 4)) || launcher=("$mpirun" --oversubscribe --bind-to none)
    binary=$(mpi_program "$mpicc")
    use_layout "$2"
    capture limited "${launcher[@]}" -n 3 "$binary" "$3" "$4"
    expect_quiet_success
}

needs_hydra() {
    command -v mpiexec.hydra >/dev/null || skip "MPICH is not installed"
}

# Hydra listens on every interface, so it gets a network with only loopback where that can be had.
hydra() {
    local apart=(unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' -)
    needs_hydra
    "${apart[@]}" true 2>/dev/null || apart=()
    limited "${apart[@]}" mpiexec.hydra -localhost 127.0.0.1 -hosts 127.0.0.1 -launcher fork "$@"
}

# build_with_mpich FILE: sets MPICH_PROGRAM.
build_with_mpich() {
    local flags
    [[ $SANITIZER_FLAGS != *thread* ]] || skip "ThreadSanitizer cannot follow MPICH"
    pkg-config --exists mpich || skip "MPICH is not installed"
    read -ra flags < <(pkg-config --cflags-only-I --libs-only-L mpich)
    MPICH_PROGRAM=$(program "$1" "${flags[@]}" -lmpich)
}

# with_mpich LAYOUT FIRST_TO_START FIRST_TO_STOP LAUNCHER...
with_mpich() {
    build_with_mpich with_mpi.c
    use_layout "$1"
    capture "${@:4}" -n 3 "$MPICH_PROGRAM" "$2" "$3"
    expect_quiet_success
}
