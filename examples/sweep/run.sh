#!/bin/sh
# One task for each learning rate and seed. The script travels with the job, so the nodes need no
# shared file system.
set -eu

triga run --sweep lr=0.001,0.01,0.1 --sweep seed=1-2 \
    --input "$(cd "$(dirname "$0")" && pwd)/fit.py" --collect loss.txt --out 'runs/{lr}-{seed}' \
    -- python3 fit.py --lr '{lr}' --seed '{seed}' </dev/null

echo "The losses, best first:"
grep . runs/*/loss.txt | sort -t: -k2 -n
