#!/usr/bin/env bash
# The sources keep to their layers, and the check of that notices when they do not.
source "$SOURCE/tests/lib/harness.sh"

LAYERS=$SOURCE/scripts/layers.py

# calling_file FILE NAME CALLEE: makes and compiles a file whose function sh_NAME calls sh_CALLEE.
calling_file() {
    mkdir -p "$(dirname "$1")"
    echo "void sh_$3(void); void sh_$2(void) { sh_$3(); }" >"$1"
    cc -c -o "${1%.c}.o" "$1"
}

# refused MESSAGE FILE NAME CALLEE FILE NAME CALLEE
refused() {
    calling_file "${@:2:3}"
    calling_file "${@:5:3}"
    capture "$LAYERS" . .
    expect_failure
    expect_err "$1"
}

upward_include() {
    calling_file runtime/a.c a outside
    mkdir base
    touch runtime/a.h
    echo '#include "runtime/a.h"' >base/b.h
    capture "$LAYERS" . .
    expect_failure
    expect_err 'base/b.h uses runtime/a.h'
}

unbuilt_source() {
    calling_file runtime/a.c a outside
    touch runtime/b.c
    capture "$LAYERS" . .
    expect_failure
    expect_err 'runtime/b.c has no object file'
}

check "calls and includes point down, in no circle" "$LAYERS" "$SOURCE" "$BUILD"
check "a call upwards is refused" refused 'base/a.c uses runtime/b.c \(sh_b\)' \
    base/a.c a b runtime/b.c b outside
check "a call between two tools is refused" refused 'tools/check/a.c uses tools/hang/b.c' \
    tools/check/a.c a b tools/hang/b.c b outside
check "a circle within a folder is refused" refused 'a circle: .*base/a.c \(sh_b\) -> base/b.c' \
    base/a.c a b base/b.c b a
check "a folder outside the layers is refused" refused 'base/new/a.c is in no layer' \
    base/new/a.c a b base/b.c b outside
check "an include upwards is refused" upward_include
check "a partial build is refused" unbuilt_source
