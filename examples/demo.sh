#!/bin/bash
# Starts a private cluster, runs each kind of job on it, shows what it learned and cleans up.
# `make demo` runs this with TRIGA_BIN set; without it, the installed programs are used.
set -euo pipefail

examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
export PATH="${TRIGA_BIN:+$TRIGA_BIN:}$PATH"
export TRIGA_DIR="$scratch/cluster"
unset TRIGA_SERVER
trap 'triga down --cancel >/dev/null 2>&1 || true; rm -rf "$scratch"' EXIT

cd "$scratch"
cp -r "$examples/digits/digits.tflite" "$examples/digits/images" .

section() {
    printf '\n== %s\n' "$*"
}

show() {
    local word line='$'
    for word; do
        [[ $word == *' '* || $word == *'{'* ]] && word="'$word'"
        line+=" $word"
    done
    echo "$line" >&2
    "$@" </dev/null
}

section "A cluster on this machine"
show triga up --cpus 2 --fpga sim
show triga nodes

section "A command, and a sweep that brings back a file from each task"
show triga run -- echo hello from a node
show triga run --name squares --sweep n=1-4 --collect 'square-{n}.txt' --out results -- \
    awk 'BEGIN { print {n} * {n} > "square-{n}.txt" }'
show grep -r . results

section "A quantised CNN reads digits"
show triga infer digits.tflite images --top 1 --name digits

section "So does the FPGA core's RTL, on a simulated board"
show triga inspect digits.tflite
show triga infer digits.tflite images --top 1 --name digits --on fpga

section "PPO learns to balance a pole"
show triga train CartPole-v1 --algo ppo --name cartpole

section "A mixed queue of work that it has seen, and of work that it has not"
queued=()
for _ in 1 2 3; do
    queued+=("$(show triga submit --name nap -- sleep 0.5)")
done
queued+=("$(show triga infer digits.tflite images --top 1 --name digits --detach)")
queued+=("$(show triga infer digits.tflite images --top 1 --name digits --on fpga --detach)")
queued+=("$(show triga train CartPole-v1 --algo ppo --name cartpole --detach)")
last=$(show triga submit --name nap --after "${queued[0]}" -- sleep 0.5)
show triga why "$last"
show triga wait "${queued[@]}" "$last"

section "Predicted against actual times. Nobody gave it a hint."
show triga jobs --all
show triga policy show
