"""The built-in tasks: their speed with random actions, and their agreement with Gymnasium."""

import re
import subprocess
from collections.abc import Iterator

from runner import Bench, Row

STEPS = 10_000_000
TASKS = ["CartPole-v1", "MountainCar-v0", "Pendulum-v1", "Acrobot-v1"]


def measure(bench: Bench) -> Iterator[Row]:
    rates = [bench.run(bench.build / "bench/time-envs", t, STEPS)["steps_per_s"] for t in TASKS]
    yield Row(
        "Environments, speed",
        "CartPole: 30 million steps/s on a core",
        ", ".join(f"{task} {rate / 1e6:.0f}M" for task, rate in zip(TASKS, rates, strict=True)),
        rates[0] >= 30e6,
    )

    command = [str(bench.build / "unit/rl"), "--filter=golden/*", "--tap=-"]
    report = subprocess.run(command, capture_output=True, text=True, check=False)
    passed = len(re.findall(r"^ok - golden::(?!.*SKIP)", report.stdout + report.stderr, re.M))
    yield Row(
        "Environments, dynamics",
        "every step recorded from Gymnasium agrees",
        f"{passed} of {len(TASKS)} tasks",
        passed == len(TASKS),
    )
