"""What triga adds to a job, as ratios to the bare machine within one run.

Usage: overhead.py BUILD_FOLDER. Each side is measured in turns with its baseline, so that both see
the same noise, and the medians are compared. Exits 1 if a target is missed.
"""

import contextlib
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from cluster import ARRAY_TASKS, RUNS_PER_ROUND, array_rate, private_cluster, spawn_times

ARRAY_ROUNDS = 3
LATENCY_ROUNDS = 20


def xargs_rate() -> float:
    start = time.perf_counter()
    subprocess.run(["xargs", "-P2", "-n1", "/bin/true"], input=b"x\n" * ARRAY_TASKS, check=True)
    return ARRAY_TASKS / (time.perf_counter() - start)


def open_baseline_database(folder: Path) -> sqlite3.Connection:
    """One small row to a commit, with the daemon's durability."""
    db = sqlite3.connect(folder / "baseline.db", isolation_level=None)
    db.executescript("""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        CREATE TABLE rows (id INTEGER PRIMARY KEY, at REAL, data BLOB);
        CREATE INDEX rows_by_time ON rows (at);
    """)
    return db


def commit_time(db: sqlite3.Connection) -> float:
    start = time.perf_counter()
    db.execute("INSERT INTO rows (at, data) VALUES (?, zeroblob(200))", (start,))
    return time.perf_counter() - start


def report_throughput(triga: Path) -> bool:
    rounds = [(xargs_rate(), array_rate(triga)) for _ in range(ARRAY_ROUNDS)]
    bare = median(rate for rate, _ in rounds)
    ours = median(rate for _, rate in rounds)
    print(f"{ARRAY_TASKS:,} tasks of /bin/true on two slots")
    print(f"  xargs -P2            {bare:8.0f} a second")
    print(f"  triga, as an array   {ours:8.0f} a second")
    print(f"  ratio                {ours / bare:8.2f} (target: 0.70 or more)")
    return ours / bare >= 0.70


def report_latency(triga: Path, timer: Path, folder: Path) -> bool:
    spawns: list[float] = []
    commits: list[float] = []
    runs: list[float] = []
    with contextlib.closing(open_baseline_database(folder)) as db:
        for _ in range(LATENCY_ROUNDS):
            spawns += spawn_times(timer, "/bin/true")
            commits += [commit_time(db) for _ in range(RUNS_PER_ROUND)]
            runs += spawn_times(timer, triga, "run", "--", "true")
    budget = 4 * median(spawns) + 3 * median(commits)
    print(f"One job on an idle cluster, medians of {len(runs)}")
    print(f"  bare spawn           {median(spawns) * 1e3:8.2f} ms")
    print(f"  SQLite commit        {median(commits) * 1e3:8.2f} ms")
    print(f"  4 spawns + 3 commits {budget * 1e3:8.2f} ms")
    print(f"  triga run -- true    {median(runs) * 1e3:8.2f} ms")
    print(f"  ratio                {median(runs) / budget:8.2f} (target: 1.00 or less)")
    return median(runs) <= budget


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    triga = build / "bin/triga"
    with private_cluster(triga, build) as folder:
        met = [report_latency(triga, build / "bench/time-spawns", folder), report_throughput(triga)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
