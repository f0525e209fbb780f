#!/usr/bin/env bash
# The race detector's own code, under the sanitizers. The corrections have no races of their own.
# shellcheck source=tests/races/common.sh
source "$SOURCE/tests/races/common.sh"

# Between nodes the detector reads words while they change, as RDMA would, and checks what it got.
layouts=(shm mixed)
[[ $SANITIZER_FLAGS != *thread* ]] || layouts=(shm)

# silent FILE SCENARIO...
silent() {
    local scenario layout
    for scenario in "${@:2}"; do
        for layout in "${layouts[@]}"; do
            capture job "$layout" 3 --check-races --profile run.html --timeline "$(program "$1")" "$scenario" correct
            expect_status 0
        done
    done
}

check "the race detector follows flags" silent ordering.c no_acknowledgement result_sent_on iterations
check "the race detector follows atomics" silent atomics.c own_spin_lock flag_fetched_nbi
check "the race detector follows collectives" silent collectives.c end_of_collect request_under_way
check "the race detector reports" finds shm "$(program ordering.c)" no_fence "$UNFINISHED"
