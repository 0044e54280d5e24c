#!/bin/sh
# Usage: assemble.sh SM_75_PTX SM_80_PTX
#
# Has NVIDIA's ptxas compile the kernels for each GPU, as the driver would, and fails if any of them
# spills registers or needs a stack.
set -eu

if ! command -v ptxas >/dev/null; then
    echo "ptxas is missing; it comes with the CUDA toolkit" >&2
    exit 1
fi

for gpu in ${GPUS:-75 80 86 89 90 100 120}; do
    ptx=$2
    [ "$gpu" != 75 ] || ptx=$1
    ptxas --gpu-name "sm_$gpu" --warn-on-spills --warn-on-local-memory-usage --warning-as-error \
        --output-file /dev/null "$ptx"
    echo "sm_$gpu: no spills"
done
