#!/usr/bin/env bash
# in_guest.sh OSHRUN HEAP PAGES: the jobs of extended_guest.sh. Each line of output names its job.
set -eu
oshrun=$1 heap=$2 pages=$3
[[ $HOSTNAME == guest ]] || { echo "this runs only in tests/rigs/guest.sh" >&2; exit 2; }

run() {
    local status=0
    timeout 100 "$oshrun" -np 2 "${@:2}" >/run/job.out 2>&1 || status=$?
    echo "status $status" >>/run/job.out
    sed "s/^/$1: /" /run/job.out
}

SYMHEAP_HUGE_PAGES=off run numa "$pages" pages_follow_their_owner

mount -t cgroup2 none /sys/fs/cgroup
echo +memory +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/job
echo 256M >/sys/fs/cgroup/job/memory.max
echo $$ >/sys/fs/cgroup/job/cgroup.procs
run cgroup "$heap" fills_to_the_limit
SHMEM_SYMMETRIC_SIZE=1g SYMHEAP_BACKEND=verbs run pinned "$heap" too_large
SHMEM_SYMMETRIC_SIZE=1g run oversized "$heap" one_block_fills_it $((1 << 30))

echo '100000 100000' >/sys/fs/cgroup/job/cpu.max
SHMEM_DEBUG=1 run quota "$heap" absurd_requests
echo "quota: $(timeout 100 "$oshrun" echo PE | wc -l) PE by default"
