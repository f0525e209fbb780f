# shellcheck shell=bash
# Shared by the tests over imitated fabrics, which run the network's programs.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"
HERE=$SOURCE/tests/network
# shellcheck source=tests/network/common.sh
source "$HERE/common.sh"

# shellcheck disable=SC2034 # for the files that source this
FABRICS=(efa cxi psm3 opx busy silent)
IMITATION=$BUILD/tests/fabrics/.libs/imitation.so

# over FABRIC COMMAND...: see imitation.c
over() {
    use_layout ofi
    export IMITATE=$1 SYMHEAP_TRANSPORT_MODULE=$IMITATION
    "${@:2}"
}

# one_sided LAYOUT N SCENARIO...: the scenarios pass, and ERR has their traffic.
one_sided() {
    local binary
    binary=$(program one_sided.c -ldl)
    SHMEM_DEBUG=1 capture job "$1" "$2" "$binary" "${@:3}"
    expect_status 0
}

# as_adapter LAYOUT SEED COMMAND...: with writes that finish before they arrive, in any order.
as_adapter() {
    REORDER_ONE_SIDED=1 reordered "$@"
}
