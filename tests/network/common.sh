# shellcheck shell=bash
# Shared by the network's test files. Source it after the harness.
# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"

# Puts the reordering module in front of a layout's transport.
use_reordering() {
    use_layout "$1"
    export REORDER_SEED=$2 REORDER_MODULE SYMHEAP_TRANSPORT_MODULE
    REORDER_MODULE=$(find "$STAGE/" -name "$SYMHEAP_TRANSPORT.so")
    SYMHEAP_TRANSPORT_MODULE=$BUILD/tests/network/.libs/reorder.so
}

# reordered LAYOUT SEED COMMAND...
reordered() {
    use_reordering "$1" "$2"
    "${@:3}"
}

# traffic PE WHAT: a count from the report that SHMEM_DEBUG put into ERR, such as "batches".
traffic() {
    sed -n "s/.*PE $1: debug: network port 0:.* \([0-9]\+\) $2.*/\1/p" <<<"$ERR"
}

# expect_between WHAT VALUE LEAST MOST
expect_between() {
    ((${2:--1} >= $3 && ${2:--1} <= $4)) || fail "$1: '$2' is not from $3 to $4"
}

# Prints the folder of the UCX that came with prterun, if that is not the one Symheap was built with.
other_ucx_folder() {
    local prterun folder
    prterun=$(find_prterun) || return
    folder=$(dirname "$(readlink -f "$prterun")")/../lib
    [[ -e $folder/libucp.so.0 ]] && readlink -f "$folder"
}
