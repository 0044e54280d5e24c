"""PPO in fixed point, here and on an emulated Cortex-A53."""

from collections.abc import Iterator
from statistics import median

from runner import Bench, Row, solved, tally

SEEDS = 10
SHORT = ["--algo", "fixar", "--width", 24, "--narrow-after", 2048, "--steps", 6144]
TASKS = ["CartPole-v1", "Acrobot-v1", "MountainCar-v0", "Pendulum-v1"]


def is_same_on_arm(bench: Bench, task: str, *arguments: object) -> bool:
    emulator = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", bench.build / "sysroot/arm64"]
    worker = bench.build / "arm64/bin/triga-worker"
    here, there = bench.scratch / "here", bench.scratch / "there"
    bench.train(task, *arguments, "--out", here)
    bench.run(*emulator, worker, "train", task, *arguments, "--out", there, "--json")
    return (here / "policy.triga").read_bytes() == (there / "policy.triga").read_bytes()


def measure(bench: Bench) -> Iterator[Row]:
    runs = bench.train_seeds(SEEDS, "CartPole-v1", "--algo", "fixar")
    count = len(solved(runs, 200_000))
    cpu_s = median(run.cpu_s for run in runs)
    yield Row(
        "FIXAR, CartPole",
        "8 of 10 seeds within 200,000 steps",
        f"{tally(count, runs)}, {cpu_s:.1f} CPU s",
        count >= 8,
    )

    whole = is_same_on_arm(bench, "CartPole-v1", "--algo", "fixar")
    short = sum(is_same_on_arm(bench, task, *SHORT) for task in TASKS)
    yield Row(
        "FIXAR on Arm, under qemu",
        "the same bits as on x86-64",
        f"a whole run of CartPole: {'the same' if whole else 'not the same'}; "
        f"short runs: {short} of {len(TASKS)} tasks",
        whole and short == len(TASKS),
    )
