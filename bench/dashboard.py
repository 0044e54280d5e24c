"""What the dashboard's pages cost on a large cluster, and what an open one costs the daemon.

Usage: dashboard.py BUILD_FOLDER. Exits 1 if a target is missed.
"""

import contextlib
import hashlib
import itertools
import json
import shutil
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import made_up_metrics
from cluster import ARRAY_TASKS, array_rate, private_cluster

JOBS = 1_000_000
NODES = 100
REPEATS = 5
ROUNDS = 7
RANGES = [3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400]
REFRESH_S = 2  # as in app.js, which slows down for costly pages; this does not
OPEN_PAGES = ["api/overview", "api/timeline", "api/jobs", "api/predictions", "metrics"]
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def views(now: int) -> dict[str, list[str]]:
    """For each page, the views to try. One that takes two requests has a space between them."""
    ranges = [f"range={span}" for span in RANGES] + [f"range=3600&to={now - 29 * 86400}"]
    filters = itertools.product(
        ["", "q=seed", "q=seed-7777", "q=resnet51"],
        ["", "state=done", "state=cancelled"],
        ["", "user=user0", "user=user77"],
    )
    return {
        "overview": [f"api/overview?{span}" for span in ranges],
        "timeline": [f"api/timeline?{span} api/occupancy?{span}&points=170" for span in ranges],
        "nodes": ["api/nodes"],
        "a node": [f"api/node?node=node050&{span}" for span in ranges],
        "jobs": ["api/jobs?" + "&".join(filter(None, chosen)) for chosen in filters],
        "a job": ["api/job?id=500001"],
        "predictions": [f"api/predictions?{span}" for span in ranges],
        "usage": [f"api/usage?days={days}" for days in (1, 7, 30, 90, 365)],
        "/metrics": ["metrics"],
    }


def large_database(build: Path) -> Path:
    """It is kept until its schema or its maker changes. Its age does not matter, since pages show
    a stopped cluster as it last was."""
    recipe = made_up_metrics.SCHEMA.read_bytes() + Path(made_up_metrics.__file__).read_bytes()
    folder = build / "bench/dashboard"
    database = folder / f"{JOBS}-{NODES}-{hashlib.sha256(recipe).hexdigest()[:12]}.db"
    if not database.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        made_up_metrics.make(folder / "unfinished.db", JOBS, NODES)
        (folder / "unfinished.db").rename(database)
    return database


@contextlib.contextmanager
def dashboard(triga: Path, *options: str | Path) -> Iterator[str]:
    command: list[str | Path] = [triga, "dashboard", "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def fetch(url: str) -> bytes:
    with WITHOUT_PROXY.open(url) as response:
        return bytes(response.read())


def time_view(url: str, view: str) -> float:
    start = time.perf_counter()
    for path in view.split():
        fetch(url + path)
    return time.perf_counter() - start


def report_pages(triga: Path, database: Path) -> bool:
    size = database.stat().st_size
    print(f"{JOBS:,} finished jobs and {NODES} nodes of 9 devices, made up")
    print(f"  file          {size / 1e9:6.2f} GB (target: under 2)")
    print(f"Each page's slowest view, over HTTP, as the median of {REPEATS} (target: under 200 ms)")
    slowest = []
    with dashboard(triga, "--db", database) as url:
        now = int(json.loads(fetch(url + "api/overview"))["cluster"][0]["now"])
        for page, tried in views(now).items():
            times = [(median(time_view(url, v) for _ in range(REPEATS)), v) for v in tried]
            seconds, view = max(times)
            print(f"  {page:<13} {seconds * 1e3:6.0f} ms  {view.split()[0]}")
            slowest.append(seconds)
    return size < 2e9 and max(slowest) < 0.2


def watched_rate(triga: Path, url: str) -> float:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(max(REFRESH_S - time_view(url, " ".join(OPEN_PAGES)), 0)):
            pass

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return array_rate(triga)
    finally:
        done.set()
        watcher.join()


def report_cost(triga: Path, build: Path) -> bool:
    """The two sides take turns at going first, so that a drift favours neither."""
    alone, watched = [], []
    with private_cluster(triga, build), dashboard(triga) as url:
        array_rate(triga)  # The cost model learns the program.
        for is_watched in itertools.islice(itertools.cycle([False, True, True, False]), 2 * ROUNDS):
            if is_watched:
                watched.append(watched_rate(triga, url))
            else:
                alone.append(array_rate(triga))
    cost = 1 - median(watched) / median(alone)
    print(f"{ARRAY_TASKS:,} tasks of /bin/true on two slots, medians of {ROUNDS}")
    for name, rates in ("alone", alone), ("watched", watched):
        print(f"  {name:<13} {median(rates):6.0f} a second ({min(rates):.0f} to {max(rates):.0f})")
    print(f"  cost          {cost:6.1%} (target: under 5%), with four pages and /metrics open")
    return cost < 0.05


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    triga = build / "bin/triga"
    met = [report_pages(triga, large_database(build)), report_cost(triga, build)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
