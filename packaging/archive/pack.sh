#!/bin/bash
# Usage: pack.sh TRIPLET SYSROOT PREFIX ARCHIVE
# Turns the installation in PREFIX into one that runs from any folder and needs nothing of the
# system but a kernel and a shell, and packs it. It reads the programs, and runs none.
set -euo pipefail

triplet=$1 sysroot=$2 prefix=$3 archive=$4

# Loaded at run time, by the C library or by a driver. The system's own would not match our libc.
unnamed_libraries=(libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 libresolv.so.2
    libnss_compat.so.2 libgcc_s.so.1)

needs() {
    LC_ALL=C "$triplet-readelf" --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

loader_of() {
    LC_ALL=C "$triplet-readelf" --segments "$1" | sed -n 's/.*interpreter: .*\/\(.*\)\]/\1/p'
}

# Copies the libraries, and all that they need.
carry() {
    local name source
    for name; do
        [[ ! -e $prefix/lib/$name ]] || continue
        source=$sysroot/usr/lib/$triplet/$name
        [[ -e $source ]] || source=$sysroot/lib/$triplet/$name
        install -D -m 755 "$source" "$prefix/lib/$name"
        # shellcheck disable=SC2046 # Libraries' names are single words.
        carry $(needs "$source")
    done
}

relocate() {
    local program=$1 name=${1##*/} loader
    loader=$(loader_of "$program")
    [[ -n $loader ]] || return 0 # It is static.
    # shellcheck disable=SC2046
    carry "$loader" $(needs "$program")
    mv "$program" "$prefix/libexec/"
    ln "$prefix/lib/$loader" "$prefix/bin/.$name"
    install -m 755 "$(dirname "$0")/launcher.sh" "$program"
}

# The exact versions say where each library's source is to be had.
credit_libraries() {
    local licences=$prefix/share/doc/triga/libraries file package
    for file in "$sysroot"/usr/share/doc/*/copyright; do
        package=$(basename "$(dirname "$file")")
        [[ $package != *lib* || $package == *-dev ]] || install -D -m 644 "$file" "$licences/$package"
    done
    basename -a "$sysroot".apt/archives/*.deb >"$licences/VERSIONS"
}

mkdir "$prefix/libexec"
"$triplet-strip" "$prefix"/bin/*
for program in "$prefix"/bin/*; do
    relocate "$program"
done
carry "${unnamed_libraries[@]}"
credit_libraries
tar --create --gzip --file "$archive" --owner=0 --group=0 --mode=go=u-w --sort=name \
    --directory "$(dirname "$prefix")" "$(basename "$prefix")"
