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

# debugged LAYOUT N FILE [ARGUMENT...]: the program succeeds, and ERR has its traffic.
debugged() {
    local binary
    binary=$(program "$3")
    SHMEM_DEBUG=1 capture job "$1" "$2" "$binary" "${@:4}"
    expect_status 0
}

# stops LAYOUT N FILE ARGUMENT MESSAGE
stops() {
    local binary
    binary=$(program "$3")
    capture job "$1" "$2" "$binary" "$4"
    expect_failure
    expect_err "$5"
}

# traffic PE WHAT: a count from the report that SHMEM_DEBUG put into ERR, such as "batches".
traffic() {
    sed -n "s/.*PE $1: debug: network port 0:.* \([0-9]\+\) $2.*/\1/p" <<<"$ERR"
}

# expect_between WHAT VALUE LEAST MOST
expect_between() {
    ((${2:--1} >= $3 && ${2:--1} <= $4)) || fail "$1: '$2' is not from $3 to $4"
}

# batches_hold_on_nodes_of_8 N SCENARIO: every message of the senders counts, from init to finalize.
batches_hold_on_nodes_of_8() {
    local senders='[0-9]+' operations messages peers
    [[ -z $SANITIZER_FLAGS ]] || skip "a sanitizer's own work would be measured"
    [[ $2 == all-to-all ]] || senders=0
    use_layout ucx
    SYMHEAP_PES_PER_NODE=8 debugged shm "$1" gateways.c "$2"
    read -r operations messages peers < <(
        grep -E "PE $senders: debug: network port 0:" <<<"$ERR" | sed 's/.*port 0://' |
            awk '{ operations += $3; messages += $5 + $7 + $9; if ($1 > peers) peers = $1 }
                 END { print operations, messages, peers }'
    )
    echo "$operations operations, $messages messages, up to $peers peers"
    expect_between "operations in a message" $((operations / messages)) 200 2048
    # One on each other node, and those of the first collective, before nodes are known.
    expect_between peers "$peers" $(($1 / 8 - 1)) $(($1 / 8 + 16))
}

# Prints the folder of the UCX that came with prterun, if that is not the one Symheap was built with.
other_ucx_folder() {
    local prterun folder
    prterun=$(find_prterun) || return
    folder=$(dirname "$(readlink -f "$prterun")")/../lib
    [[ -e $folder/libucp.so.0 ]] && readlink -f "$folder"
}

# frozen_peer_is_named LAYOUT SCENARIO
frozen_peer_is_named() {
    SYMHEAP_PEER_TIMEOUT=1.5 stops "$1" 2 faults.c "$2" "PE 1 has not answered for 1.5 s"
}
