"""Runs jobs on three hosts through seeded faults, and checks the promises. It needs root."""

import argparse
import collections
import contextlib
import random
import shutil
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import checker
import faults
import workload
from harness import wait_until
from hosts import why_no_hosts
from testbed import Testbed


def suffer(testbed, user, jobs, fault_count, rng):
    with ThreadPoolExecutor(32) as saboteurs, ThreadPoolExecutor(8) as submitters:
        planned = faults.plan(fault_count, rng)
        saboteur = faults.Saboteur(testbed, planned, len(jobs), saboteurs, rng)
        user.work_through(jobs, submitters, saboteur.on_progress)
        saboteur.finish()
    return saboteur.suffered


def is_quiet(user):
    nodes = user.call(list_nodes={}).nodes.nodes
    return not user.unfinished() and all(n.state == "up" and not n.attempts for n in nodes)


def patiently(condition, what):
    try:
        wait_until(condition, what, timeout_s=120)
    except AssertionError as error:
        yield str(error)


def judge(testbed, user, jobs):
    yield from patiently(lambda: is_quiet(user), "every job to end and every node to be up")
    runs = testbed.runs()
    yield from checker.check_logs(user, jobs, runs)
    yield from checker.check_files(user, jobs)
    yield from (f"process {pid} outlived its job" for pid in testbed.job_processes())
    yield from testbed.stop_services()
    yield from patiently(lambda: not testbed.processes(), "the shepherds to leave")

    with contextlib.closing(sqlite3.connect(testbed.keep_database())) as db:
        db.row_factory = sqlite3.Row
        yield from checker.check_state(db, jobs, runs)
        ends = db.execute("SELECT coalesce(reason, state) FROM jobs")
        (lost,) = db.execute("SELECT count(*) FROM attempts WHERE superseded").fetchone()
        print("Ends:", dict(collections.Counter(end for (end,) in ends)))
    print(f"{len(runs)} tasks ran, {sum(n > 1 for n in runs.values())} of them more than once.")
    print(f"{lost} attempts were on nodes that were lost.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=240)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if obstacle := why_no_hosts():
        sys.exit(obstacle)

    rng, began_s = random.Random(options.seed), time.monotonic()
    jobs = workload.plan(options.jobs, rng)
    root = Path(tempfile.mkdtemp(prefix="triga-chaos-"))
    print(f"Seed {options.seed}; the logs are in {root}, and stay if it fails.", flush=True)
    with contextlib.closing(Testbed(root)) as testbed:
        testbed.start()
        user = workload.User(testbed)
        suffered = suffer(testbed, user, jobs, options.faults, rng)
        print(f"{suffered.total()} faults:", dict(sorted(suffered.items())))
        print(
            f"{sum(job.id > 0 for job in jobs)} of {len(jobs)} jobs were acknowledged.", flush=True
        )
        violations = list(judge(testbed, user, jobs))

    for violation in violations[:50]:
        print(violation)
    print(f"{len(violations)} violations in {time.monotonic() - began_s:.0f} s.")
    if not violations:
        shutil.rmtree(root)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
