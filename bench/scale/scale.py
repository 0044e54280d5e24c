"""One daemon under the load of a large cluster.

Usage: scale.py BUILD_FOLDER [MEASURE...]

Prints rows of the table in docs/performance.md, and exits 1 if a target is missed. The nodes and
users share the machine's cores with the daemon.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from rig import MIB, Rig, memory_bytes, new_rig

NODES = 1000
SECONDS = 60
WARM_UP_S = 2
MILLION = 1_000_000


class Row(NamedTuple):
    measure: str
    target: str
    measured: str
    met: bool | None  # None without a target


def rate_of_results(rig: Rig, job_condition: str) -> float:
    time.sleep(WARM_UP_S)
    start = time.time()
    time.sleep(SECONDS)
    sql = f"SELECT count(*) FROM results WHERE job {job_condition} AND state = 'done'"
    ((count,),) = rig.query(
        "triga.db", sql + " AND ended_at BETWEEN ? AND ?", start, start + SECONDS
    )
    return int(count) / SECONDS


def throughput(build: Path) -> Iterator[Row]:
    with new_rig(build) as rig:
        rig.add_nodes(NODES, cpus=4, gpus=0)
        rig.triga("submit", f"--array=1-{10 * MILLION}", "--env=SECONDS=0.001", "--", "/bin/true")
        rate = rate_of_results(rig, "= 1")
        yield Row("Tasks of an array, a second", "20,000", f"{rate:,.0f}", rate >= 20_000)

        rig.triga("cancel", 1)
        rig.triga("show", 1)
        rig.start_users(10 * MILLION, "no-op")
        rate = rate_of_results(rig, "> 1")
        yield Row("Separate jobs, a second", "3,000", f"{rate:,.0f}", rate >= 3000)


def passes(rig: Rig) -> dict[float, int]:
    sql = "SELECT up_to, count FROM v_histograms WHERE measure = 'pass_s' AND period_s = 0"
    return dict(rig.query("metrics.db", sql))


def percentile(before: dict[float, int], after: dict[float, int], share: float) -> float:
    """The upper end of its bucket."""
    counts = [(up_to, count - before.get(up_to, 0)) for up_to, count in sorted(after.items())]
    bounds = [up_to for up_to, count in counts for _ in range(count)]
    return bounds[int(share * len(bounds))]


def time_listings(rig: Rig, goes_on: Callable[[], bool]) -> list[float]:
    times = []
    while goes_on():
        start = time.perf_counter()
        rig.triga("jobs")
        times.append(time.perf_counter() - start)
        time.sleep(0.25)
    return times


def bring_on_refit(rig: Rig, nodes: subprocess.Popen[str]) -> None:
    """One that is due waits for a pause in the results."""
    nodes.send_signal(signal.SIGSTOP)
    end = time.monotonic() + SECONDS
    while not rig.is_refitting():
        if time.monotonic() > end:
            raise rig.fail("no refit began")
        time.sleep(0.01)
    nodes.send_signal(signal.SIGCONT)


def long_queue(build: Path) -> Iterator[Row]:
    with new_rig(build) as rig:
        nodes = rig.add_nodes(NODES, cpus=32, gpus=4)
        rig.submit_all(130_000, "distinct")
        time.sleep(WARM_UP_S)
        before = passes(rig)
        end = time.monotonic() + SECONDS / 2
        usual = time_listings(rig, lambda: time.monotonic() < end)
        after = passes(rig)
        bring_on_refit(rig, nodes)
        in_refit = time_listings(rig, rig.is_refitting)
        ((queued,),) = rig.query("metrics.db", "SELECT queued_jobs FROM v_cluster")

    middle, p99 = (1000 * percentile(before, after, share) for share in (0.5, 0.99))
    yield Row(
        f"A pass, with {queued:,} or more distinct jobs queued",
        "p99 under 5 ms, with 100,000",
        f"median {middle:.2f} ms, p99 {p99:.1f} ms",
        p99 < 5 and queued >= 100_000,
    )
    for name, seconds in [
        ("`triga jobs` on that queue", usual),
        ("The same, in a refit", in_refit),
    ]:
        measured = f"median {1000 * median(seconds):.0f} ms, most {1000 * max(seconds):.0f} ms"
        yield Row(name, "100 ms", f"{measured} of {len(seconds)}", max(seconds) <= 0.1)


def cpu_per_job_s(build: Path, jobs: int, nodes: int) -> float:
    """The nodes are stopped until every job is queued."""
    with new_rig(build) as rig:
        swarm = rig.add_nodes(nodes, cpus=32, gpus=4)
        swarm.send_signal(signal.SIGSTOP)
        before_s = rig.daemon_cpu_s()
        rig.submit_all(jobs, "brief")
        swarm.send_signal(signal.SIGCONT)
        rig.await_empty_queue()
        return (rig.daemon_cpu_s() - before_s) / jobs


def growth(build: Path) -> Iterator[Row]:
    few_jobs = cpu_per_job_s(build, 10_000, NODES // 10)
    base = cpu_per_job_s(build, 100_000, NODES // 10)
    more_nodes = cpu_per_job_s(build, 100_000, NODES)
    for name, less, more in [
        ("from 10,000 to 100,000 jobs, on 100 nodes", few_jobs, base),
        ("from 100 to 1,000 nodes, for 100,000 jobs", base, more_nodes),
    ]:
        measured = f"{more / less:.2f} times: {1e6 * less:.0f} to {1e6 * more:.0f} µs"
        yield Row(f"CPU for each job, {name}", "1.5 times", measured, more <= 1.5 * less)


def restart_row(rig: Rig, name: str) -> Row:
    peak = memory_bytes(rig.daemon.pid, "VmHWM")
    rig.daemon.kill()
    rig.daemon.wait()
    start = time.perf_counter()
    rig.daemon = rig.start_daemon()
    state = rig.show(1)["state"]
    seconds = time.perf_counter() - start
    peak = max(peak, memory_bytes(rig.daemon.pid, "VmHWM"))
    return Row(
        f"{name}: memory; from a restart to an answer",
        "500 MB; 5 s",
        f"{peak / 1e6:.0f} MB; {seconds:.2f} s",
        peak < 500e6 and seconds <= 5 and state == "queued",
    )


def million(build: Path) -> Iterator[Row]:
    with new_rig(build) as rig:
        rig.submit_all(MILLION, "no-op")
        yield restart_row(rig, "A million separate jobs")
    with new_rig(build) as rig:
        rig.triga("submit", f"--array=1-{MILLION}", "--", "/bin/true")
        yield restart_row(rig, "An array of a million")


def many_nodes(build: Path) -> Iterator[Row]:
    with new_rig(build) as rig:
        rig.add_nodes(10 * NODES, cpus=32, gpus=4, link="local")
        rig.submit_all(115_000, "distinct")
        time.sleep(5 * WARM_UP_S)
        before, before_s, start = passes(rig), rig.daemon_cpu_s(), time.time()
        time.sleep(SECONDS / 2)
        cores = (rig.daemon_cpu_s() - before_s) / (SECONDS / 2)
        p99_ms = 1000 * percentile(before, passes(rig), 0.99)
        ((ended,),) = rig.query("triga.db", "SELECT count(*) FROM jobs WHERE ended_at > ?", start)
        ((running,),) = rig.query("metrics.db", "SELECT running_jobs FROM v_cluster")
        megabytes = memory_bytes(rig.daemon.pid, "VmHWM") / 1e6
    yield Row(
        f"10,000 nodes on the socket, running {running:,} distinct jobs",
        "",
        f"{ended / (SECONDS / 2):,.0f} end a second; {cores:.2f} cores, {megabytes:.0f} MB, "
        f"p99 of a pass {p99_ms:.1f} ms",
        None,
    )


def idle(build: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=build) as folder:
        environment = {"TRIGA_DIR": folder, "PATH": os.environ["PATH"]}

        def triga(*arguments: str) -> None:
            command = [str(build / "bin/triga"), *arguments]
            subprocess.run(command, env=environment, capture_output=True, check=True)

        triga("up")
        try:
            triga("run", "--", "true")
            time.sleep(WARM_UP_S)
            for name, most in [("trigad", 30), ("triga-agent", 8)]:
                pid = int(Path(folder, f"{name}.pid").read_text().split()[0])
                mib = memory_bytes(pid, "VmRSS") / MIB
                yield Row(f"Idle `{name}`", f"{most} MiB", f"{mib:.1f} MiB", mib < most)
        finally:
            triga("down")


MEASURES: dict[str, Callable[[Path], Iterator[Row]]] = {
    measure.__name__: measure
    for measure in (throughput, long_queue, growth, million, many_nodes, idle)
}


def main() -> int:
    names = sys.argv[2:] or list(MEASURES)
    if len(sys.argv) < 2 or not set(names) <= set(MEASURES):
        sys.exit(f"{__doc__}\nThe measures are {', '.join(MEASURES)}.")
    print("| Measure | Target | Measured | Verdict |\n|---|---|---|---|")
    missed = False
    for name in names:
        for row in MEASURES[name](Path(sys.argv[1]).resolve()):
            verdict = {True: "met", False: "missed", None: ""}[row.met]
            print(f"| {row.measure} | {row.target} | {row.measured} | {verdict} |", flush=True)
            missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
