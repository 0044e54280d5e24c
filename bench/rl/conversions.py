"""PPO's policies with ternary weights, binary weights and spikes, over 100 greedy episodes each."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from runner import Bench, Row, solved

SEEDS = 10
TARGET = "every seed: CartPole 475; Acrobot within 15 of fp32"
Form = dict[str, Any]


def forms(bench: Bench, task: str, *arguments: object) -> list[dict[str, Form]]:
    """Of each run that solved the task."""
    runs = bench.train_seeds(SEEDS, task, "--algo", "ppo", *arguments)
    return [{row["form"]: row for row in run["forms"]} for run in solved(runs)]


def judge(name: str, cartpole: list[Form], acrobot: list[Form], floors: list[float]) -> Row:
    balanced = sum(form["mean_return"] >= 475 for form in cartpole)
    returns = [form["mean_return"] for form in acrobot]
    close = sum(got >= floor for got, floor in zip(returns, floors, strict=True))
    measured = (
        f"CartPole {balanced} of {SEEDS}; Acrobot {close} of {SEEDS}, "
        f"from {min(returns):.0f} to {max(returns):.0f}"
    )
    if len(acrobot) < SEEDS:
        measured += f"; {SEEDS - len(acrobot)} did not solve it in training"
    if "synaptic_operations" in cartpole[0]:
        operations = median(form["synaptic_operations"] for form in cartpole)
        measured += f"; a median of {operations:,.0f} synaptic operations a step on CartPole"
    return Row(name, TARGET, measured, balanced == close == SEEDS)


def measure(bench: Bench) -> Iterator[Row]:
    wanted = ["--as", "ternary,binary,spiking"]
    cartpole = forms(bench, "CartPole-v1", *wanted)
    acrobot = forms(bench, "Acrobot-v1", *wanted)
    floors = [rows["fp32"]["mean_return"] - 15 for rows in acrobot]
    for kind in "ternary", "binary", "spiking":
        converted = [[rows[kind] for rows in task] for task in (cartpole, acrobot)]
        yield judge(f"Converted to {kind}", converted[0], converted[1], floors)

    # Such a run has no twin in floats, so it is held to the median of those that were.
    for kind in "ternary", "binary":
        trained = [
            [rows[kind] for rows in forms(bench, task, "--weights", kind, "--as", kind)]
            for task in ("CartPole-v1", "Acrobot-v1")
        ]
        yield judge(f"Trained {kind}", trained[0], trained[1], [median(floors)] * len(trained[1]))
