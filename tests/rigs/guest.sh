#!/usr/bin/env bash
# Runs one command in a QEMU guest that has an RDMA device (Soft-RoCE), and exits with its status.
#
#   guest.sh COMMAND [ARGUMENT...]
#   guest.sh --check      fetches the kernel if need be; fails with the reason if no guest can boot
#
# The guest runs Debian's kernel under emulation, so it needs neither root nor KVM. It sees this
# machine's files, and its writes are discarded. The command runs as root in the current directory,
# with a fresh environment; its stdout and stderr both come out on stdout. The device is rxe0, on
# a dummy interface at 10.77.0.1, and there is no other network. Status 125 means that the guest
# gave none.
#
# GUEST_SMP (2), GUEST_MEM (2048 MiB), GUEST_CPU (max) and GUEST_TIMEOUT (300 s) size the guest.
# GUEST_CONSOLE=1 shows the kernel's log. GUEST_CACHE is where the kernel is unpacked.
# GUEST_QEMU_OPTIONS holds more words for QEMU, such as -numa options.
#
# Debian packages: qemu-system-x86 busybox-static cpio kmod iproute2 ibverbs-providers
set -euo pipefail

PATH=$PATH:/usr/sbin:/sbin
RIGS=$(cd "$(dirname "$0")" && pwd)
CACHE=${GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/symheap-guest}
KERNEL=$CACHE/kroot
MODULES=(virtio_pci 9pnet_virtio 9p overlay dummy crc32_generic ib_uverbs rdma_ucm rdma_rxe)

give_up() {
    echo "$*" >&2
    exit 125
}

check_tools() {
    local tool
    [[ $(uname -m) == x86_64 ]] || give_up "the QEMU guest needs an x86-64 host"
    for tool in qemu-system-x86_64 busybox cpio depmod rdma apt-get; do
        command -v "$tool" >/dev/null || give_up "the QEMU guest needs $tool"
    done
    ! ldd "$(command -v busybox)" &>/dev/null || give_up "the QEMU guest needs busybox-static"
}

# The kernel is unpacked, never installed. It appears in one step, as guests may start together.
fetch_kernel() {
    local package
    [[ ! -d $KERNEL ]] || return 0
    package=$(apt-cache depends linux-image-amd64 | awk '/Depends:/ && !seen++ { print $2 }') || true
    (cd "$WORK" && apt-get -qq download "$package" 2>/dev/null) ||
        give_up "the QEMU guest needs Debian's linux-image-amd64, which apt-get cannot download"
    dpkg-deb -x "$WORK"/*.deb "$WORK/kernel"
    depmod -b "$WORK/kernel" "$(kernel_version "$WORK/kernel")"
    mv -T "$WORK/kernel" "$KERNEL" 2>/dev/null || [[ -d $KERNEL ]]
}

kernel_version() {
    basename "$1"/lib/modules/*
}

# The files of MODULES and of what they need, in the order of loading.
list_modules() {
    modprobe -C /dev/null -d "$KERNEL" -S "$(kernel_version "$KERNEL")" -a --show-depends \
        "${MODULES[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

make_initrd() {
    local root=$WORK/initrd.d module number=100
    mkdir -p "$root"/{bin,dev,modules}
    cp "$(command -v busybox)" "$root/bin/busybox"
    install -m 755 "$RIGS/guest-init.sh" "$root/init"
    for module in $(list_modules); do
        cp "$module" "$root/modules/$((number++)).ko"
    done
    printf 'cd %q && exec %s\n' "$PWD" "${*@Q}" >"$root/command"
    (cd "$root" && find . | cpio -o -H newc --quiet) >"$WORK/initrd"
}

# The first serial port carries the kernel's log and the status, the second the command's output.
boot() {
    local options
    read -ra options <<<"${GUEST_QEMU_OPTIONS:-}"
    timeout --foreground --kill-after=5 "${GUEST_TIMEOUT:-300}" qemu-system-x86_64 \
        -accel tcg,thread=multi -cpu "${GUEST_CPU:-max}" \
        -smp "${GUEST_SMP:-2}" -m "${GUEST_MEM:-2048}" \
        -nodefaults -display none -nic none -no-reboot "${options[@]}" \
        -kernel "$KERNEL/boot/vmlinuz-$(kernel_version "$KERNEL")" -initrd "$WORK/initrd" \
        -append "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests" \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
        -serial "file:$WORK/console" -serial stdio </dev/null
}

(($# > 0)) || give_up "usage: guest.sh --check | COMMAND [ARGUMENT...]"
check_tools
mkdir -p "$CACHE"
WORK=$(mktemp -d "$CACHE/guest.XXXXXX")
trap 'rm -rf "$WORK"' EXIT
fetch_kernel
[[ $1 != --check ]] || exit 0

make_initrd "$@"
touch "$WORK/console"
boot || true
status=$(sed -n 's/.*GUEST_STATUS=\([0-9]*\).*/\1/p' "$WORK/console")
if [[ -z $status || -n ${GUEST_CONSOLE:-} ]]; then cat "$WORK/console" >&2; fi
[[ -n $status ]] || give_up "the guest crashed, or ran for more than ${GUEST_TIMEOUT:-300} s"
exit "$status"
