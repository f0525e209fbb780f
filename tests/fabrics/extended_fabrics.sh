#!/usr/bin/env bash
# The network's programs over each imitated fabric, and with one-sided operations in any order.
# shellcheck source=tests/fabrics/common.sh
source "$SOURCE/tests/fabrics/common.sh"

network_programs_pass() {
    passes "$1" 3 progress.c
    passes "$1" 3 ordering.c
    passes "$1" 3 restart.c
    passes "$1" 2 first_contacts.c large-get
    one_sided "$1" 2 lone sleeper one-word data-and-flag fenced-stream
}

for fabric in "${FABRICS[@]}"; do
    check "$fabric: the network's programs" over "$fabric" network_programs_pass ofi
done
check "efa: floods" over efa passes ofi 3 floods.c
check "one-sided: the network's programs" as_adapter ofi 6 network_programs_pass ofi
check "one-sided: beside gateways" as_adapter mixed 7 one_sided mixed 4 lone sleeper one-word data-and-flag
check "one-sided: conformance" as_adapter mixed 8 conformance job mixed 3
