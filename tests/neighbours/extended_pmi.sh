#!/usr/bin/env bash
# The slower cases of Hydra and MPICH on one host.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"
# shellcheck source=tests/neighbours/mpi.sh
source "$HERE/mpi.sh"

hello() {
    program "$SOURCE/tests/launcher/hello.c"
}

# filtered PATTERN REPLACEMENT N
filtered() {
    capture hydra -n "$3" python3 "$HERE/pmi_filter.py" "$1" "$2" "$(hello)"
    expect_status 0
    expect_out "^PE 1 of $3 got 0 0"
}

few_requests() {
    filtered '^$' '' 6
    (($(wc -l <requests-5) == 10)) || fail "expected 10 requests: $(<requests-5)"
}

values_are_split() {
    use_layout ucx
    filtered 'vallen_max=[0-9]+' vallen_max=16 2
    grep -q 'key=symheap.1.net.1.2 ' requests-1
    if grep -E 'value=.{16}' requests-1; then fail "a value is too long"; fi
}

hosts_are_unknown() {
    built_with UCX || built_with LIBFABRIC || skip "built without a transport"
    filtered '\(vector.*' '' 2
    expect_err 'PE 0: warning: shmem_init: the launcher does not say which PEs share a host'
}

tools_work() {
    local tools=(-genv LD_PRELOAD "$STAGE/lib/symheap/libshmem-tools.so") binary
    ASAN_OPTIONS+=:verify_asan_link_order=0
    binary=$(hello)
    capture hydra "${tools[@]}" -genv SYMHEAP_CHECK on -genv SYMHEAP_PROFILE run.json -n 2 "$binary"
    expect_status 0
    grep -q shmem_int_p run.json
    capture hydra "${tools[@]}" -genv SYMHEAP_HANG_TIMEOUT 0.2 -n 2 "$binary" stay
    expect_failure
    expect_err 'PE 1.*shmem_barrier_all'
}

# PE 0 ends itself once it has warned.
# shellcheck disable=SC2016 # for the PEs' shells
skipped_init_is_named() {
    capture hydra -n 2 bash -c '[ "$PMI_RANK" = 1 ] || exec "$0" 2> >(head -n 1 >said; kill $$)' \
        "$(hello)"
    grep 'PE 0: warning: has waited 10 s for the other PEs to call shmem_init' said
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

# PE 1 joins once oshrun has warned.
# shellcheck disable=SC2016 # for the PEs' shells
late_mpi_init_is_named() {
    build_with_mpich mpi_alone.c
    capture job shm 2 sh -c 'while [ "$PMI_RANK" = 1 ] && [ ! -s captured.err ]; do sleep 0.1; done
        exec "$0"' "$MPICH_PROGRAM"
    expect_status 0
    expect_err 'MPI_Init is waiting for PE 1 .*remove PMI_FD'
    expect_out '^rank 1 of 2$'
}

warns_under_prterun() {
    build_with_mpich mpi_endings.c
    capture prterun_job shm 2 "$MPICH_PROGRAM" none
    expect_err "PE 0: warning: shmem_init: this program's MPI needs PMI.*rank 0 of 1"
}

late_mpi_is_named() {
    build_with_mpich mpi_alone.c # to skip as the others do
    capture job shm 2 "$(program mpi_late.c -ldl)" libmpich.so
    expect_status 0
    expect_err 'PE 0: warning: shmem_finalize: .*rank 0 of 1.*loaded before shmem_init'
}

check "a PE asks little of Hydra" few_requests
check "values are split to fit the launcher's limit" values_are_split
check "PEs whose hosts the launcher does not tell use the network" hosts_are_unknown
check "the tools work under Hydra" tools_work
check "a PE that waits long for the others' init says so" skipped_init_is_named

for first in mpi shmem; do
    check "$first starts and stops first, with MPICH under Hydra" \
        with_mpich mixed "$first" "$first" hydra
done
check "MPICH starts after three cycles of OpenSHMEM" with_mpich shm cycles mpi hydra
check "a PE that leaves without MPI_Finalize does not sign off" desertion_shows
check "MPICH under a launcher without PMI gets a warning" warns_under_prterun
check "oshrun names a PE that MPI waits for in vain" mpi_is_deserted
check "oshrun names a PE that is late for MPI_Init" late_mpi_init_is_named
check "an MPICH that is loaded too late gets a warning" late_mpi_is_named
check "oshrun launches a program in which MPICH starts second" with_mpich mixed shmem mpi limited oshrun
