"""Several learners, batched prediction and int8 actors, as processes on this machine."""

from collections.abc import Iterator
from statistics import median

from runner import Bench, Row, Run, median_steps, solved, tally

SEEDS = 10
REPEATS = 3
CARTPOLE = ["CartPole-v1", "--algo", "ppo"]
ENDLESS = [*CARTPOLE, "--goal", "none"]


def describe(runs: list[Run]) -> str:
    return tally(len(solved(runs)), runs)


def learners(bench: Bench) -> Iterator[Row]:
    modes: dict[str, list[str]] = {"synchronous": [], "asynchronous": ["--async"]}
    for name, flags in modes.items():
        runs = bench.train_seeds(SEEDS, *CARTPOLE, "--learners", 2, *flags)
        yield Row(f"Two {name} learners", "solve CartPole", describe(runs), len(solved(runs)) >= 9)


def predictor(bench: Bench) -> Iterator[Row]:
    """As in GA3C, an actor has one environment, and a step is learned from once."""
    run = [*ENDLESS, "--actors", 16, "--envs", 1, "--rollout", 16, "--epochs", 1]
    for width, steps in (64, 40_000), (256, 20_000), (1024, 4000):
        shaped = [*run, "--width", width, "--steps", steps]
        ratio = median(
            bench.train(*shaped, "--predictor")["steps_per_s"]
            / bench.train(*shaped, "--predictor-batch", 1)["steps_per_s"]
            for _ in range(REPEATS)
        )
        yield Row(
            f"Batched prediction, width {width:,}",
            "2 times the steps/s of one request at a time",
            f"{ratio:.2f} times",
            ratio >= 2,
        )


def int8_actors(bench: Bench) -> Iterator[Row]:
    plain = bench.train_seeds(SEEDS, *CARTPOLE, "--actors", 1)
    rounded = bench.train_seeds(SEEDS, *CARTPOLE, "--actors", 1, "--int8")
    ratio = median_steps(rounded) / median_steps(plain)
    yield Row(
        "Int8 actors, CartPole",
        "median within 1.25 times fp32's steps",
        f"{ratio:.2f} times: {describe(rounded)}, against {describe(plain)}",
        ratio <= 1.25 and len(solved(rounded)) >= 9,
    )

    ratio = plain[0]["weights_bytes"] / rounded[0]["weights_bytes"]
    yield Row("Int8 actors, broadcast", "3.5 times smaller", f"{ratio:.2f} times", ratio >= 3.5)

    wide = [*ENDLESS, "--actors", 1, "--width", 1024, "--epochs", 1, "--steps", 4096]
    ratio = median(
        bench.train(*wide)["acting_cpu_s"] / bench.train(*wide, "--int8")["acting_cpu_s"]
        for _ in range(REPEATS)
    )
    yield Row(
        "Int8 actors, width 1,024", "act 1.5 times faster", f"{ratio:.2f} times", ratio >= 1.5
    )


def measure(bench: Bench) -> Iterator[Row]:
    yield from learners(bench)
    yield from predictor(bench)
    yield from int8_actors(bench)
