#!/usr/bin/env bash
# Profiles that take long to gather or to show.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/tools/tools.sh
source "$HERE/tools.sh"

without_pe_0() {
    capture job shm 3 --profile run.html --hang-timeout 0.5 "$(program hangs.c)" stopped_pe faulty
    expect_failure
    expect_json run.json '[.pes[].missing]' '[true,null,null]'
}
check "a stopped PE 0 is left out of the profile of a hang" without_pe_0

renders_1000_pes() {
    "$BUILD/tests/tools/synthetic_profile" 1000 large.html
    render large.html
    expect_out 'A square sums 8 × 8 PEs'
    expect_out '<dd[^>]*>4,000,000</dd>'
    expect_out 'PE 333 waits least'
}
check "a browser shows the profile of 1,000 PEs" renders_1000_pes
