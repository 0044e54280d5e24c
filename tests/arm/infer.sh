#!/bin/bash
# Usage: infer.sh NATIVE_CHECK_INFER ARM_COMMAND...
# Checks that the NEON kernels, run by an emulator, give the bytes that this machine's reference
# back end gives, and that pictures become the same tensors on both.
set -euo pipefail

native=$1
shift
arm=("$@")
shared=../shared
rows=$(mktemp)
trap 'rm -f "$rows"' EXIT

# Usage: compare MODEL INPUT...
compare() {
    TRIGA_CPU_KERNELS=neon "${arm[@]}" cpu "$@" >"$rows"
    "$native" reference "$@" | diff - "$rows"
    echo "$(basename "$1"): the same tensors and outputs, inputs: $(($# - 1))"
}

"${arm[@]}" graphs 500

for model in tests/fixtures/models/*.tflite; do
    compare "$model" "${model%.tflite}.input.npy"
done
compare examples/digits/digits.tflite examples/digits/images/* tests/fixtures/images/*.{jpg,png,bmp}

if [[ ! -d $shared/models ]]; then
    echo "Skipped the real models and photos, which would be in $shared."
    exit 0
fi
for model in "$shared"/models/*.tflite; do
    golden=$shared/models/golden/$(basename "$model" .tflite)
    compare "$model" "$golden"/*.input.npy
    tail -n +2 "$golden/cases.tsv" | while read -r name input output _; do
        grep -qxF "$golden/$name.input.npy"$'\t'"$input"$'\t'"$output" "$rows" ||
            { echo "$name does not give the golden bytes" >&2 && exit 1; }
    done
done
compare "$shared/models/mobilenet_v2_1.0_224_quant.tflite" "$shared"/images/*.{jpg,png,bmp}
