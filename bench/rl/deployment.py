"""An exported CartPole policy on the simulated board: the core's RTL, under the real driver."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from runner import Bench, Row

OBSERVATIONS = 10_000
BOARD = {**os.environ, "TRIGA_FPGA": "sim"}


def answers(bench: Bench, model: Path, inputs: bytes, *flags: str) -> list[bytes]:
    """Both logits and the action, for each observation."""
    command = [str(bench.worker), "pipe", str(model), "--binary", "--all", *flags]
    said = subprocess.check_output(command, input=inputs, env=BOARD)
    size = len(said) // OBSERVATIONS
    return [said[at : at + size] for at in range(0, len(said), size)]


def measure(bench: Bench) -> Iterator[Row]:
    bench.train("CartPole-v1", "--algo", "ppo", "--out", bench.scratch)
    model = bench.scratch / "policy.tflite"

    noise = np.random.default_rng(1).normal(0, [1, 1, 0.1, 1], (OBSERVATIONS, 4))
    inputs = noise.astype(np.float32).tobytes()
    wanted = answers(bench, model, inputs, "--backend", "reference")
    got = answers(bench, model, inputs, "--on", "fpga")
    equal = sum(a == b for a, b in zip(wanted, got, strict=True))
    yield Row(
        "Policy on the simulated FPGA",
        "equals the C integer model on 10,000 observations",
        f"{equal:,} are equal",
        equal == OBSERVATIONS,
    )

    score = bench.run(bench.worker, "eval", model, "--on", "fpga", "--json", env=BOARD)
    yield Row(
        "Closed loop on the simulated FPGA",
        "CartPole 475",
        f"{score['mean_return']:.1f} over {score['episodes']} episodes",
        score["mean_return"] >= 475 and score["device"] == "fpga",
    )
