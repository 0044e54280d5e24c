"""PPO on one core, with its default settings."""

from collections.abc import Iterator
from statistics import median

from runner import Bench, Row, solved, tally

SEEDS = 10


def measure(bench: Bench) -> Iterator[Row]:
    runs = bench.train_seeds(SEEDS, "CartPole-v1", "--algo", "ppo")
    count = len(solved(runs, 100_000))
    cpu_s = median(run.cpu_s for run in runs)
    yield Row(
        "PPO, CartPole",
        "9 of 10 seeds within 100,000 steps; median under 1 CPU s",
        f"{tally(count, runs)}, {cpu_s:.2f} CPU s",
        count >= 9 and cpu_s < 1,
    )
    rate = median(run["steps"] / run.cpu_s for run in runs)
    yield Row("PPO, speed", "150,000 steps/s on a core", f"{rate:,.0f}", rate >= 150_000)
