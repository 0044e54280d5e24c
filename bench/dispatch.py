"""The learned dispatch policy against every baseline, on public cluster traces.

Usage: dispatch.py TRIGA_SIM TRACES_FOLDER POLICY_FILE...

The files are one policy trained with several seeds. Prints the tables of docs/scheduling.md, and
exits 1 if a target is missed. The replays are deterministic, so a busy machine changes nothing.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, mean

from replays import (
    COMPLETION,
    MIXED_TESTS,
    P99_WAIT,
    SLOWDOWN,
    TRACES,
    UNIFORM_TESTS,
    WORKERS,
    Trace,
    number,
    print_table,
    run_simulator,
)

RULES = ["fifo", "easy", "spf", "saf", "eft", "advantage"]


class Results:
    """Every policy's replay of every trace on each of its clusters."""

    def __init__(self, sim: str, folder: Path, seeds: list[str]) -> None:
        def replay(trace: Trace, policy: str) -> list[dict[str, float]]:
            command = [sim, "replay", str(folder / trace.path), "--policy", policy]
            # fifo reads no estimate, so it is spared the cost of learning them.
            command += ["--estimates", "true" if policy == "fifo" else "learned", "--json"]
            return [run_simulator(command + nodes) for nodes in trace.clusters()]

        self.seeds = seeds
        with ThreadPoolExecutor(WORKERS) as pool:
            self.replays = {
                (trace, policy): pool.submit(replay, trace, policy)
                for trace in TRACES
                for policy in RULES + seeds
            }

    def by_seed(self, traces: list[Trace], policy: str, key: str) -> list[float]:
        """Geometric means over the traces' clusters: one for a rule, one for each seed of rl."""
        return [
            geometric_mean(run[key] for t in traces for run in self.replays[t, each].result())
            for each in (self.seeds if policy == "rl" else [policy])
        ]

    def value(self, traces: list[Trace], policy: str, key: str = COMPLETION) -> float:
        return mean(self.by_seed(traces, policy, key))

    def cell(self, traces: list[Trace], policy: str, key: str = COMPLETION) -> str:
        values = [v / (1 if key == SLOWDOWN else 1000) for v in self.by_seed(traces, policy, key)]
        spread = f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
        return number(mean(values)) + spread

    def change(self, traces: list[Trace], rule: str, key: str = COMPLETION) -> float:
        """Of rl against the rule, in per cent."""
        return 100 * (self.value(traces, "rl", key) / self.value(traces, rule, key) - 1)


def print_traces(results: Results) -> None:
    rows = []
    for trace in TRACES:
        best_rule = min(RULES, key=lambda rule: results.value([trace], rule))
        rows.append(
            [trace.name + ("" if trace.is_test else " (training)")]
            + [f"{'3 x ' if trace.is_mixed else ''}{trace.gpus}"]
            + [results.cell([trace], policy) for policy in [*RULES, "rl"]]
            + [f"{results.change([trace], best_rule):+.1f}%"]
        )
    print_table(["Trace", "GPUs", *RULES, "rl", "rl against the best rule"], rows)


def print_means(results: Results, title: str, traces: list[Trace]) -> None:
    keys = [COMPLETION, SLOWDOWN, P99_WAIT]
    rows = [[p] + [results.cell(traces, p, key) for key in keys] for p in [*RULES, "rl"]]
    print_table([title, "Completion, ks", "Slowdown", "p99 wait, ks"], rows)


def check_targets(results: Results) -> bool:
    better = min(["spf", "saf"], key=lambda rule: results.value(UNIFORM_TESTS, rule))
    targets = [
        ("Mixed: completion", MIXED_TESTS, "fifo", COMPLETION, -58),
        ("Mixed: completion", MIXED_TESTS, "easy", COMPLETION, -45),
        ("Mixed: completion", MIXED_TESTS, "spf", COMPLETION, -14),
        ("Mixed: completion", MIXED_TESTS, "advantage", COMPLETION, -2),
        ("Mixed: slowdown", MIXED_TESTS, "advantage", SLOWDOWN, -10),
        ("Mixed: p99 wait", MIXED_TESTS, "advantage", P99_WAIT, 10),
        ("Philly: completion", UNIFORM_TESTS, better, COMPLETION, 4),
    ]
    rows = []
    for title, traces, rule, key, most in targets:
        change = results.change(traces, rule, key)
        verdict = "met" if change <= most else "missed"
        rows.append([f"{title} against {rule}", f"{change:+.1f}%", f"{most:+d}%", verdict])
    print_table(["rl", "Measured", "At most", "Target"], rows)
    return all(row[-1] == "met" for row in rows)


def print_shares(results: Results) -> None:
    fifo, rule, learned = (results.value(MIXED_TESTS, p) for p in ["fifo", "advantage", "rl"])
    share = (fifo - rule) / (fifo - learned)
    print(f"Of the time saved over fifo, the rule saves {share:.0%}, the network {1 - share:.0%}.")


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    results = Results(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
    print_traces(results)
    print_means(results, "Mixed test traces", MIXED_TESTS)
    print_means(results, "Philly", UNIFORM_TESTS)
    met = check_targets(results)
    print_shares(results)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
