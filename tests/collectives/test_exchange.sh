#!/usr/bin/env bash
# shmemx_alltoallvmem and shmemx_wtime. Teams of over 7 PEs trade their sizes in another way.
source "$SOURCE/tests/lib/harness.sh"

for run in "shm 1" "shm 2" "shm 7" "shm 16" "ucx 2" "ofi 3" "uneven 8"; do
    read -r layout pes <<<"$run"
    check "parcels arrive on every team of $pes PEs ($layout)" passes "$layout" "$pes" exchange.c teams 21
done
for layout in shm ucx ofi; do
    check "parcels of 32 MiB arrive ($layout)" passes $layout 2 exchange.c huge 32
done
check "sizes whose sum wraps round do not fit" passes shm 4 exchange.c wrap
check "threads exchange on different teams at once" passes shm 9 exchange.c threads 21
check "threads exchange on different teams between nodes" passes mixed 3 exchange.c threads 21
check "shmemx_wtime reads the monotonic clock at any time" passes shm 2 wtime.c

# A PE has 12 parcels for the other node, each with its size and its address. These take three
# batches and their acknowledgements.
batches_small_parcels() {
    local binary
    use_layout ucx
    binary=$(program messages.c -rdynamic)
    SYMHEAP_PES_PER_NODE=12 capture job shm 24 "$binary"
    expect_quiet_success
    awk '/8 B alltoallv/ && $1 >= 3 && $1 < 12 { good++ } END { exit good != 1 }' <<<"$OUT"
}
check "small parcels between nodes take fewer messages than there are parcels" batches_small_parcels

# with_tools MISTAKE [OPTION...]
with_tools() {
    local binary
    binary=$(program exchange_misuse.c)
    capture job shm 2 "${@:2}" "$binary" "$1"
}

# diagnosed MISTAKE MESSAGE [OPTION...]
diagnosed() {
    with_tools "$1" "${@:3}"
    expect_failure
    expect_err "$2"
}

while read -r mistake message; do
    check "a bad exchange is diagnosed: $mistake" diagnosed "$mistake" "$message" </dev/null
done <<'END'
invalid-team PE 1: shmemx_alltoallvmem: the team is SHMEM_TEAM_INVALID
private-dest PE 1: shmemx_alltoallvmem: .*symmetric
null-dest PE 1: shmemx_alltoallvmem: .*(NULL|symmetric)
endless-capacity PE 1: shmemx_alltoallvmem:
null-source PE 1: shmemx_alltoallvmem: source is NULL, but sent_bytes add up to 24
null-sent PE 1: shmemx_alltoallvmem: sent_bytes is NULL
null-received PE 1: shmemx_alltoallvmem: received_bytes is NULL
overlap PE 1: shmemx_alltoallvmem: dest \(64 bytes .* and source \(24 bytes .* overlap
sizes-in-dest PE 1: shmemx_alltoallvmem: dest .* and received_bytes .* overlap
sizes-in-source PE 1: shmemx_alltoallvmem: source .* and received_bytes .* overlap
negative-size PE 1: shmemx_alltoallvmem: sent_bytes\[1\] is 18446744073709551608
huge-sum PE 1: shmemx_alltoallvmem: sent_bytes\[1\] is 9223372036854775807
in-forall PE 1: shmemx_alltoallvmem: .*shmemx_forall
other-collective PE [01] is in a different collective
END

while read -r mistake message; do
    check "the checker finds a bad exchange: $mistake" diagnosed "$mistake" "$message" --check </dev/null
done <<'END'
long-capacity dest_capacity=65, .*dest overruns the 64-byte block .* by 1 byte
short-source source overruns the 8-byte block .* by 16 bytes
short-sizes received_bytes overruns the 8-byte block .* by 8 bytes
null-sent sent_bytes is NULL
other-collective PEs disagree on which collective to call
END

check "a hang report shows an exchange" diagnosed absent \
    'PE 0: shmemx_alltoallvmem at .*; missing: PE 1' --hang-timeout 1

raises_no_false_alarm() {
    local binary
    binary=$(program exchange.c)
    capture job mixed 3 --check "$binary" teams 14
    expect_quiet_success
    binary=$(program wtime.c)
    capture job shm 1 --check "$binary"
    expect_quiet_success
}
check "the checker passes correct exchanges and clocks" raises_no_false_alarm

is_profiled() {
    command -v jq >/dev/null || skip "jq is not installed"
    with_tools none --profile profile.html
    expect_status 0
    jq -c '.routines[] | [.routine, .calls, .bytes]' profile.json | grep -Fx '["shmemx_alltoallvmem",4,96]'
}
check "the profile counts an exchange's calls and bytes" is_profiled
