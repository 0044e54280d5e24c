#!/bin/bash
# Usage: debian-tree.sh FOLDER
# Puts a Debian 12 that has only make and git in FOLDER. Needs root.
#
#   DEBIAN_MIRROR   where to fetch Debian from, in place of debootstrap's default
#   DEBIAN_TREE     a tree to copy instead of fetching one, left by
#                   debootstrap --variant=minbase --include=make,git bookworm FOLDER
set -euo pipefail

root=$1
if [[ -n ${DEBIAN_TREE-} ]]; then
    cp -a "$DEBIAN_TREE/." "$root"
elif command -v debootstrap >/dev/null; then
    debootstrap --variant=minbase --include=make,git bookworm "$root" \
        ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
else
    echo "debian-tree.sh: needs debootstrap: apt-get install debootstrap" >&2
    exit 2
fi
cp --remove-destination /etc/hosts /etc/resolv.conf "$root/etc/"
