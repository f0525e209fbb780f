#!/usr/bin/env bash
# The profile of a job that oshrun's time limit ends.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

leaves_time() {
    capture job shm 4 --timeout 4 --profile run.html "$(program traffic.c)" behind_stopped_pes faulty
    expect_status 110
    expect_json run.json '[.ending, [.pes[].missing]]' '["sigterm",[null,true,true,null]]'
}
check "--timeout leaves the time to wait for stopped PEs" leaves_time
