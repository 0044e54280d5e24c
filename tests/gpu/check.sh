#!/bin/sh
# Usage: check.sh CHECK_CUDA MODELS GRAPHS [RUNNER...]
#
# Checks every golden of every model in the folder MODELS, and that many random graphs.
set -eu

program=$1
models=$2
graphs=$3
shift 3

for folder in "$models"/golden/*; do
    "$@" "$program" goldens "$models/${folder##*/}.tflite" "$folder"/*.input.npy
done
"$@" "$program" graphs "$graphs"
