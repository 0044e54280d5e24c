#!/bin/bash
# Usage: write.sh PROGRAMS_FOLDER MANUAL_FOLDER
# Writes a manual page from the --help of each program and command, so the two cannot disagree.
set -euo pipefail

programs=$1
manual=$2
version=$("$programs/triga" --version)

write_page() {
    local name="$*"
    name=${name// /-}
    "$programs/$1" "${@:2}" --help |
        awk -v name="$name" -v version="$version" -f "$(dirname "$0")/page.awk" >"$manual/$name.1"
    chmod 644 "$manual/$name.1"
}

commands_of() {
    "$programs/$1" "${@:2}" --help | sed -n '/^  triga /d; s/^  \([a-z][a-z-]*\)  *.*/\1/p'
}

install -d "$manual"
for program in triga trigad triga-agent; do
    write_page "$program"
done
for command in $(commands_of triga); do
    write_page triga "$command"
done
for command in $(commands_of triga sim); do
    write_page triga sim "$command"
done
