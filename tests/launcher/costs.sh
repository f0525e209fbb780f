# shellcheck shell=bash
# Reads what costs.c prints.

# Prints the path of the program.
costs_program() {
    local flags
    read -ra flags <<<"$(sed -n 's/^PMIX_CFLAGS = //p' "$BUILD/Makefile")"
    program "$SOURCE/tests/launcher/costs.c" "${flags[@]}"
}

# expect_most PHASE EVENT LOW HIGH: of the PE that has most.
expect_most() {
    local most
    most=$(awk -v phase="$1" -v event="$2" '
        $2 == phase && $3 == event && ++count[$1] > most { most = count[$1] }
        END { print most + 0 }' <<<"$OUT")
    ((most >= $3 && most <= $4)) || fail "a PE's count of $2 at $1 is $most, not $3 to $4"
}

can_count() {
    [[ -z $SANITIZER_FLAGS ]] || skip "not in a sanitizer build: it stands in for the same calls"
}
