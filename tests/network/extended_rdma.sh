#!/usr/bin/env bash
# Both transports on Soft-RoCE, in one boot of the guest.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"

GUEST=$SOURCE/tests/rigs/guest.sh

both_transports_on_soft_roce() {
    local reason progress ordering footprint untouched one_sided
    use_layout ucx
    use_layout ofi
    [[ -z $SANITIZER_FLAGS ]] || skip "sanitized programs are too slow in the QEMU guest"
    reason=$("$GUEST" --check 2>&1) || skip "$reason"
    progress=$(program progress.c)
    ordering=$(program ordering.c)
    footprint=$(program footprint.c)
    untouched=$(program untouched.c)
    one_sided=$(program one_sided.c -ldl)
    capture "$GUEST" bash "$HERE/rdma_guest.sh" "$STAGE/bin/oshrun" \
        "$progress" "$ordering" "$footprint" "$untouched" "$one_sided" ucx ofi
    expect_status 0
    expect_out "^passed ucx"
    expect_out "^passed ofi"
    expect_out "with RDMA on (rxe0:1,lo|lo,rxe0:1),"
    expect_out "^passed loopback"
}

check "UCX and libfabric move data by RDMA on Soft-RoCE, to a stopped PE too" both_transports_on_soft_roce
