#!/bin/bash
# Installs from a clone of this checkout's HEAD, deletes the clone, and runs the README's examples
# as they stand, from an empty folder. What they see as /usr/local is private to them.
set -euo pipefail

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d -t triga-install.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

git clone --quiet "file://$checkout" "$scratch/clone"
make -C "$scratch/clone" --silent -j"$(nproc)" install DESTDIR="$scratch/root"
rm -rf "$scratch/clone"

# The examples are the block of shell that starts a cluster.
awk '/^```/ { if (block ~ /(^|\n)triga up/) printf "%s", block; block = ""; next }
     { block = block $0 "\n" }' "$scratch/root/usr/local/share/doc/triga/README.md" >"$scratch/examples"
grep -q '^triga infer' "$scratch/examples"

mkdir "$scratch/home"
cd "$scratch/home"
# shellcheck disable=SC2016 # The inner shell expands it.
env -i HOME="$PWD" PATH=/usr/local/bin:/usr/bin:/bin \
    unshare --user --map-root-user --mount --net --pid --fork --kill-child --mount-proc \
    sh -c 'mount --bind "$1/root/usr/local" /usr/local && sh -ex "$1/examples"' sh "$scratch" </dev/null
echo "==== the README's examples ran from an installation"
