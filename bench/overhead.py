"""What triga adds to a job, as ratios to the bare machine within one run.

Usage: overhead.py BUILD_FOLDER. Each side is measured in turns with its baseline, so that both see
the same noise, and the medians are compared. Exits 1 if a target is missed.
"""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

ARRAY_TASKS = 10_000
ARRAY_ROUNDS = 3
LATENCY_ROUNDS = 20
RUNS_PER_ROUND = 25


@contextlib.contextmanager
def private_cluster(triga: Path, parent: Path) -> Iterator[Path]:
    """The folder is under the build folder, since /tmp may be memory, where a sync is free."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        os.environ.pop("TRIGA_SERVER", None)
        os.environ["TRIGA_DIR"] = folder
        subprocess.run([triga, "up", "--cpus", "2"], check=True, capture_output=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run([triga, "down", "--cancel"], check=True, capture_output=True)


def xargs_rate() -> float:
    start = time.perf_counter()
    subprocess.run(["xargs", "-P2", "-n1", "/bin/true"], input=b"x\n" * ARRAY_TASKS, check=True)
    return ARRAY_TASKS / (time.perf_counter() - start)


def array_rate(triga: Path) -> float:
    start = time.perf_counter()
    submit: list[str | Path] = [triga, "submit", "--array", f"1-{ARRAY_TASKS}", "--", "/bin/true"]
    job = subprocess.check_output(submit, text=True).strip()
    subprocess.run([triga, "wait", job], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    tasks = json.loads(subprocess.check_output([triga, "show", "--json", job]))["tasks"]
    return int(tasks["done"]) / seconds


def spawn_times(timer: Path, *command: str | Path) -> list[float]:
    output = subprocess.check_output(
        [timer, str(RUNS_PER_ROUND), *command], stdin=subprocess.DEVNULL
    )
    return [float(line) for line in output.split()]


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
