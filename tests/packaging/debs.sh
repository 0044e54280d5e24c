#!/bin/bash
# Usage: debs.sh PACKAGE.deb...
# Boots a fresh Debian 12 under systemd-nspawn, with a private network, and runs in-machine.sh
# there. Needs root. ../debian-tree.sh says how to choose where Debian comes from.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
((EUID == 0)) || {
    echo "debs.sh: needs root, for a container" >&2
    exit 2
}

scratch=$(mktemp -d -t triga-debs.XXXXXX)
root=$scratch/root
cgroup=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)/${scratch##*/}

clean_up() {
    if [[ -d $cgroup ]]; then
        echo 1 >"$cgroup/cgroup.kill"
        while grep -q 'populated 1' "$cgroup/cgroup.events"; do sleep 0.1; done
        find "$cgroup" -depth -type d -delete
    fi
    rm -rf --one-file-system "$scratch"
}
trap clean_up EXIT

# The machine has no network, so what the packages depend on is fetched now, and installed there.
prepare() {
    "$here/../debian-tree.sh" "$root"
    install -D -t "$root/check" "$@" "$here/in-machine.sh"
    unshare --mount --pid --fork --mount-proc="$root/proc" \
        chroot "$root" env DEBIAN_FRONTEND=noninteractive sh -ec '
            apt-get -qq update
            apt-get -qq install --no-install-recommends systemd systemd-sysv dbus
            apt-get -qq install --no-install-recommends --download-only /check/*.deb' >/dev/null
    cat >"$root/etc/systemd/system/check.service" <<END
[Unit]
Wants=multi-user.target
After=multi-user.target
SuccessAction=exit
FailureAction=exit

[Service]
Type=oneshot
ExecStart=/check/in-machine.sh
StandardOutput=file:/check/log
TimeoutStartSec=10min
END
}

# In a cgroup and namespaces of its own, so that the host need not run systemd.
boot() (
    echo "$BASHPID" >"$cgroup/cgroup.procs"
    # shellcheck disable=SC2016 # The inner shell expands it.
    exec unshare --mount --cgroup --pid --fork --mount-proc sh -ec '
        mount -t tmpfs tmpfs /run
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        systemd-nspawn --quiet --directory="$1" --machine=triga-check --register=no --keep-unit \
            --private-network --link-journal=no --console=pipe --boot systemd.unit=check.service
        ' sh "$root" </dev/null >"$scratch/console" 2>&1
)

prepare "$@"
mkdir "$cgroup"
status=0
boot || status=$?
cat "$root/check/log" || cat "$scratch/console"
((status == 0)) && grep -q '^==== all passed' "$root/check/log"
