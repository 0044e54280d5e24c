"""Fits a line by gradient descent, and writes its loss to loss.txt."""

import argparse
import random
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lr", type=float, required=True)
parser.add_argument("--seed", type=int, required=True)
options = parser.parse_args()

rng = random.Random(options.seed)
points = [(x, 3 * x + rng.gauss(0, 0.1)) for x in (rng.uniform(-1, 1) for _ in range(200))]
slope = 0.0
for x, y in points:
    slope -= options.lr * (slope * x - y) * x

loss = sum((slope * x - y) ** 2 for x, y in points) / len(points)
Path("loss.txt").write_text(f"{loss:.6f}\n")
