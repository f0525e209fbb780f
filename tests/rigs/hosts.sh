#!/usr/bin/env bash
# Pretend hosts in namespaces, for running the real prterun across them. Needs root.
#
#   hosts.sh check                 fails with the reason if no hosts can be made here
#   hosts.sh up N                  makes node1 to nodeN, at 10.99.0.1 and up on their device net0
#   hosts.sh down                  ends them, and every process in them
#   hosts.sh exec HOST COMMAND...  runs a command on a host
#   hosts.sh run ARGUMENT...       runs prterun on node1, over all hosts unless given --host
#   hosts.sh agent HOST WORD...    stands in for ssh, as prterun's plm_ssh_agent
#   hosts.sh cut HOST              makes the network drop that host's traffic, silently
#   hosts.sh mend HOST             undoes that
#   hosts.sh processes HOST        lists the ids of what has been started there and still runs
#
# Each host has its own network, name, SysV IPC, /dev/shm, TMPDIR and boot id, so that no library
# finds a shortcut between two. A bridge in a further namespace joins them, with no route out.
#
# HOSTS_STATE is the folder that records them, HOSTS_LAUNCHER the path of prterun, HOSTS_SLOTS (2)
# the slots of each host, and HOSTS_TTL (3600) the seconds after which forgotten hosts vanish.
set -euo pipefail

PATH=$PATH:/usr/sbin:/sbin
SELF=$(readlink -f "$0")
export HOSTS_STATE=${HOSTS_STATE:-${TMPDIR:-/tmp}/symheap-hosts}
NAMESPACES=(--net --uts --mount --ipc)

give_up() {
    echo "$*" >&2
    exit 255
}

check() {
    command -v ip >/dev/null || give_up "hosts in namespaces need iproute2"
    ((EUID == 0)) || give_up "hosts in namespaces need root"
    unshare "${NAMESPACES[@]}" sh -ec 'ip link add br0 type bridge
        ip link add v0 type veth peer name v1; mount -t sysfs sysfs /sys' 2>/dev/null ||
        give_up "hosts in namespaces need root with the right to make namespaces and bridges"
}

# With its id, this tells a process from a later one that got the same id.
start_time() {
    cut -d ' ' -f 22 "/proc/$1/stat" 2>/dev/null
}

holder_of() {
    local pid started
    [[ -f $HOSTS_STATE/$1.pid ]] && read -r pid started <"$HOSTS_STATE/$1.pid" &&
        [[ $(start_time "$pid") == "$started" ]] && echo "$pid"
}

# hold NAME FLAG...: starts a sleeping process that keeps new namespaces alive. It has its own
# session, so that it outlives an interrupt and "down" can still find what runs there.
hold() {
    setsid unshare "${@:2}" sleep "${HOSTS_TTL:-3600}" </dev/null &>/dev/null &
    local pid=$!
    until [[ $(<"/proc/$pid/comm") == sleep ]]; do
        kill -0 "$pid"
        sleep 0.01
    done
    echo "$pid $(start_time "$pid")" >"$HOSTS_STATE/$1.pid"
}

in_hub() {
    nsenter --target "$(holder_of hub)" --net "$@"
}

# Runs inside the new host.
furnish() {
    local number=$1
    echo "node$number" >/proc/sys/kernel/hostname
    ip link set lo up
    ip address add "10.99.0.$number/24" dev net0
    ip link set net0 up
    mount -t sysfs sysfs /sys
    mount --bind "$HOSTS_STATE/hosts" /etc/hosts
    mount --bind "$HOSTS_STATE/nsswitch.conf" /etc/nsswitch.conf
    mount --bind "$HOSTS_STATE/boot_id$number" /proc/sys/kernel/random/boot_id
    mount -t tmpfs shm /dev/shm
    mount -t tmpfs run /run
    mkdir -m 1777 /run/node-tmp
    # UCX passes over a device that is not running yet.
    for _ in {1..300}; do
        [[ $(</sys/class/net/net0/operstate) != up ]] || return 0
        sleep 0.01
    done
    give_up "the link of node$number did not come up"
}

