#!/usr/bin/env bash
# Lone operations and the choice of an adapter, under the sanitizers.
# shellcheck source=tests/fabrics/common.sh
source "$SOURCE/tests/fabrics/common.sh"

check "one-sided operations in any order" as_adapter ucx 1 one_sided ucx 2 lone one-word data-and-flag
check "one-sided operations of threads" as_adapter ucx 2 passes ucx 2 ordering.c threads
check "an imitated adapter that fails, and one that opens" over cxi passes ofi 2 ordering.c fence
