"""PPO against Stable-Baselines3's, in turns on one core, and then in Gymnasium's own CartPole.

triga is charged for its whole process, and Stable-Baselines3 only for learning.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from runner import Bench, Row, Run, median_steps, solved

SEEDS = [1, 2, 3]
PYTHON = Path(os.environ["SB3_PYTHON"]).absolute()
SCRIPT = Path(__file__).parents[1] / "time_sb3.py"


def race(bench: Bench) -> tuple[list[Run], list[Run]]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    ours, theirs = [], []
    for seed in SEEDS:
        out = bench.scratch / str(seed)
        ours.append(bench.train("CartPole-v1", "--algo", "ppo", "--seed", seed, "--out", out))
        theirs.append(bench.run(PYTHON, SCRIPT, seed))
    os.sched_setaffinity(0, cores)
    return ours, theirs


def describe(runs: list[Run], cpu_s: float) -> str:
    steps = median_steps(runs)
    return f"{len(solved(runs))} of {len(runs)} seeds, median {steps:,.0f} steps, {cpu_s:.3g} CPU s"


def measure(bench: Bench) -> Iterator[Row]:
    ours, theirs = race(bench)
    our_s = median(run.cpu_s for run in ours)
    their_s = median(run["cpu_s"] for run in theirs)
    yield Row(
        "PPO against Stable-Baselines3",
        "solves CartPole 30 times sooner",
        f"{their_s / our_s:.0f} times: {describe(ours, our_s)}; "
        f"against {describe(theirs, their_s)}",
        their_s >= 30 * our_s and solved(ours) == ours,
    )

    venv = {**os.environ, "VIRTUAL_ENV": str(PYTHON.parents[1])}
    play = [bench.worker, "eval", "--json"]
    least = min(
        bench.run(*play, folder, "gymnasium:CartPole-v1", env=venv)["mean_return"]
        for folder in bench.scratch.iterdir()
    )
    yield Row(
        "PPO's policies in Gymnasium",
        "475 over 100 episodes",
        f"{least:.1f}, for the worst of {len(SEEDS)} seeds",
        least >= 475,
    )
