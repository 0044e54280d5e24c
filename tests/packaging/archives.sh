#!/bin/bash
# Usage: archives.sh ARCHIVE...
# Each archive's agent joins this build's daemon and runs an inference job for the archive's own
# triga. The results must be the bytes that this build's agent gives. Other architectures run under
# qemu, with no library but what they carry; that needs Linux 6.7, for a private binfmt_misc.
set -euo pipefail

if [[ -z ${IN_NAMESPACES-} ]]; then
    IN_NAMESPACES=1 exec unshare --user --map-root-user --mount --net \
        --pid --fork --kill-child --mount-proc "$0" "$@"
fi

checkout=$(cd "$(dirname "$0")/../.." && pwd)
mapfile -t archives < <(realpath "$@")
bin=${TRIGA_BIN:-$checkout/build/bin}
scratch=$(mktemp -d -t triga-archives.XXXXXX)
trap '(($? == 0)) || tail "$scratch"/*.log >&2; rm -rf "$scratch"' EXIT
export TRIGA_DIR=$scratch/cluster
unset TRIGA_SERVER

# Usage: emulate PROGRAM ELF_CLASS ELF_MACHINE
emulate() {
    local skipped='\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00'
    printf '%s' ":$1:M::\\x7fELF$2$skipped$3\\x00:\\xff\\xff\\xff\\xff\\xff$skipped\\xff\\xff:$(command -v "$1"):F" \
        >/proc/sys/fs/binfmt_misc/register
}

# Usage: infer_with TRIGA NODE
infer_with() {
    local triga=$1 node=$2 model
    cd "$checkout"
    {
        # Decoding and resizing, and then every operator on both types.
        "$triga" infer examples/digits/digits.tflite examples/digits/images \
            tests/fixtures/images/{rgb.png,rgb.bmp,progressive.jpg,orientation_6.jpg} \
            --logits --on "node=$node" --out "$scratch/$node.out"
        for model in tests/fixtures/models/*.tflite; do
            "$triga" infer "$model" "${model%.tflite}.input.npy" --on "node=$node" \
                --out "$scratch/$node.out"
        done
    } >"$scratch/$node-infer.log" 2>&1
}

# Usage: start_agent PROGRAM NODE
start_agent() {
    read -r < <("$1" --server "ipc://$TRIGA_DIR/trigad.sock" --dir "$scratch/$2" --name "$2" \
        --cpus 1 --ready-fd 3 3>&1 >"$scratch/$2.log" 2>&1)
}

mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
emulate qemu-aarch64 '\x02' '\xb7'
emulate qemu-arm '\x01' '\x28'

read -r < <("$bin/trigad" --dir "$TRIGA_DIR" --ready-fd 3 3>&1 >"$scratch/trigad.log" 2>&1)
start_agent "$bin/triga-agent" native
infer_with "$bin/triga" native

for archive in "${archives[@]}"; do
    node=$(basename "${archive##*-}" .tar.gz)
    folder="$scratch/any folder/$node"
    mkdir -p "$folder"
    tar -x -f "$archive" -C "$folder"
    start_agent "$folder/triga/bin/triga-agent" "$node"
    maps=/proc/$(<"$scratch/$node/triga-agent.pid")/maps
    if [[ $node == "$(dpkg --print-architecture)" ]] && grep 'libc\.so' "$maps" | grep -v "$folder"; then
        echo "The $node agent uses the system's C library." >&2
        exit 1
    fi
    [[ $("$folder/triga/bin/triga" run --on "node=$node" -- echo hello </dev/null) == hello ]]
    infer_with "$folder/triga/bin/triga" "$node"
    diff -r "$scratch/native.out" "$scratch/$node.out"
    echo "==== $node gives the same bytes in $(find "$scratch/$node.out" -type f | wc -l) files"
done
