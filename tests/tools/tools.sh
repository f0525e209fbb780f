# shellcheck shell=bash
# What the tests of the tools share.

# shellcheck disable=SC2034 # used by the files that source this
TOOLS=$STAGE/lib/symheap/libshmem-tools.so

# site MARK: a pattern for the place that a test program marks with "@MARK".
site() {
    if built_with LIBDW; then
        (cd "$HERE" && grep -rnE --include=*.c --include=*.cpp "@$1( |\$)" .) | sed -E 's|^\./([^:]*:[0-9]+):.*|\1|' | grep .
    else
        echo '[^ ]*\+0x[0-9a-f]+'
    fi
}

# variable NAME: a pattern for a global variable's name.
variable() {
    if built_with LIBDW; then echo "$1"; else echo '0x[0-9a-f]+'; fi
}

expect_err_lines() {
    local found
    found=$(grep -Ec -- "$2" <<<"$ERR" || true)
    ((found == $1)) || fail "stderr has $found lines, not $1, with: $2"
}

# expect_json FILE FILTER VALUE
expect_json() {
    local found
    command -v jq >/dev/null || skip "jq is not installed"
    found=$(jq -c "$2" "$1")
    [[ $found == "$3" ]] || fail "$2 is $found, not $3"
}

# reports LAYOUT N SCENARIO LINE...: the job ends with one report, which has each line.
reports() {
    local binary line
    binary=$(program hangs.c)
    capture job "$1" "$2" --hang-timeout 30 "$binary" "$3" correct
    expect_quiet_success
    capture job "$1" "$2" --hang-timeout 1 "$binary" "$3" faulty
    expect_failure
    expect_err_lines 1 'PE [0-9] has been blocked for 1 s'
    for line in "${@:4}"; do
        expect_err "^symheap:   $line\$"
    done
}

# render FILE: sets OUT to the page as a browser has built it, without its scripts.
render() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update "--user-data-dir=$PWD/browser")
    command -v chromium >/dev/null || skip "chromium is not installed"
    ((EUID != 0)) || flags+=(--no-sandbox)
    HOME=$PWD limited chromium "${flags[@]}" --dump-dom "file://$PWD/$1" >page.dom
    OUT=$(sed '/<script type/,$d' page.dom)
}
