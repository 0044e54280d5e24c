#!/bin/sh
# Usage: install-packages.sh PURPOSE...
# Installs those packages of debian-packages.txt that serve the purposes and are missing. Says
# nothing, and needs no privilege, when there are none.
set -eu

list=$(dirname "$0")/debian-packages.txt

# The names are single words, and are meant to be split.
# shellcheck disable=SC2086
main() {
    wanted=$(for purpose; do
        awk -v purpose="$purpose" '$1 == purpose { print $2 }' "$list"
    done | sort -u)

    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed for you." >&2
        echo "If the next step fails, install your system's equivalents of:" $wanted >&2
        return
    fi

    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
    missing=$(echo "$wanted" | grep -Fxv -e "$installed" || true)
    [ -n "$missing" ] || return 0

    if [ "$(id -u)" -eq 0 ]; then
        as_root=
    elif command -v sudo >/dev/null; then
        as_root=sudo
    else
        echo "Packages are missing, and there is no sudo. As root, run:" >&2
        echo "  apt-get update && apt-get install" $missing >&2
        return 1
    fi

    echo "Installing missing packages${as_root:+ with sudo}:" $missing
    apt_get="$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300"
    # One unreachable source fails the update, though the packages may come from another.
    $apt_get update || echo "Going on with the package lists at hand." >&2
    $apt_get install -y --no-install-recommends $missing
}

main "$@"
