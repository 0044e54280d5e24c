#!/bin/bash
# Usage: pack.sh FOLDER MODELS PROGRAM...
#
# Makes a folder that kit.sh can run from, on any machine of this architecture with NVIDIA's driver.
set -euo pipefail

kit=$1 models=$2
shift 2
here=$(dirname "$0")
if [[ ! -d $models/golden ]]; then
    echo "the kit needs the models and their goldens, in $models" >&2
    exit 1
fi

rm -rf "$kit"
mkdir -p "$kit"/{bin,lib,libc,libexec,models}
install -m 755 "$here/kit.sh" "$kit/run.sh"
cp "$here/check.sh" "$here"/../../bench/{infer_gpu.py,rl/runner.py,rl/gpu.py} "$kit"
cp -r --no-preserve=mode "$models"/{*.tflite,LICENSE*,golden} "$kit/models"
for program; do
    install -s "$program" "$kit/libexec"
    install -m 755 "$here/launcher.sh" "$kit/bin/${program##*/}"
done

ldd "$@" | grep -o '/[^ ]* (0x' | cut -d ' ' -f 1 | sort -u | while read -r library; do
    case ${library##*/} in
    ld-linux*) cp "$library" "$kit/libc/loader" ;;
    # The driver needs the rest of the C library, and they must match.
    libc.so.6) cp "${library%/*}"/lib{c.so.6,m.so.6,dl.so.2,pthread.so.0,rt.so.1} "$kit/libc" ;;
    libm.so.6) ;;
    *) cp "$library" "$kit/lib" ;;
    esac
done
echo "Copy $kit to a machine with a GPU, and run its run.sh."
