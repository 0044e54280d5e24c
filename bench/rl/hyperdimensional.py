"""HDQL and HDPG on one core, with their default settings."""

from collections.abc import Iterator
from statistics import median

from runner import Bench, Row, median_steps, solved, tally

SEEDS = 10


def cartpole(bench: Bench) -> Row:
    runs = bench.train_seeds(SEEDS, "CartPole-v1", "--algo", "hdql", "--steps", 40_000)
    count = sum(run.cpu_s <= 1 for run in solved(runs))
    cpu_s = median(run.cpu_s for run in runs)
    return Row(
        "HDQL, CartPole",
        "9 of 10 seeds within 40,000 steps and 1 CPU s",
        f"{tally(count, runs)}, {cpu_s:.2f} CPU s",
        count >= 9,
    )


def harder_task(bench: Bench, task: str, budget: int) -> Row:
    runs = bench.train_seeds(SEEDS, task, "--algo", "hdql", "--steps", budget)
    count = len(solved(runs))
    return Row(
        f"HDQL, {task.split('-')[0]}",
        f"7 of 10 seeds within {budget:,} steps",
        tally(count, runs),
        count >= 7,
    )


def pendulum(bench: Bench) -> Row:
    runs = bench.train_seeds(SEEDS, "Pendulum-v1", "--algo", "hdpg")
    count = sum(run["episodes"] <= 300 for run in solved(runs))
    return Row(
        "HDPG, Pendulum",
        "9 of 10 seeds within 300 episodes",
        f"{count} of {SEEDS}; median {median(run['episodes'] for run in runs):,.0f} episodes",
        count >= 9,
    )


def several_learners(bench: Bench) -> Row:
    options = ["Acrobot-v1", "--algo", "hdql", "--steps", 100_000]
    alone = median_steps(bench.train_seeds(20, *options))
    each = median_steps(bench.train_seeds(20, *options, "--learners", 4)) / 4
    return Row(
        "HDQL, four learners, Acrobot",
        "over 20 seeds, median steps for each at most half of a lone one's",
        f"{each:,.0f} against {alone:,.0f}",
        each <= alone / 2,
    )


def measure(bench: Bench) -> Iterator[Row]:
    yield cartpole(bench)
    yield harder_task(bench, "Acrobot-v1", 100_000)
    yield harder_task(bench, "MountainCar-v0", 150_000)
    yield several_learners(bench)
    yield pendulum(bench)
