"""Mean completion time on Gavel's traces, replayed live under triga and its peers.

The jobs only sleep, so several replays run side by side. It needs root, and the Python that has the
peers. Prints the table of docs/performance.md, and exits 1 if the target is missed.
"""

import argparse
import contextlib
import itertools
import math
import sys
import time
from pathlib import Path

from isolation import Trial, isolated_trial

TRACES = ["b436b2", "ee9e8c"]
TARGET = 0.5

TRIGA, FIFO, RAY = "with_triga.Triga", "with_triga.Fifo", "with_ray.Ray"
HEADINGS = ["No hints", "True hints for the peers", "triga's `fifo`"]
ROWS = {  # with a system for each heading; Ray has no use for hints
    "triga": [TRIGA, TRIGA, FIFO],
    "HyperQueue": ["with_hyperqueue.HyperQueue", "with_hyperqueue.Hinted"],
    "Ray": [RAY, RAY],
    "Slurm": ["with_slurm.Tuned", "with_slurm.Hinted"],
}

# Together, Ray and Slurm keep two cores nearly busy, and a second's delay is over an hour of a
# trace. So each has a round of its own.
ROUNDS = [[*ROWS["HyperQueue"], TRIGA, FIFO], [RAY], ROWS["Slurm"]]
SYSTEMS = list(itertools.chain(*ROUNDS))

# Those of a round start apart by this share of a replay's length. In step, they would all meet a
# trace's bursts at once and fight for the CPUs.
STAGGER = 0.05

Trials = dict[str, list[Trial]]  # for each system, one for each trace
Results = dict[str, list[float]]  # for each system, seconds of each trace's own time


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("gavel", type=Path, help="the folder of Gavel's speeds and traces")
    parser.add_argument("--minutes", type=float, default=10, help="from first arrival to last")
    parser.add_argument("--first", type=int, default=0, help="replay only so many jobs of each")
    parser.add_argument("--only", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    arguments = parser.parse_args()
    if arguments.minutes <= 0:
        parser.error("--minutes must be above 0")
    return arguments


def machine_ticks() -> tuple[int, int]:
    """Those spent idle or waiting for a disk, and all."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def start_in_turn(trials: Trials, length_s: float) -> float:
    """Returns when all jobs have fallen due, with the share of that time that was idle."""
    idle_before, all_before = machine_ticks()
    for place, name in enumerate(trials):
        time.sleep(STAGGER * length_s if place else 0)
        for trial in trials[name]:
            trial.begin()
    time.sleep(length_s)
    idle_after, all_after = machine_ticks()
    return (idle_after - idle_before) / (all_after - all_before)


def read_result(trial: Trial) -> float:
    """A failure costs its own cell, and not the whole run."""
    try:
        return float(trial.read_line())
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return math.nan


def measure_round(arguments: argparse.Namespace, names: list[str]) -> Results:
    build, gavel = arguments.build.resolve(), arguments.gavel.resolve()
    with contextlib.ExitStack() as stack:
        trials: Trials = {name: [] for name in names}
        for name, trace in itertools.product(trials, TRACES):
            words = [name, "live", gavel, trace, arguments.minutes, arguments.first]
            trials[name].append(stack.enter_context(isolated_trial(build, *words)))
        for trial in itertools.chain(*trials.values()):
            trial.read_line()
        print(f"Replaying under {', '.join(names)}", file=sys.stderr)
        idle = start_in_turn(trials, 60 * arguments.minutes)
        print(f"The machine was {idle:.0%} idle while jobs arrived.", flush=True)
        results = {name: [read_result(trial) for trial in trials[name]] for name in trials}
    return results


def measure(arguments: argparse.Namespace) -> Results:
    results: Results = {}
    for systems in ROUNDS:
        if names := [name for name in systems if name in arguments.only]:
            results |= measure_round(arguments, names)
    return results


def overall(seconds: list[float]) -> float:
    """The geometric mean."""
    return math.pow(math.prod(seconds), 1 / len(seconds))


def cell(seconds: list[float]) -> str:
    each = ", ".join(f"{value / 1000:.1f}" for value in seconds)
    return f"{overall(seconds) / 1000:.1f} ({each})"


def print_table(results: Results) -> None:
    print("\n| Mean completion, ks | " + " | ".join(HEADINGS) + " |")
    print("|---" * (1 + len(HEADINGS)) + "|")
    for label, names in ROWS.items():
        cells = [cell(results[name]) if name in results else "" for name in names]
        cells += [""] * (len(HEADINGS) - len(cells))
        print(f"| {label} | " + " | ".join(cells) + " |")


def share_of_best_peer(results: Results, column: int) -> float:
    peers = [names[column] for label, names in ROWS.items() if label != "triga"]
    return overall(results[TRIGA]) / min(overall(results[name]) for name in peers)


def main() -> int:
    results = measure(parse_arguments())
    print_table(results)
    if any(math.isnan(overall(seconds)) for seconds in results.values()):
        return 1
    if len(results) < len(SYSTEMS):
        return 0
    unhinted, hinted = share_of_best_peer(results, 0), share_of_best_peer(results, 1)
    print(f"\ntriga takes {unhinted:.2f} of the best peer's time (target: {TARGET:.2f} or less),")
    print(f"and {hinted:.2f} when the peers have true hints.")
    return 0 if unhinted <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
