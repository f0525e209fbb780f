# shellcheck shell=bash
# Runs the mistakes of misuse.c.

# reported MISTAKE PATTERN [OPTION...]
reported() {
    local binary
    binary=$(gpu_program misuse.c)
    capture job shm 2 "${@:3}" "$binary" "$1"
    expect_status 1
    expect_err "^symheap: PE [01]: .*$2"
}

# unsupported [OPTION...]
unsupported() {
    local mistake
    for mistake in atomic update fetch_into signal signal_fetch wait test_status test_values \
        test_indices lock pe_quiet realloc reduce_to reduce_from scan_from psync exchange_from \
        exchange_to exchange_sizes request request_from request_to; do
        reported "$mistake" 'is device memory, which this routine does not support' "$@"
    done
}
