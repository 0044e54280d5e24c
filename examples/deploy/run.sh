#!/bin/sh
# Usage: run.sh [DEVICE]
# Trains a controller, checks that it still works in 8-bit integers, and runs it as a control loop
# would. DEVICE is cpu, gpu or fpga; `triga up --fpga sim` provides a simulated board.
set -eu
device=${1:-cpu}

triga train CartPole-v1 --algo ppo --out cartpole
triga eval cartpole/policy.tflite --episodes 10

echo "A pole that falls to the right, and one that falls to the left, get these pushes:"
printf '0 0 0.1 1\n0 0 -0.1 -1\n' |
    triga run --on "$device" --input cartpole/policy.tflite \
        -- triga-worker pipe cartpole/policy.tflite --on "$device"
