# shellcheck shell=bash
# What the tests of shmemx_forall share.

# The scenarios of results.c that suit every layout and tool.
# shellcheck disable=SC2034 # for the files that source this
readonly RESULTS_ANYWHERE=(threads chase shapes order pressure locking waits late_waits
    no_needless_switch nested contexts)

# runs LAYOUT N WORD...: oshrun succeeds in silence.
runs() {
    capture job "$@"
    expect_quiet_success
}
