#!/usr/bin/env bash
# Random programs against a serial model. TEST_SEED is the first seed, and TEST_SEEDS how many follow.
source "$SOURCE/tests/lib/harness.sh"
# shellcheck source=tests/network/common.sh
source "$SOURCE/tests/network/common.sh"

FIRST=${TEST_SEED:-1}
UNEVEN_SIZES=(5 7 8)

matches_model() {
    capture job "$1" "$2" "$(program spmd.c -O2)" "$3"
    expect_quiet_success
}

for ((seed = FIRST; seed < FIRST + ${TEST_SEEDS:-3}; seed++)); do
    for layout in shm ucx ofi mixed mixed-ofi; do
        pes=$((2 + seed % 4))
        [[ $layout != mixed* ]] || ((pes++))
        check "seed $seed matches the model on $pes PEs ($layout)" matches_model $layout $pes $seed
    done
    pes=${UNEVEN_SIZES[seed % 3]}
    check "seed $seed matches the model on $pes PEs (uneven)" matches_model uneven "$pes" $seed
    check "seed $seed matches the model on $pes PEs (uneven, reordered)" \
        reordered uneven $seed matches_model uneven "$pes" $seed
done
