#!/bin/bash
# Usage: sysroot.sh ARCHITECTURE FOLDER
# Unpacks another architecture's libraries and headers into FOLDER, to cross-compile against. It
# needs no privilege, and changes nothing in this machine's own apt or dpkg.
#
# The packages are those of this machine's release, from its apt sources. Where those lack the
# architecture, as Ubuntu's main archive lacks Arm, name a file that has it in APT_SOURCES.
set -euo pipefail

architecture=$1
mkdir -p "$2"
root=$(realpath "$2")
state=$root.apt
mkdir -p "$state"/{lists,archives}/partial
touch "$state/status"

apt=(apt-get -qq
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state" -o Debug::NoLocking=true -o Acquire::Languages=none
    -o "APT::Sandbox::User=$(id -un)")
if [[ -n ${APT_SOURCES-} ]]; then
    apt+=(-o "Dir::Etc::SourceList=$(realpath "$APT_SOURCES")" -o Dir::Etc::SourceParts=-)
fi

# The libraries among the build's packages, less those that only the server needs.
mapfile -t packages < <(awk '$1 == "build" && $2 ~ /-dev$/ && $2 !~ /xgboost/ { print $2 }' \
    "$(dirname "$0")/../debian-packages.txt")

# One unreachable source fails the update, though the packages may come from another.
"${apt[@]}" update || echo "Going on with the package lists at hand." >&2
"${apt[@]}" install -y --download-only --no-install-recommends "${packages[@]}"
"${apt[@]}" autoclean
for package in "$state"/archives/*.deb; do
    dpkg-deb -x "$package" "$root"
done

# Newer releases keep everything under /usr, while their linker scripts still say /lib.
[[ -e $root/lib ]] || ln -s usr/lib "$root/lib"

# A link to /lib/... would lead to this machine's own libraries.
find "$root" -type l -lname '/*' -printf '%p\0%l\0' |
    while IFS= read -r -d '' link && IFS= read -r -d '' target; do
        ln -sfnr "$root$target" "$link"
    done
