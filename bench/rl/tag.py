"""Multi-agent Tag on the CPU, which is the twin of the GPU's."""

from collections.abc import Iterator
from statistics import median

from runner import Bench, Row, solved

SEEDS = 5


def measure(bench: Bench) -> Iterator[Row]:
    runs = bench.train_seeds(SEEDS, "Tag-v0", "--algo", "ppo")
    steps = median(run["steps"] for run in runs)
    yield Row(
        "Tag on the CPU", "none", f"{len(solved(runs))} of {SEEDS}; median {steps:,.0f} steps", None
    )
