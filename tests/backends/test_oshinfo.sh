#!/usr/bin/env bash
# oshinfo tells the truth about this machine and this environment.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

shows_everything() {
    local word
    capture limited oshinfo
    expect_quiet_success
    for word in "Back ends" "Huge pages" Limits Transports Launcher Settings; do
        expect_out "^$word$"
    done
    for word in mmap posix file sysv verbs xpmem cuda ucx ofi \
        $(grep -oE '"(SHMEM|SYMHEAP)_[A-Z_]+",' "$SOURCE/base/settings_table.h" | tr -d '",'); do
        expect_out "^  ${word}[ =]"
    done
}
check "oshinfo shows every back end, transport and setting" shows_everything

predicts_the_choice() {
    local refuse
    capture limited oshinfo --backends
    expect_out "^  auto +takes mmap"
    refuse=$(program refuse.c)
    SYMHEAP_FILE_DIR=$PWD/absent capture limited "$refuse" memfd_create shmget -- oshinfo --backends
    expect_quiet_success
    expect_out "^  mmap +no: memfd_create failed"
    expect_out "^  sysv +no: .*kernel.shmmni"
    expect_out "^  file +no: .*absent"
    expect_out "^  auto +takes posix"
}
check "oshinfo says what auto takes, and why not the others" predicts_the_choice

shows_the_environment() {
    mkdir "my tools"
    install -m 755 /dev/null "my tools/prterun"
    ulimit -f 65536
    SYMHEAP_HUGE_PAGES=" Off " PATH="$PWD/my tools:$PATH" capture limited oshinfo
    expect_out "^  mmap +yes, on small pages"
    expect_out "^  chosen +none, by SYMHEAP_HUGE_PAGES"
    expect_out "^  file size +64 MiB"
    expect_out "^  several hosts +oshrun, through .*/my tools/prterun"
    SYMHEAP_PRTERUN=$PWD/absent capture limited oshinfo --launcher
    expect_out "^  several hosts +no: .*absent was not found"
    [[ $OUT != *Settings* ]] || fail "expected one section only"
}
check "oshinfo follows the settings, limits and PATH" shows_the_environment

rejects_bad_input() {
    capture oshinfo --bogus
    expect_status 2
    expect_err "unknown option '--bogus'"
    SYMHEAP_BACKEND=bogus capture oshinfo
    expect_status 1
    expect_err "SYMHEAP_BACKEND.*bogus.*mmap"
    ! oshinfo --version >/dev/full
}
check "oshinfo fails on a bad option, setting or output" rejects_bad_input

helps_whatever_the_settings() {
    SYMHEAP_BACKEND=bogus capture oshinfo --help
    expect_quiet_success
    expect_out "^  --huge-pages"
    capture oshinfo --version
    expect_out "^Symheap [0-9.]+, OpenSHMEM 1.6$"
}
check "oshinfo gives its help and version" helps_whatever_the_settings
