#!/bin/sh
set -eu
service=@SERVICE@

case $1 in
configure | abort-upgrade | abort-deconfigure | abort-remove) ;;
*) exit 0 ;;
esac

if [ -e "/usr/lib/sysusers.d/$service.conf" ]; then
    systemd-sysusers "$service.conf"
fi

# This is true on a first installation, and false once an admin has disabled the service.
if deb-systemd-helper --quiet was-enabled "$service.service"; then
    deb-systemd-helper enable "$service.service" >/dev/null || true
else
    deb-systemd-helper update-state "$service.service" >/dev/null || true
fi

# An upgrade leaves the old version running until here, so the service is away only for a restart.
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
    deb-systemd-invoke restart "$service.service" || true
fi
