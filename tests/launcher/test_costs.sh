#!/usr/bin/env bash
# What a PE asks of the launcher and of other PEs does not grow with the job.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/conformance/programs.sh"
source "$SOURCE/tests/launcher/costs.sh"

# on_one_node JOB N
on_one_node() {
    can_count
    capture "$1" shm "$2" "$(costs_program)" finalize
    expect_status 0
    expect_most init connection 9 9
    expect_most init look-up 2 2
    expect_most init job-fence 3 3
    expect_most growth connection 2 2
    expect_most growth look-up 0 0
    expect_most finalize job-fence 0 0
}

# The host is the whole job here, so its two fences count too.
on_several_nodes() {
    can_count
    capture job mixed "$1" "$(costs_program)" finalize
    expect_status 0
    expect_most init connection 9 9
    expect_most init job-fence 3 3
    expect_most growth connection 2 2
    expect_most finalize job-fence 1 1
}

# global_exit JOB N MESSAGES FENCE_MEMBERS
global_exit() {
    can_count
    capture "$1" shm "$2" "$(costs_program)" exit
    expect_status 7
    expect_most exit message "$3" "$3"
    expect_most exit fence-member "$4" "$4"
}

for pes in 4 64; do
    check "start-up and growth of $pes PEs" on_one_node job $pes
done
check "start-up and growth under prterun" on_one_node prterun_job 20
for pes in 4 8; do
    check "start-up and growth of $pes PEs on several nodes" on_several_nodes $pes
done
# Each of two barriers has a group of 16 meet twice, and the groups' first PEs once.
check "a global exit of 32 PEs" global_exit job 32 16 $((2 * (2 * 16 + 2)))
check "a global exit of 64 PEs" global_exit job 64 16 $((2 * (2 * 16 + 4)))
check "a global exit under prterun" global_exit prterun_job 32 16 $((2 * (2 * 16 + 2)))
