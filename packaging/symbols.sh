#!/usr/bin/env bash
# Guards the binary interface: whatever a release exported, later ones must export too.
#
#   packaging/symbols.sh list LIBRARY           prints a new released-symbols, at a release
#   packaging/symbols.sh check LIBRARY [LIST]   fails if the library lacks a line of the list
set -euo pipefail
export LC_ALL=C

interface() {
    {
        objdump -p "$1" | awk '$1 == "SONAME" { print $2 }'
        nm -D --defined-only --with-symbol-versions "$1" |
            awk '$2 != "A" && $3 !~ /@SYMHEAP_PRIVATE$/ { sub(/@@/, "@", $3); print $3 }'
    } | sort
}

case ${1:-}:$# in
list:2) interface "$2" ;;
check:[23])
    present=$(interface "$2")
    released=$(sort "${3:-$(dirname "$0")/released-symbols}")
    missing=$(comm -13 <(echo "$present") <(echo "$released"))
    if [[ $missing ]]; then
        printf '%s no longer has these, which programs built with a release need:\n%s\n' \
            "$2" "$missing" >&2
        exit 1
    fi
    ;;
*)
    echo "usage: $0 list LIBRARY | check LIBRARY [LIST]" >&2
    exit 2
    ;;
esac
