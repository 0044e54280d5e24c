#!/bin/bash
# Usage: fresh-machine.sh [MAKE_TARGET...]        (default: demo test)
# Makes the targets in a clone of this checkout's HEAD, on a Debian 12 that has only make and git.
# Needs root and debootstrap. It works in a scratch folder under TMPDIR, and removes it.
# debian-tree.sh says how to choose where Debian comes from.
set -euo pipefail

die() {
    echo "fresh-machine.sh: $*" >&2
    exit 2
}

# Runs in the new namespaces, whose mounts and processes all end when it does.
run_in_tree() {
    local root=$1 target
    shift
    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount -t sysfs -o ro sysfs "$root/sys"
    mount --rbind /dev "$root/dev"
    for target; do
        echo "==== make $target"
        chroot "$root" env -i HOME=/root USER=root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
            ${http_proxy:+"http_proxy=$http_proxy"} make -C /root/triga "$target"
    done
}

((EUID == 0)) || die "needs root, for chroot and namespaces"
(($# > 0)) || set -- demo test

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d -t triga-fresh.XXXXXX)
trap 'rm -rf --one-file-system "$scratch"' EXIT

"$checkout/tests/debian-tree.sh" "$scratch/root"
git clone --quiet --no-hardlinks "$checkout" "$scratch/root/root/triga"
export -f run_in_tree
unshare --mount --propagation private --pid --fork --kill-child \
    bash -euc 'run_in_tree "$@"' bash "$scratch/root" "$@"
echo "==== passed on a fresh Debian 12: $*"
