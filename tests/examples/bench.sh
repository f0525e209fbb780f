# shellcheck shell=bash
# Runs scripts/bench briefly, for the tests of the benchmark.

bench() {
    command -v python3 >/dev/null || skip "needs python3"
    limited "$SOURCE/scripts/bench" --symheap "$STAGE" --output results --rounds 1 \
        --seconds 0.001 --limit 40 "$@"
}

# The benchmark's programs are compiled without the sanitizer that the library would need.
needs_plain_build() {
    [[ -z ${SANITIZER_FLAGS// /} ]] || skip "the benchmark does not run in a sanitizer build"
}

expect_csv() {
    grep -Eq -- "$1" results/results.csv || fail "results.csv lacks: $1"
}

measures_every_row() {
    local row
    needs_plain_build
    capture bench --no-peers "$@"
    expect_status 0
    for row in $(bench --list "$@" | cut -d ' ' -f 1); do
        expect_csv "^${row/\//,},Symheap,[0-9][0-9.e+]*,.*,[1-9],,"
    done
    if grep -E ',(crash|timeout|wrong|absent),' results/results.csv; then
        fail "something did not run"
    fi
}

# imitation NAME FLAG...: installs, under NAME, Symheap with these flags added to its compiler.
imitation() {
    mkdir -p "$1/bin"
    ln -s "$STAGE/bin/oshrun" "$1/bin/oshrun"
    printf '#!/usr/bin/env bash\nexec%s "$@"\n' "$(printf ' %q' "$STAGE/bin/oshcc" "${@:2}")" \
        >"$1/bin/oshcc"
    chmod +x "$1/bin/oshcc"
}
