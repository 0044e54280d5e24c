#!/bin/sh
set -eu
units='@UNITS@'

if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
    # shellcheck disable=SC2086 # The names are meant to be split.
    deb-systemd-invoke stop $units || true
fi
