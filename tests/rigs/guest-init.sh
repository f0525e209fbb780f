#!/bin/busybox sh
# shellcheck shell=dash
# The first process of guest.sh's guest: once in the initial RAM disk, then on the host's files.

# The host's root, read-only, under a layer of memory that takes the writes.
enter_host_files() {
    /bin/busybox --install -s /bin
    export PATH=/bin
    for module in /modules/*; do insmod "$module"; done
    mkdir /host /layer /new
    mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
    mount -t tmpfs layer /layer
    mkdir /layer/upper /layer/work
    mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work root /new
    mount -t proc proc /new/proc
    mount -t sysfs sys /new/sys
    mount -t devtmpfs dev /new/dev
    mkdir -p /new/dev/shm /new/dev/pts
    mount -t tmpfs shm /new/dev/shm
    mount -t devpts pts /new/dev/pts
    mount -t tmpfs run /new/run
    ln -s /proc/self/fd /new/dev/fd
    cp /init /command /bin/busybox /new/run/
    exec switch_root /new /run/busybox sh /run/init on-host-files
}

# In the host's shell, since busybox would prefer its own smaller ip.
start_rdma() {
    /bin/sh -ec '
        ip link set lo up
        ip address add 10.77.0.1/24 dev dummy0
        ip link set dummy0 up
        rdma link add rxe0 type rxe netdev dummy0'
}

run_command() {
    export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root HWLOC_COMPONENTS=-gl
    ulimit -l unlimited
    hostname guest
    start_rdma
    stty -F /dev/ttyS1 raw
    {
        /bin/bash /run/command </dev/null 2>&1
        echo $? >/run/status
    } | cat >/dev/ttyS1
    echo "GUEST_STATUS=$(cat /run/status)"
    stty -F /dev/ttyS1 raw # waits until the output has left
    /run/busybox poweroff -f
}

if [ "${1:-}" = on-host-files ]; then run_command; else enter_host_files; fi
