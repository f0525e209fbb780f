#!/usr/bin/env bash
# The examples check their own answers; here they do so on every layout.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

greets_in_a_ring() {
    passes "$1" 3 "$SOURCE/examples/hello.c"
    expect_out '^Hello from PE 0 of 3, greeted by PE 2$'
    expect_out '^Hello from PE 2 of 3, greeted by PE 1$'
}

# is_correct LAYOUT N EXAMPLE [SIZE...]
is_correct() {
    passes "$1" "$2" "$SOURCE/examples/$3.c" "${@:4}"
    expect_out " on $2 PEs in [0-9.]+ s: correct$"
}

sorts_by_hand() {
    capture job mixed 3 "$(program "$SOURCE/examples/bucket_sort.c" -DSTANDARD_OPENSHMEM)"
    expect_quiet_success
    expect_out ': correct$'
}

refuses_a_bad_size() {
    capture job shm 2 "$(program "$SOURCE/examples/stencil.c")" 12x
    expect_failure
    expect_err 'a size is a whole number .* not 12x'
}

# notices_a_fault EXAMPLE: the example is built with routines that spoil part of what PE 1 sends.
notices_a_fault() {
    capture job shm 2 "$(program "$SOURCE/examples/$1.c" -include "$HERE/faulty_routines.h")"
    expect_failure
    expect_out 'WRONG$'
}

for layout in shm ucx; do
    check "hello greets in a ring ($layout)" greets_in_a_ring "$layout"
done
for example in gups stencil bucket_sort kmer_count; do
    for run in "shm 1" "shm 2" "shm 8" "ucx 3" "ofi 2" "mixed 5"; do
        read -r layout pes <<<"$run"
        check "$example is correct on $pes PEs ($layout)" is_correct "$layout" "$pes" "$example"
    done
    check "$example is correct at its smallest size" is_correct shm 3 "$example" 1 1 1
    check "$example notices spoilt data" notices_a_fault "$example"
done
check "bucket_sort is correct with standard routines alone" sorts_by_hand
check "an example refuses a bad size" refuses_a_bad_size
