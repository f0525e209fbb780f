#!/usr/bin/env bash
# How jobs end over libfabric, which takes long to load.
source "$SOURCE/tests/lib/harness.sh"
source "$SOURCE/tests/runtime/endings.sh"

check_endings mixed-ofi
