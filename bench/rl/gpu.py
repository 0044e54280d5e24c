"""PPO on a GPU, if this machine has a real one. The kit of `make gpu-kit` runs this too."""

import json
import os
import subprocess
from collections.abc import Iterator
from statistics import median

from runner import Bench, Row, solved

SEEDS = 5
BATCH = ["--algo=ppo", "--envs=4096", "--rollout=32", "--minibatch=16384"]
TIMED_STEPS = 200_000_000
CPU_TIMED_STEPS = 500_000

SPEED = ("PPO on a GPU, speed", "CartPole on an H100: 20M training steps/s; 60M aimed for")
SOLVING = ("PPO on a GPU, CartPole", "the same configuration solves it within 2 s")
TAG = ("Tag on a GPU", "none")


def self_test(bench: Bench) -> dict[str, str]:
    gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
    command = [str(bench.worker), "self-test", "--gpu", gpu, "--json"]
    verdict: dict[str, str] = json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    )
    return verdict


def rate(bench: Bench, task: str, device: str, steps: int) -> float:
    run = bench.train(task, *BATCH, "--on", device, "--goal=none", "--steps", steps)
    return float(run["steps_per_s"])


def measure_gpu(bench: Bench, model: str) -> Iterator[Row]:
    speed = rate(bench, "CartPole-v1", "gpu", TIMED_STEPS)
    met = speed >= 20e6 if "H100" in model else None
    yield Row(*SPEED, f"{speed / 1e6:.1f}M on the {model}; 64×64, 4 epochs", met)

    runs = bench.train_seeds(SEEDS, "CartPole-v1", *BATCH, "--on=gpu", "--steps=40000000")
    wall_s = median(run.wall_s for run in runs)
    training_s = median(run["steps"] / run["steps_per_s"] for run in runs)
    yield Row(
        *SOLVING,
        f"{len(solved(runs))} of {SEEDS}; median {wall_s:.2f} s, {training_s:.2f} s of it training",
        len(solved(runs)) == SEEDS and wall_s <= 2,
    )

    speed = rate(bench, "Tag-v0", "gpu", TIMED_STEPS)
    ratio = speed / rate(bench, "Tag-v0", "cpu", CPU_TIMED_STEPS)
    yield Row(*TAG, f"{speed / 1e6:.1f}M taggers' steps/s, {ratio:.0f} times one core", None)


def measure(bench: Bench) -> Iterator[Row]:
    verdict = self_test(bench)
    error = verdict.get("error", "")
    lacks_gpu = "cannot load CUDA" in error or " in init: " in error
    if lacks_gpu or verdict.get("model") == "simulated GPU":
        for row in SPEED, SOLVING, TAG:
            yield Row(*row, "not measured: there is no real GPU", None)
    elif error:
        yield Row("PPO on a GPU", "the self-test passes", error, False)
    else:
        yield from measure_gpu(bench, verdict["model"])
