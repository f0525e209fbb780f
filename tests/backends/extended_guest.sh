#!/usr/bin/env bash
# The verbs back end on Soft-RoCE: boots one guest, runs in_guest.sh there, and takes its results.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/backends/common.sh
source "$HERE/common.sh"

GUEST=$SOURCE/tests/rigs/guest.sh
REPORT=$WORK/guest-report

run_guest() {
    local reason name
    built_with VERBS || skip "built without libibverbs"
    [[ -z $SANITIZER_FLAGS ]] || skip "sanitized programs are too slow in the QEMU guest"
    reason=$("$GUEST" --check 2>&1) || skip "$reason"
    # The guest would take minutes to compile them.
    for name in heap pages exhaust; do program "$name.c"; done
    for name in $ALL_CHAPTERS; do chapter "$name"; done
    GUEST_TIMEOUT=${GUEST_TIMEOUT:-600} "$GUEST" env BUILD="$BUILD" SOURCE="$SOURCE" \
        RESULTS=/dev/null TEST_SECONDS=180 bash "$HERE/in_guest.sh" >"$REPORT"
}

: >"$REPORT"
check "the guest runs the verbs tests to their end" run_guest
cat "$REPORT"
while read -r verdict name; do
    case $verdict in
    ok) record passed "$name" ;;
    FAIL) record failed "$name" ;;
    skip) record skipped "$name" ;;
    esac
done <"$REPORT"
