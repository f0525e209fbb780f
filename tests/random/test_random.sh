#!/usr/bin/env bash
# Random programs against a serial model. TEST_SEED is the first seed, and TEST_SEEDS how many follow.
source "$SOURCE/tests/lib/harness.sh"

FIRST=${TEST_SEED:-1}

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
done
