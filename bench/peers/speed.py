"""An array's rate, and the time from submission to result: triga, its peers and the floor.

Usage: speed.py BUILD_FOLDER PLOT.svg [SYSTEM...], as root, with the Python that has the peers.
The systems take turns, each alone on the same two cores. Prints the table of docs/performance.md,
draws its plot, and exits 1 if a target is missed. Named systems, as with_ray.Ray, run once.
"""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from bars import Panel, draw, figure
from isolation import isolated_trial
from system import SLOTS

ROUNDS = 3
FLOOR, TRIGA = "with_nothing.Floor", "with_triga.Triga"
SYSTEMS = {
    FLOOR: "Bare posix_spawn",
    TRIGA: "triga",
    "with_hyperqueue.HyperQueue": "HyperQueue, default",
    "with_hyperqueue.Tuned": "HyperQueue, tuned",
    "with_ray.Ray": "Ray",
    "with_ray.WithRedis": "Ray with Redis",
    "with_slurm.Default": "Slurm, default",
    "with_slurm.Tuned": "Slurm, tuned",
}
PEERS = [name for name in SYSTEMS if name not in (FLOOR, TRIGA)]

RATE, NEW_CLIENT, CONNECTED = "tasks_per_s", "new_client_s", "connected_s"
COLUMNS = {  # each with its heading and its factor
    RATE: ("Array, tasks/s", 1),
    "cpu_per_task_s": ("CPU for each task, ms", 1000),
    NEW_CLIENT: ("One job, new client, ms", 1000),
    CONNECTED: ("One job, connected, ms", 1000),
}

Results = dict[str, dict[str, float]]  # by column, then by system


def measure(build: Path, systems: list[str], rounds: int) -> Results:
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    for name in systems * rounds:
        print(f"Measuring {SYSTEMS[name]}", file=sys.stderr)
        with isolated_trial(build, name, "speed") as trial:
            for column, values in json.loads(trial.read_line()).items():
                samples[column, name] += values
    return {
        column: {
            name: factor * median(samples[column, name])
            for name in systems
            if samples[column, name]
        }
        for column, (_, factor) in COLUMNS.items()
    }


def print_table(results: Results) -> None:
    print("| | " + " | ".join(heading for heading, _ in COLUMNS.values()) + " |")
    print("|---" * (1 + len(COLUMNS)) + "|")
    for name in results[RATE]:
        cells = [figure(column[name]) if name in column else "" for column in results.values()]
        print(f"| {SYSTEMS[name]} | " + " | ".join(cells) + " |")


def draw_plot(results: Results, path: Path) -> None:
    panels = [
        Panel(COLUMNS[column][0], {SYSTEMS[name]: v for name, v in results[column].items()})
        for column in (RATE, NEW_CLIENT, CONNECTED)
    ]
    path.write_text(draw(panels, highlighted=SYSTEMS[TRIGA]))


def check_targets(results: Results) -> bool:
    def lead_in_time(column: str) -> float:
        times = results[column]
        return min(times[name] for name in PEERS if name in times) / times[TRIGA]

    rates = results[RATE]
    targets = [
        ("Array, against the floor", rates[TRIGA] / rates[FLOOR], 0.7),
        ("Array, against the best peer", rates[TRIGA] / max(rates[name] for name in PEERS), 1),
        ("New client, against the best peer", lead_in_time(NEW_CLIENT), 1),
        ("Connected, against the best peer", lead_in_time(CONNECTED), 1),
    ]
    print("\n| triga | Times as fast | At least | Target |\n|---|---|---|---|")
    for title, ratio, least in targets:
        print(f"| {title} | {ratio:.2f} | {least:.2f} | {'met' if ratio >= least else 'missed'} |")
    return all(ratio >= least for _, ratio, least in targets)


def main() -> int:
    build, plot, *chosen = sys.argv[1:]
    if not set(chosen) <= set(SYSTEMS):
        sys.exit(f"The systems are: {' '.join(SYSTEMS)}")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:SLOTS])
    results = measure(Path(build).resolve(), chosen or list(SYSTEMS), 1 if chosen else ROUNDS)
    print_table(results)
    if chosen:
        return 0
    draw_plot(results, Path(plot))
    return 0 if check_targets(results) else 1


if __name__ == "__main__":
    sys.exit(main())
