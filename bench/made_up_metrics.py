"""A metrics.db with made-up contents, as large as that of a busy cluster.

Usage: made_up_metrics.py FILE JOBS NODES. The jobs span 30 days, each node has eight GPUs, and
every period of history is full, the daily one with over two years. Each job has a name of its own,
and one user has most of them, since those are the hard cases for a search.
"""

import contextlib
import sqlite3
import sys
import time
from pathlib import Path

SCHEMA = Path(__file__).resolve().parents[1] / "db/schema/metrics-1.sql"


def noise(seed: str) -> str:
    """SQL for a share that looks random but follows from the seed."""
    return f"((({seed}) % 65521 * 7919 % 65521) * (({seed}) % 65519 + 13) % 1009 / 1009.0)"


def series(name: str, count: str) -> str:
    return f"""
        CREATE TEMP TABLE {name} AS WITH RECURSIVE s (i) AS (
            SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i + 1 < {count}) SELECT i FROM s"""


PRESENT = f"""
    {series("node_numbers", ":nodes")};
    {series("eight", "8")};
    UPDATE cluster SET updated_at = :now, version = 'made up', policy = 'rl',
        queued_jobs = :queued, queued_tasks = :queued, running_jobs = :running,
        running_tasks = :running;
    INSERT INTO nodes (name, state, attempts)
        SELECT printf('node%03d', i), iif(i = 1, 'draining', 'up'), 6 FROM node_numbers;
    INSERT INTO devices (node, name, type, model, simulated, capacity, memory_bytes, booked,
                         read_at, utilisation, used_memory_bytes, power_w, temperature_c)
        SELECT name, 'cpu', 'cpu', 'made-up CPU', 0, 64, 512 << 30, 48, :now, 0.6, 200 << 30, 280,
               61
        FROM nodes
        UNION ALL
        SELECT name, 'gpu' || i, 'gpu', 'made-up GPU', 1, 1, 80 << 30, i < 6, :now, (i < 6) * 0.9,
               (i < 6) * (60 << 30), 60 + (i < 6) * 300, 35 + (i < 6) * 40
        FROM nodes, eight"""

JOBS = f"""
    {series("job_numbers", ":jobs + :running + :queued")};
    INSERT INTO jobs (id, user, name, kind, state, reason, explanation, position, shapes, tasks,
                      done, failed, cancelled, node, device, model, submitted_at, started_at,
                      ended_at, predicted_s, runtime_s, energy_j, simulated)
        SELECT i + 1, iif(i % 4, 'user0', 'user' || (i / 4 % 200)),
               printf('resnet50-lr%.4f-seed-%d', {noise("i")}, i), 'command', state,
               iif(state = 'queued', 'resources', NULL),
               iif(state = 'queued', 'All are busy.', NULL),
               iif(state = 'queued' AND place <= 1024, place, NULL), 'gpu=1', 1, state = 'done',
               state = 'failed', 0, printf('node%03d', i % :nodes), 'gpu', 'made-up GPU',
               at - 20, iif(state = 'queued', NULL, at), iif(i < :jobs, at + run_s, NULL),
               run_s * (0.4 + {noise("i + 1")} + 0.4 * {noise("i + 2")}),
               iif(i < :jobs, run_s, NULL), iif(i < :jobs, 300 * run_s, NULL), 1
        FROM (SELECT i, i + 1 - :jobs - :running AS place, 20 + 1700 * {noise("i")} AS run_s,
                     :now - 1800 - 30 * 86400.0 * max(:jobs - i, 0) / :jobs AS at,
                     CASE WHEN i >= :jobs + :running THEN 'queued' WHEN i >= :jobs THEN 'running'
                          WHEN i % 23 = 0 THEN 'failed' ELSE 'done' END AS state
              FROM job_numbers);
    INSERT INTO attempts (id, job, first_task, task_count, node, device, devices, share, cpus,
                          model, simulated, started_at, ended_at, ending, tasks, predicted_s, run_s,
                          staging_s, load_s, energy_j)
        SELECT :now * 1000000 + id, id, 0, 1, node, device, 'gpu' || (id / :nodes % 8), 1, 8,
               model, 1, started_at, ended_at, nullif(state, 'running'), 1, predicted_s, runtime_s,
               0.2, 0.1, energy_j
        FROM jobs WHERE started_at IS NOT NULL;
    {series("steps", "500")};
    INSERT INTO job_values (job, task, name, step, at, value)
        SELECT id, 0, column1, 1000 * i, started_at + i, 50.0 / (i + 20) + 0.1 * {noise("id + i")}
        FROM jobs, (VALUES ('loss'), ('validation_loss')), steps
        WHERE id % 1000 = 1 AND started_at IS NOT NULL"""

