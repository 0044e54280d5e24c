"""The public traces and their clusters, replaying them, and printing what comes out."""

import json
import subprocess
import sys
from dataclasses import dataclass

COMPLETION, SLOWDOWN, P99_WAIT = "mean_completion_s", "mean_bounded_slowdown", "p99_wait_s"
WORKERS = 2

# A replay of a thousand jobs is partly luck, so each mixed test trace runs on three clusters, with
# this many GPUs more of each model.
MODELS = ["v100", "p100", "k80"]
CHANGES = [(0, 0, 0), (-4, -4, 4), (4, 0, -4)]


@dataclass(frozen=True)
class Trace:
    name: str
    path: str
    gpus: int  # of each model
    is_test: bool
    is_mixed: bool = False

    def clusters(self) -> list[list[str]]:
        if not self.is_mixed:
            return [[f"--nodes={self.gpus // 8}:gpu=8"]]
        return [
            [
                f"--nodes={max(self.gpus + more, 8) // 4}:gpu=4,model={model}"
                for more, model in zip(change, MODELS, strict=True)
            ]
            for change in (CHANGES if self.is_test else CHANGES[:1])
        ]


def gavel(name: str, gpus: int, is_test: bool) -> Trace:
    return Trace(name, f"gavel/msr/{name}.trace.gz", gpus, is_test, is_mixed=True)


TRACES = [
    gavel("2869ce", 8, is_test=True),
    gavel("6214e9", 40, is_test=True),
    gavel("b436b2", 40, is_test=True),
    gavel("e13805", 8, is_test=True),
    gavel("ed69ec", 16, is_test=True),
    gavel("ee9e8c", 40, is_test=True),
    Trace("Philly", "philly/philly.csv.gz", 640, is_test=True),
    gavel("0e4a51", 36, is_test=False),
    gavel("103959", 8, is_test=False),
    gavel("11cb48", 8, is_test=False),
    gavel("6c71a0", 48, is_test=False),
    gavel("7f04ca", 40, is_test=False),
    Trace("Venus", "helios-venus/cluster_log.csv.gz", 576, is_test=False),
]
MIXED_TESTS = [trace for trace in TRACES if trace.is_test and trace.is_mixed]
UNIFORM_TESTS = [trace for trace in TRACES if trace.is_test and not trace.is_mixed]


def run_simulator(command: list[str]) -> dict[str, float]:
    """Its notes on dropped rows are shown only if it fails."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    result: dict[str, float] = json.loads(done.stdout)
    return result


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(row) + " |")
    print()
