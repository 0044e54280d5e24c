#!/bin/bash
# Usage: build.sh PACKAGE VERSION ROOT OUTPUT_FOLDER
# Makes a Debian package of the files that have been installed below ROOT. Its dependencies on
# libraries are read from the programs; if it has units, it gets the scripts that look after them.
set -euo pipefail
umask 022

package=$1 version=$2 root=$(realpath "$3") output=$4
here=$(cd "$(dirname "$0")" && pwd)
mapfile -t binaries < <(find "$root/usr" -type f \( -path '*/usr/bin/*' -o -name '*.so' \))

# dpkg-shlibdeps insists on being run in a source package.
library_dependencies() (
    cd "$(mktemp -d)"
    trap 'rm -rf "$PWD"' EXIT
    mkdir debian
    touch debian/control
    for program in "${binaries[@]}"; do
        [[ $(readelf --dynamic "$program") != *NEEDED* ]] || dynamic+=("$program")
    done
    dpkg-shlibdeps -O "${dynamic[@]}" | sed 's/^shlibs:Depends=//'
)

write_control() {
    local libraries
    libraries=$(library_dependencies)
    cat <<END
Package: $package
Source: triga
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEB_MAINTAINER:-The triga project <root@localhost>}
Installed-Size: $(du -sk "$root" | cut -f 1)
Section: admin
Priority: optional
END
    sed -e "s/@VERSION@/$version/g" -e "s/@LIBRARIES@/$libraries/" "$here/$package.control"
}

write_scripts() {
    local service=$1 script units
    units=$(cd "$root/lib/systemd/system" && echo *.service)
    for script in postinst prerm postrm; do
        sed "s/@SERVICE@/$service/; s/@UNITS@/$units/" "$here/$script.sh" >"$root/DEBIAN/$script"
        chmod 755 "$root/DEBIAN/$script"
    done
    find "$root/etc" -type f -printf '/etc/%P\n' >"$root/DEBIAN/conffiles"
}

strip "${binaries[@]}"
install -D -m 644 "$here/copyright" "$root/usr/share/doc/$package/copyright"
mkdir "$root/DEBIAN"
write_control >"$root/DEBIAN/control"
for config in "$root"/etc/triga/*.yaml; do
    [[ ! -e $config ]] || write_scripts "$(basename "$config" .yaml)"
done
(cd "$root" && find . -type f ! -path './DEBIAN/*' ! -path './etc/*' -printf '%P\0' |
    xargs -0 md5sum >DEBIAN/md5sums)
chmod -R go=u-w "$root"
dpkg-deb --root-owner-group --build "$root" "$output"
