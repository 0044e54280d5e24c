"""GUNREAL's auxiliary losses on Acrobot, beside the same learner without them."""

from collections.abc import Iterator

from runner import Bench, Row, Run, median_steps, solved

SEEDS = 10
ACROBOT = ["Acrobot-v1", "--algo", "ppo", "--steps", 150_000]
LOSSES = ["--value-replay", 1, "--reward-prediction", 0.01]
GANGS: dict[str, list[str]] = {"one learner": [], "2 actors": ["--actors", "2"]}


def describe(runs: list[Run]) -> str:
    steps = f", median {median_steps(runs):,.0f} steps" if runs else ""
    return f"{len(runs)} of {SEEDS}{steps}"


def measure(bench: Bench) -> Iterator[Row]:
    for name, gang in GANGS.items():
        helped = solved(bench.train_seeds(SEEDS, *ACROBOT, *gang, *LOSSES))
        plain = solved(bench.train_seeds(SEEDS, *ACROBOT, *gang))
        yield Row(
            f"Auxiliary losses, {name}",
            "most seeds still solve Acrobot",
            f"{describe(helped)}; without them {describe(plain)}",
            len(helped) > SEEDS / 2,
        )
