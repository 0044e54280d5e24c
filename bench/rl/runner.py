"""Measures the techniques of reinforcement learning against their targets.

Usage: runner.py BUILD_FOLDER TECHNIQUE...

A technique is a module in this folder whose measure(bench) yields rows. This prints them as the
table of docs/training.md, and exits 1 if a target is missed.
"""

import importlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any


@dataclass
class Row:
    technique: str
    target: str
    measured: str
    met: bool | None  # None if there is no target, or this machine cannot measure it


@dataclass
class Run:
    """A program that printed one JSON object. Its keys are read as run["steps"]."""

    result: dict[str, Any]
    cpu_s: float
    wall_s: float

    def __getitem__(self, key: str) -> Any:
        return self.result[key]


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Bench:
    build: Path
    scratch: Path  # an empty folder for each technique

    @property
    def worker(self) -> Path:
        return self.build / "bin/triga-worker"

    def run(self, *command: object, env: Mapping[str, str] | None = None) -> Run:
        words = list(map(str, command))
        cpu_s, wall_s = children_cpu_s(), time.monotonic()
        done = subprocess.run(words, capture_output=True, text=True, env=env, check=False)
        cpu_s, wall_s = children_cpu_s() - cpu_s, time.monotonic() - wall_s
        if done.returncode != 0:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
        return Run(json.loads(done.stdout), cpu_s, wall_s)

    def train(self, *arguments: object) -> Run:
        return self.run(self.worker, "train", *arguments, "--json")

    def train_seeds(self, count: int, *arguments: object) -> list[Run]:
        return [self.train(*arguments, "--seed", seed) for seed in range(1, count + 1)]


def solved(runs: Iterable[Run], within_steps: float = float("inf")) -> list[Run]:
    return [run for run in runs if run["solved"] and run["steps"] <= within_steps]


def median_steps(runs: Iterable[Run]) -> float:
    return float(median(run["steps"] for run in runs))


def tally(count: int, runs: list[Run]) -> str:
    """`count` of the runs were good enough."""
    return f"{count} of {len(runs)}; median {median_steps(runs):,.0f} steps"


def main() -> int:
    build, *names = sys.argv[1:]
    for name in names:
        if not Path(__file__).with_name(f"{name}.py").exists():
            sys.exit(f"there is no technique {name}; they are the modules of bench/rl")

    print("| Technique | Target | Measured | Verdict |\n|---|---|---|---|", flush=True)
    missed = False
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(build).resolve(), Path(scratch))
            for row in importlib.import_module(name).measure(bench):
                verdict = {True: "met", False: "missed", None: ""}[row.met]
                print(
                    f"| {row.technique} | {row.target} | {row.measured} | {verdict} |", flush=True
                )
                missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