add_host() {
    local number=$1 pid
    hold "node$number" "${NAMESPACES[@]}"
    pid=$(holder_of "node$number")
    in_hub ip link add "v$number" type veth peer name net0 netns "$pid"
    in_hub ip link set "v$number" master br0 up
    cat /proc/sys/kernel/random/uuid >"$HOSTS_STATE/boot_id$number"
    nsenter --target "$pid" "${NAMESPACES[@]}" "$SELF" furnish "$number"
}

up() {
    local count=${1:-} number
    if [[ ! $count =~ ^[1-9][0-9]*$ ]] || ((count > 254)); then
        give_up "hosts.sh up takes a count from 1 to 254"
    fi
    mkdir "$HOSTS_STATE"
    echo "$count" >"$HOSTS_STATE/count"
    echo "hosts: files" | cat - <(grep -v '^hosts:' /etc/nsswitch.conf) >"$HOSTS_STATE/nsswitch.conf"
    echo "127.0.0.1 localhost" >"$HOSTS_STATE/hosts"
    for ((number = 1; number <= count; number++)); do
        echo "10.99.0.$number node$number" >>"$HOSTS_STATE/hosts"
    done
    hold hub --net
    in_hub ip link add br0 type bridge
    in_hub ip link set br0 up
    for ((number = 1; number <= count; number++)); do
        add_host "$number"
    done
}

# Only what was started through this script can be in a host's network namespace.
down() {
    local record pid process doomed=()
    [[ -f $HOSTS_STATE/count ]] || return 0
    for record in "$HOSTS_STATE"/*.pid; do
        pid=$(holder_of "$(basename "$record" .pid)") || continue
        [[ ! /proc/$pid/ns/net -ef /proc/self/ns/net ]] || continue
        for process in /proc/[0-9]*; do
            [[ ! $process/ns/net -ef /proc/$pid/ns/net ]] || doomed+=("${process#/proc/}")
        done
    done
    ((${#doomed[@]} == 0)) || kill -KILL "${doomed[@]}" 2>/dev/null || true
    rm -rf "$HOSTS_STATE"
}

processes() {
    local pid process
    pid=$(holder_of "$1") || give_up "hosts.sh: there is no host $1"
    for process in /proc/[0-9]*; do
        [[ $process == "/proc/$pid" || ! $process/ns/net -ef /proc/$pid/ns/net ]] ||
            echo "${process#/proc/}"
    done
}

exec_on() {
    local pid
    pid=$(holder_of "$1") || give_up "hosts.sh: there is no host $1"
    exec nsenter --target "$pid" "${NAMESPACES[@]}" env --chdir="$PWD" TMPDIR=/run/node-tmp \
        HWLOC_COMPONENTS="${HWLOC_COMPONENTS:--gl}" "${@:2}"
}

# Like ssh, this gives the command a fresh environment and joins its words for a shell,
# and does not learn of its end while the link is cut.
agent() {
    while [[ $1 == -* ]]; do shift; done
    local status=0
    env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME="${HOME:-/}" HOSTS_STATE="$HOSTS_STATE" \
        "$SELF" exec "$1" sh -c "${*:2}" || status=$?
    while [[ -e $HOSTS_STATE/$1.cut ]]; do sleep 0.1; done
    return "$status"
}

# Without the -x, only remote PEs would load the launcher's own PMIx, UCX and libfabric.
run() {
    local hosts=(--host "$(seq -s , -f "node%g:${HOSTS_SLOTS:-2}" "$(<"$HOSTS_STATE/count")")")
    [[ " $* " != *" --host "* ]] || hosts=()
    exec_on node1 "${HOSTS_LAUNCHER:-prterun}" --allow-run-as-root --bind-to none \
        --prtemca plm_ssh_agent "$SELF agent" --prtemca plm_ssh_no_tree_spawn 1 \
        -x "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-}" "${hosts[@]}" "$@"
}

case ${1:-} in
check | up | down | run | agent | furnish | processes) "$@" ;;
exec) exec_on "${@:2}" ;;
cut) in_hub ip link set "v${2#node}" nomaster && touch "$HOSTS_STATE/$2.cut" ;;
mend) in_hub ip link set "v${2#node}" master br0 && rm -f "$HOSTS_STATE/$2.cut" ;;
*) sed -n '2,/^set /s/^# \?//p' "$SELF" >&2 && exit 2 ;;
esac
