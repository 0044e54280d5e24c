"""Runs that are killed again and again, against runs that are left alone."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from runner import Bench, Row

TASKS = ["CartPole-v1", "Acrobot-v1", "MountainCar-v0", "Pendulum-v1"]
SETTINGS = ["--algo", "ppo", "--goal", "none", "--steps", "150000"]


def train_through_kills(bench: Bench, task: str, out: Path) -> int:
    """Returns how many kills it took. Some fall while a checkpoint is being written."""
    saves = ["--out", str(out), "--checkpoint-dir", str(out), "--checkpoint-every", "10ms"]
    command = [str(bench.worker), "train", task, *SETTINGS, *saves]
    lives = random.Random(1)
    kills = 0
    while True:
        try:
            life_s = lives.uniform(0.05, 0.25) * (1 + kills / 20)
            subprocess.run(command, stdout=subprocess.DEVNULL, timeout=life_s, check=True)
            return kills
        except subprocess.TimeoutExpired:
            kills += 1


def policies(folder: Path) -> list[bytes]:
    return [(folder / name).read_bytes() for name in ("policy.triga", "policy.tflite")]


def measure(bench: Bench) -> Iterator[Row]:
    kills, identical = [], 0
    for task in TASKS:
        whole, killed = bench.scratch / task / "whole", bench.scratch / task / "killed"
        bench.train(task, *SETTINGS, "--out", whole)
        kills.append(train_through_kills(bench, task, killed))
        identical += policies(whole) == policies(killed)
    yield Row(
        "Checkpoints",
        "a killed and resumed run ends bit-identical",
        f"{identical} of {len(TASKS)} tasks, each killed at least {min(kills)} times",
        identical == len(TASKS) and min(kills) > 0,
    )
