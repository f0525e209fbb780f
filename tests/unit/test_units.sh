#!/usr/bin/env bash
# Runs each cmocka program.
source "$SOURCE/tests/lib/harness.sh"

run_unit() {
    built_with CMOCKA || skip "built without cmocka"
    limited "$BUILD/tests/unit/$1"
}

for file in "$HERE"/*.c; do
    name=$(basename "$file" .c)
    check "$name" run_unit "$name"
done
