#!/bin/sh
# The account and what is under /var/lib stay even after a purge: they are the users' work.
set -eu
service=@SERVICE@

if [ "$1" = purge ] && command -v deb-systemd-helper >/dev/null; then
    deb-systemd-helper purge "$service.service" >/dev/null || true
fi
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi
