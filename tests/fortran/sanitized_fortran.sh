#!/usr/bin/env bash
# The Fortran interface, on a sanitized library.
# shellcheck source=tests/fortran/common.sh
source "$SOURCE/tests/fortran/common.sh"

check "every Fortran routine works within and between nodes" chapters mixed 3 0