HISTORY = f"""
    {series("counter", "1000")};
    INSERT INTO queue_samples (period_s, at, queued_jobs, running_jobs, queued_tasks, running_tasks,
                               submitted, done, failed, ended_tasks)
        SELECT period_s, at, :queued * {noise("at")}, :running, :queued, :running, ended,
               ended - ended / 23, ended / 23, ended
        FROM (SELECT period_s, coalesce((:now / period_s - i) * period_s, 0) AS at,
                     iif(period_s, 1 + period_s * :jobs / (30 * 86400), :jobs) AS ended
              FROM periods, counter WHERE i = 0 OR i * period_s <= kept_s);
    INSERT INTO device_samples (period_s, at, device, booked, utilisation, used_memory_bytes,
                                power_w, temperature_c)
        SELECT period_s, at, id, capacity * load, 0.9 * load, CAST(memory_bytes * load AS INTEGER),
               60 + 300 * load, 35 + 40 * load
        FROM (SELECT period_s, at, id, capacity, memory_bytes, {noise("at + id")} AS load
              FROM queue_samples CROSS JOIN devices WHERE period_s > 0);
    INSERT INTO type_samples (period_s, at, type, simulated, capacity, booked, utilisation, power_w)
        SELECT period_s, at, type, simulated, size, size * (0.6 + 0.3 * {noise("at + size")}),
               0.6, 9000
        FROM queue_samples,
             (SELECT type, simulated, sum(capacity) AS size FROM devices GROUP BY type)
        WHERE period_s > 0;
    INSERT INTO histograms (measure, period_s, at, up_to, count, total)
        SELECT column1, period_s, at, column2 * (1 << i), 1 + i * (20 - i), column2 * (1 << i)
        FROM (VALUES ('wait_s', 1.0 / 16), ('dispatch_s', 1.0 / 65536),
                     ('pass_s', 1.0 / 16384), ('prediction_ratio', 1.0 / 1024)),
             queue_samples, counter WHERE i < 20;
    INSERT INTO prediction_samples (period_s, at, model, simulated, attempts, within_2x,
                                    total_error, total_abs_error)
        SELECT period_s, at, 'made-up GPU ' || i, 1, 20, 12 + i, 2, 10 FROM queue_samples, eight;
    INSERT INTO usage (period_s, at, user, type, simulated, used_s, energy_j)
        SELECT period_s, at, 'user' || i, column1, column2, 3600 * {noise("at + i")}, 1e6
        FROM queue_samples CROSS JOIN counter CROSS JOIN (VALUES ('cpu', 0), ('gpu', 1))
        WHERE period_s IN (0, 3600, 86400) AND i < 2 * :nodes"""


def make(path: Path, jobs: int, nodes: int, now: float | None = None) -> None:
    sizes = {"jobs": jobs, "nodes": nodes, "running": 6 * nodes, "queued": jobs // 100}
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        db.executescript(f"PRAGMA cache_size = -500000; {SCHEMA.read_text()}")
        sizes["now"] = int(now or time.time())
        for statement in f"{PRESENT};{JOBS};{HISTORY}".split(";"):
            db.execute(statement, sizes)
        db.commit()
        db.execute("PRAGMA journal_mode = WAL")


if __name__ == "__main__":
    make(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
