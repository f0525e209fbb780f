# shellcheck shell=bash
# What the back ends' test files share. Source this after the harness.

# shellcheck source=tests/conformance/programs.sh
source "$SOURCE/tests/conformance/programs.sh"

# Exports the choice of a back end, or skips if this machine lacks the device that it needs.
use_backend() {
    local state
    mkdir -p files
    export SYMHEAP_BACKEND=$1 SYMHEAP_FILE_DIR=${SYMHEAP_FILE_DIR:-$PWD/files}
    [[ $1 == verbs || $1 == xpmem ]] || return 0
    state=$(oshinfo --backends | sed -n "s/^  $1  *//p")
    [[ $state == yes* ]] || skip "no $1 back end here: ${state#no: }"
    [[ $1 != verbs || $(ulimit -l) == unlimited ]] || skip "no verbs back end here: ulimit -l is set"
}

# heap_works BACKEND LAYOUT N
heap_works() {
    use_backend "$1"
    passes "$2" "$3" heap.c "$1"
}

# conforms BACKEND LAYOUT N
conforms() {
    use_backend "$1"
    conformance job "$2" "$3"
}

# stops_with PATTERN [WRAPPER...]: a job of two PEs does not start, and says why.
stops_with() {
    local binary
    binary=$(program pages.c)
    capture job shm 2 "${@:2}" "$binary"
    expect_failure
    expect_err "^symheap: .*$1"
}

# runs_out_with PATTERN [WRAPPER...]: allocation ends in NULL and one message, not in SIGBUS.
runs_out_with() {
    local binary
    binary=$(program exhaust.c)
    capture job shm 2 "${@:2}" "$binary"
    expect_status 0
    expect_err "shmem_malloc: .*$1"
    [[ $(wc -l <<<"$ERR") == 1 ]] || fail "expected one message"
}

# gets_pages KIND: both PEs' blocks, and their views of each other's, are on that kind of page.
gets_pages() {
    passes shm 2 pages.c "$1"
    [[ $(sort -u <<<"$OUT") == "own $1, neighbour $1" ]] || fail "expected $1 pages throughout"
}

# What auto should get without the pool: MADV_COLLAPSE came with Linux 6.1.
pages_without_pool() {
    local policy=/sys/kernel/mm/transparent_hugepage/shmem_enabled
    if [[ -f $policy && $(<"$policy") != *'[deny]'* ]] &&
        printf '6.1\n%s\n' "$(uname -r)" | sort -CV; then
        echo transparent
    else
        echo small
    fi
}

# Starts stall.c, kills its two PEs by SIGKILL when both have stalled, and sets KILLED to their ids.
kill_stalled_job() {
    local binary first second
    binary=$(program stall.c)
    mkfifo stalled
    job shm 2 "$binary" "$1" >stalled &
    {
        if ! read -r first || ! read -r second; then fail "the job did not stall"; fi
        # The first death may already have ended the other PE.
        kill -KILL "$first" "$second" 2>/dev/null || true
        if wait $!; then fail "a killed job succeeded"; fi
    } <stalled
    KILLED="$first $second"
}

# leaves_nothing BACKEND init|run
leaves_nothing() {
    local pid
    use_backend "$1"
    kill_stalled_job "$2"
    [[ -z $(ls -A "$SYMHEAP_FILE_DIR") ]] || fail "a file is left"
    for pid in $KILLED; do
        ! compgen -G "/dev/shm/symheap-$pid-*" || fail "a name is left in /dev/shm"
        ! awk '{ print $5 }' /proc/sysvipc/shm | grep -x "$pid" || fail "a SysV segment is left"
    done
}
