"""Multi-agent Tag on the CPU, which is the twin of the GPU's."""

from collections.abc import Iterator

from runner import Bench, Row, solved, tally

SEEDS = 5


def measure(bench: Bench) -> Iterator[Row]:
    runs = bench.train_seeds(SEEDS, "Tag-v0", "--algo", "ppo")
    yield Row("Tag on the CPU", "none", tally(len(solved(runs)), runs), None)
