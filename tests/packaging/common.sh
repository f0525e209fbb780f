# shellcheck shell=bash
# What the packaging tests share.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"

# The make that may have started the tests must not steer the ones that they start.
unset MAKEFLAGS MFLAGS MAKELEVEL LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH
export -n TEST_ONLY

need() {
    local command
    for command; do
        command -v "$command" >/dev/null || skip "$command is not installed"
    done
}
