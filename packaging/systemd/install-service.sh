#!/bin/sh
# Usage: install-service.sh trigad|triga-agent|triga-dashboard
# Has systemd run the service from the installation that this script is part of, now and at each
# boot. Run it again after an upgrade; a configuration file that exists is left as it is.
#
# With DESTDIR it only writes the files, as a package has them.
set -eu
umask 022

here=$(dirname "$(readlink -f "$0")")
programs=$(readlink -f "$here/../../../bin")
prefix=${programs%/bin}
root=${DESTDIR:+$(readlink -f "$DESTDIR")}
prefix=${prefix#"$root"}
if [ -n "$root" ]; then
    unit_folder=$root/lib/systemd/system
    account_folder=$root/usr/lib/sysusers.d
else
    unit_folder=/etc/systemd/system
    account_folder=/etc/sysusers.d
fi

die() {
    echo "install-service.sh: $*" >&2
    exit 2
}

install_unit() {
    mkdir -p "$unit_folder"
    sed "s|@PREFIX@|$prefix|g" "$here/$1" >"$unit_folder/$1"
}

# The file is printed by the program, so it has every option that this version has.
install_config() {
    config=$root/etc/triga/$service.yaml
    [ ! -e "$config" ] || return 0
    mkdir -p "$root/etc/triga"
    "$programs/$service" "$@" --print-config >"$config.new"
    mv "$config.new" "$config"
}

install_account() {
    install -D -m 644 "$here/$service.sysusers" "$account_folder/$service.conf"
    [ -n "$root" ] || systemd-sysusers "$service.conf"
}

service=${1-}
case $prefix in
*[!A-Za-z0-9/._+-]*) die "a unit cannot name '$prefix'; move it to a path such as /opt/triga" ;;
esac
[ -n "$root" ] || [ "$(id -u)" -eq 0 ] || die "run this as root"

case $service in
trigad)
    install_config --dir /var/lib/triga --socket /run/triga/trigad.sock
    install_account
    ;;
triga-agent)
    install_config --system --cgroup /sys/fs/cgroup/system.slice/triga-jobs.service
    install_unit triga-jobs.service
    ;;
triga-dashboard)
    install_config --db /var/lib/triga/metrics.db
    install_account
    ;;
*)
    die "name the service: trigad, triga-agent or triga-dashboard"
    ;;
esac
install_unit "$service.service"

if [ -z "$root" ]; then
    systemctl daemon-reload
    systemctl enable "$service.service"
    systemctl restart "$service.service"
fi
