#!/usr/bin/env bash
# Non-blocking collectives. TEST_SEED picks other random cases.
source "$SOURCE/tests/lib/harness.sh"

SEED=${TEST_SEED:-1}

for layout in shm:1 shm:9 ofi:3 mixed:3; do
    check "requests match the model, $layout" \
        passes "${layout%:*}" "${layout#*:}" requests_model.c "$SEED" 3 30
done

for layout in shm:3 mixed:3; do
    check "requests advance alone and survive what the program does, $layout" \
        passes "${layout%:*}" "${layout#*:}" requests.c fork
done

every_type() {
    echo "#include \"$HERE/requests_types.c\"" >"requests_types_$1.$1"
    capture job shm 3 "$(program "$PWD/requests_types_$1.$1" -O0 -pedantic)"
    expect_quiet_success
}
check "every non-blocking routine and C11 generic gives the blocking result" every_type c
check "every non-blocking C++ overload gives the blocking result" every_type cpp

exits_globally() {
    capture job "$1" 2 "$(program requests_misuse.c)" "$2"
    expect_status 42
    [[ -z $ERR ]] || fail "expected nothing on stderr"
}
check "a PE with a request under way may end the job" exits_globally shm exit
check "a global exit ends a wait for a request" exits_globally ucx exit-elsewhere
check "a global exit ends an exit's wait for a request" exits_globally shm exit-during-exit

diagnosed() {
    capture job shm 2 "$(program requests_misuse.c)" "$1"
    expect_failure
    expect_err "$2"
}
while read -r mistake message; do
    check "misuse of requests is diagnosed: $mistake" diagnosed "$mistake" "$message" </dev/null
done <<'END'
before-init shmemx_req_wait: called before shmem_init
invalid-team shmemx_team_sync_nb: the team is SHMEM_TEAM_INVALID
null-request shmemx_team_sync_nb: request is NULL
root shmemx_long_broadcast_nb: PE_root is 2; .* 0 to 1
private-dest shmemx_long_sum_reduce_nb: .*symmetric
null-source shmemx_long_sum_reduce_nb: source is NULL
huge-count shmemx_long_alltoall_nb:
in-forall shmemx_team_sync_nb: a collective routine cannot be called within shmemx_forall
in-child shmemx_team_sync_nb: called in a forked child
null-wait shmemx_req_wait: request is NULL
garbage shmemx_req_test: .* is not a live request
waited-twice shmemx_req_wait: .* is not a live request
earlier-init shmemx_req_wait: .* is not a live request
unlike-counts shmemx_long_sum_reduce_nb: PE [01] is in a different collective
left PE 0: shmemx_long_sum_reduce_nb: PE 1 has exited or finalized
never-waited PE 0: shmemx_long_sum_reduce_nb: PE 1 has exited or finalized
END
