"""Preemption, deadlines, energy and packing, in the simulator.

Usage: objectives.py TRIGA_SIM TRACES_FOLDER PLOT.svg [EXPERIMENT...]

Prints the tables of docs/preemption.md and docs/objectives.md, draws the plot, and exits 1 if a
target is missed. The experiments are moves, deadlines, energy and packing. The replays are
deterministic, so a busy machine changes nothing.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, mean

from energy_plot import draw_energy
from replays import (
    COMPLETION,
    MIXED_TESTS,
    UNIFORM_TESTS,
    WORKERS,
    Trace,
    number,
    print_table,
    run_simulator,
)

Result = dict[str, float]

RULES = ["fifo", "easy", "spf"]
MAIN_POLICIES = ["advantage", "rl"]

# A title, the options of both replays, and those of the one that heeds deadlines.
DEADLINE_CASES: list[tuple[str, list[str], list[str]]] = [
    ("no checkpoints", [], []),
    ("no checkpoints, headroom 0.05", [], ["--deadline-headroom", "0.05"]),
    ("checkpoints, 120 s a move", ["--move-cost", "120s"], []),
]

# MobileNet's latency in ms, and the power in W, from the paper on the peak-shift core.
DEVICES = {
    "gpu=1,model=rtx3060": (1.08, 95),
    "fpga=1,model=peakshift": (6.4, 4.57),
    "cpu=1,model=ryzen": (7.75, 45),
    "cpu=1,model=a53": (48, 2.6),
}
WEIGHTS = [0, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9]
IMAGES = [1, 8, 16]  # in each request


class Simulator:
    def __init__(self, program: str, folder: Path) -> None:
        self.program = program
        self.folder = folder

    def replay(self, runs: list[list[str]]) -> list[Result]:
        def one(arguments: list[str]) -> Result:
            return run_simulator([self.program, "replay", "--json", *arguments])

        with ThreadPoolExecutor(WORKERS) as pool:
            return list(pool.map(one, runs))

    def on_traces(self, traces: list[Trace], policy: str, flags: list[str]) -> list[Result]:
        return self.replay(
            [
                [str(self.folder / trace.path), *nodes, "--policy", policy, *flags]
                for trace in traces
                for nodes in trace.clusters()
            ]
        )


def completion_ks(results: list[Result]) -> float:
    return geometric_mean(each[COMPLETION] for each in results) / 1000


def verdict(met: bool) -> str:
    return "met" if met else "missed"


def moves(sim: Simulator) -> bool:
    rows = []
    for title, traces, policies, most in [
        ("Gavel", MIXED_TESTS, RULES + MAIN_POLICIES, -12),
        ("Philly", UNIFORM_TESTS, MAIN_POLICIES, -35),
    ]:
        for policy in policies:
            without = completion_ks(sim.on_traces(traces, policy, []))
            row = [title, policy, number(without)]
            changes = []
            for cost in ["120s", "30m"]:
                results = sim.on_traces(traces, policy, ["--move-cost", cost])
                changes.append(100 * (completion_ks(results) / without - 1))
                row.append(f"{number(completion_ks(results))} ({changes[-1]:+.1f}%)")
                row.append(f"{mean(each['evictions_per_job'] for each in results):.2f}")
            rows.append([*row, verdict(changes[0] <= most and changes[1] <= 0)])
    heading = ["Traces", "Policy", "No moves, ks", "120 s a move", "Evictions a job"]
    print_table([*heading, "30 min a move", "Evictions a job", "Target"], rows)
    return all(row[-1] == "met" for row in rows)


def deadlines(sim: Simulator) -> bool:
    def measure(policy: str, flags: list[str]) -> tuple[float, float]:
        results = sim.on_traces(MIXED_TESTS, policy, ["--deadlines", "0.3333", *flags])
        return 100 * mean(each["missed_deadlines"] for each in results), completion_ks(results)

    rows = []
    for policy in MAIN_POLICIES:
        for title, common, own in DEADLINE_CASES:
            ignored, before_ks = measure(policy, [*common, "--ignore-deadlines"])
            heeded, after_ks = measure(policy, common + own)
            change = f"{100 * (after_ks / before_ks - 1):+.1f}%"
            met = verdict(heeded <= ignored / 2)
            rows.append([policy, title, f"{ignored:.1f}%", f"{heeded:.1f}%", change, met])
    print_table(
        ["Policy", "Jobs have", "Missed if ignored", "Missed", "Completion", "Halved"], rows
    )
    return all(row[-1] == "met" for row in rows)


def energy(sim: Simulator, plot: Path) -> None:
    fastest_ms = min(ms for ms, _ in DEVICES.values())
    setup = [str(path) for path in sorted(sim.folder.glob("azure-llm/*.csv.gz"))]
    for shape, (ms, watts) in DEVICES.items():
        setup.append(f"--nodes=1:{shape},speed={fastest_ms / ms},watts={watts}")

    curves = {}
    for images in IMAGES:
        run_time = f"--run-time={images * fastest_ms:.2f}ms"
        results = sim.replay([[*setup, run_time, f"--energy-weight={w}"] for w in WEIGHTS])
        curves[images] = [
            (1000 * each[COMPLETION], 1000 * each["energy_j"] / each["jobs"] / images)
            for each in results
        ]
    rows = [
        [str(weight)] + [f"{number(c[i][0])} ms, {number(c[i][1])} mJ" for c in curves.values()]
        for i, weight in enumerate(WEIGHTS)
    ]
    print_table(["Weight", *(f"Requests of {images}" for images in IMAGES)], rows)
    draw_energy(curves, WEIGHTS, plot)


def packing(sim: Simulator) -> bool:
    folder = sim.folder / "alibaba-openb"
    setup = [str(folder / "openb_pod_list_gpuspec33.csv.gz"), "--fill", "--estimates=true"]
    setup += ["--nodes", str(folder / "openb_node_list_all_node.csv")]
    stranded = {}
    for rule in ["best-fit", "in-order", "packed"]:
        results = sim.replay([[*setup, "--placement", rule, f"--seed={n}"] for n in range(1, 6)])
        stranded[rule] = [100 * each["stranded"] for each in results]
    rows = [
        [rule, f"{mean(s):.2f}% ({min(s):.2f} to {max(s):.2f})"] for rule, s in stranded.items()
    ]
    print_table(["Placement", "GPU capacity stranded"], rows)
    return mean(stranded["packed"]) < mean(stranded["best-fit"])


def main() -> int:
    targets = {"moves": moves, "deadlines": deadlines, "packing": packing}
    wanted = sys.argv[4:] or [*targets, "energy"]
    if len(sys.argv) < 4 or not set(wanted) <= {*targets, "energy"}:
        sys.exit(__doc__)
    sim = Simulator(sys.argv[1], Path(sys.argv[2]))
    met = [run(sim) for name, run in targets.items() if name in wanted]
    if "energy" in wanted:
        energy(sim, Path(sys.argv[3]))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
