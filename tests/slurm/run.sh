#!/bin/sh
# Runs real_slurm.py, from the repository's root; `make test-slurm` calls it. Slurm needs root.
# It gets a network with only loopback, and a process tree that dies with the test.
set -eu

if [ "$(id -u)" -ne 0 ]; then
    exec sudo env "TRIGA_BIN=${TRIGA_BIN:-build/bin}" "$0" "$@"
fi

# Slurm's name look-ups fail unless some address other than 127.0.0.1 is configured.
exec unshare --net --uts --pid --mount-proc --kill-child sh -ec '
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo
    hostname localhost
    /usr/bin/python3 -B -m pytest tests/slurm/real_slurm.py "$@"
' sh "$@"
