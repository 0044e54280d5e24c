#!/bin/sh
set -eu
service=@SERVICE@

if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
    deb-systemd-invoke stop "$service.service" || true
fi
