"""metrics.db, as a dashboard sees it beside a live cluster."""

import contextlib
import json
import os
import re
import sqlite3
import subprocess
import sys

import pytest
from databases import query, wait_for_rows
from gpus import GIB, Machine, card
from harness import DAEMON, REPOSITORY, wait_until

COUNTS = "SELECT queued_jobs, running_jobs, queued_tasks, running_tasks FROM v_cluster"
TOTALS = (
    "SELECT submitted, done, failed, cancelled, ended_tasks FROM v_queue_samples WHERE period_s = 0"
)
NOBODY = 65534


def test_the_queue_has_its_reasons_and_follows_every_change(cluster):
    running = cluster.submit("--on", "cpu=2", "--", "sleep", 600)
    waiting = cluster.submit("--array", "1-5", "--", "true")
    after = cluster.submit("--after", waiting, "--", "true")
    unfit = cluster.submit("--on", "gpu", "--", "true")
    jobs = "SELECT id, state, reason FROM v_jobs ORDER BY id"
    expected = [
        (running, "running", None),
        (waiting, "queued", "resources"),
        (after, "queued", "dependency"),
        (unfit, "queued", "never_fits"),
    ]
    wait_for_rows(cluster, jobs, expected)
    wait_for_rows(cluster, COUNTS, [(3, 1, 7, 1)])
    wait_for_rows(cluster, f"SELECT position FROM v_jobs WHERE id = {waiting}", [(1,)])
    [(sentence,)] = query(cluster, f"SELECT explanation FROM v_jobs WHERE id = {waiting}")
    assert sentence in cluster.triga("why", waiting).stdout
    assert query(cluster, "SELECT name, capacity, booked FROM v_devices") == [("cpu", 2, 2)]
    assert query(cluster, "SELECT state, attempts FROM v_nodes") == [("up", 1)]

    cluster.triga("hold", waiting)
    cluster.triga("update", waiting, "--priority", 7)
    cluster.triga("cancel", f"{waiting}.2")
    changed = f"SELECT reason, priority, cancelled, position FROM v_jobs WHERE id = {waiting}"
    wait_for_rows(cluster, changed, [("held", 7, 1, None)])

    cluster.triga("release", waiting)
    cluster.triga("cancel", running, unfit)
    wait_for_rows(cluster, COUNTS, [(0, 0, 0, 0)])
    assert query(cluster, "SELECT count(*) FROM v_jobs WHERE explanation NOT NULL") == [(0,)]
    cluster.triga("drain", cluster.json("nodes")[0]["name"], "--reason", "new fans")
    wait_for_rows(cluster, "SELECT state, note FROM v_nodes", [("drained", "new fans")])


def test_history_counts_everything_once_through_crashes(cluster):
    for _ in range(3):
        cluster.triga("run", "--", "sleep", 0.05)
    cluster.restart(DAEMON)
    failed = cluster.submit("--", "false")
    cluster.wait(failed)
    cluster.wait(cluster.submit("--array", "1-20", "--", "true"))
    wait_for_rows(cluster, TOTALS, [(5, 4, 1, 0, 24)])

    counts = dict(
        query(cluster, "SELECT measure, sum(count) FROM v_histograms WHERE period_s = 0 GROUP BY 1")
    )
    [(judged,)] = query(
        cluster, "SELECT count(*) FROM v_attempts WHERE ending = 'done' AND predicted_s > 0"
    )
    assert counts["wait_s"] == 5 and counts["dispatch_s"] >= 2
    assert counts["prediction_ratio"] == judged >= 2
    outside = "SELECT * FROM v_histograms WHERE total / count > up_to * 1.000001"
    assert query(cluster, outside) == []
    for view, column, total in [
        ("v_queue_samples", "ended_tasks", 24),
        ("v_prediction_samples", "attempts", judged),
    ]:
        by_period = query(cluster, f"SELECT sum({column}) FROM {view} GROUP BY period_s")
        assert by_period == [(total,)] * 6
    used = "SELECT round(sum(used_s), 4) FROM v_usage WHERE type = 'cpu' GROUP BY period_s"
    held = query(cluster, "SELECT round(sum(cpus * (ended_at - started_at)), 4) FROM v_attempts")
    wait_for_rows(cluster, used, held * 3)

    cluster.kill(DAEMON)
    for file in cluster.folder.glob("metrics.db*"):
        file.unlink()
    cluster.up()
    assert query(cluster, TOTALS) == [(5, 4, 1, 0, 24)]
    assert query(cluster, used) == held * 3

    cluster.triga("retry", failed)
    wait_for_rows(cluster, TOTALS.replace("failed, cancelled, ended_tasks", "0"), [(5, 4, 0)])
    cluster.wait(failed)
    wait_for_rows(cluster, COUNTS, [(0, 0, 0, 0)])


def test_a_long_queue_gets_its_reasons_a_few_hundred_at_a_time(idle_cluster):
    idle_cluster.start_daemon()
    jobs = {"jobs": {f"j{i}": {"command": ["true"]} for i in range(700)}}
    (idle_cluster.cwd / "jobs.yaml").write_text(json.dumps(jobs))
    idle_cluster.triga("submit", "-f", "jobs.yaml")
    reasons = "SELECT reason, count(*) FROM v_jobs GROUP BY 1"
    wait_for_rows(idle_cluster, reasons, [("never_fits", 700)])


def test_telemetry_and_energy_arrive_and_what_is_unknown_stays_null(idle_cluster):
    machine = Machine(idle_cluster)
    busy = card("a", 1, percent=80, used=2 * GIB, milliwatts=200_000, celsius=60)
    machine.start("--device", "fpga:simulated", "--gpu-tolerance", "4G", cards=[busy, card("b", 2)])
    readings = "SELECT utilisation, power_w, temperature_c FROM v_devices WHERE type != 'cpu'"
    unknown = (None, None, None)
    wait_for_rows(idle_cluster, readings + " ORDER BY name", [unknown, (0.8, 200, 60), unknown])
    host = "SELECT utilisation BETWEEN 0 AND 1, used_memory_bytes > 0 FROM v_devices"
    wait_for_rows(idle_cluster, host + " WHERE type = 'cpu'", [(1, 1)])
    means = "SELECT DISTINCT round(power_w, 6) FROM v_device_samples WHERE device = 'gpu0'"
    wait_until(lambda: (200,) in query(idle_cluster, means), "a sample")
    types = "SELECT DISTINCT type, simulated, round(capacity, 6) FROM v_type_samples ORDER BY 1"
    assert query(idle_cluster, types) == [("cpu", 0, 4), ("fpga", 1, 1), ("gpu", 0, 2)]

    job = idle_cluster.submit(
        "--on", "gpu=1,model=a100", "--", "sh", "-c", "until rm go; do sleep .05; done"
    )
    usage = "SELECT type, used_s > 0.3, energy_j FROM v_usage WHERE period_s = 0"
    wait_for_rows(idle_cluster, usage, [("gpu", 1, None)])
    (idle_cluster.cwd / "go").touch()
    ended = idle_cluster.wait(job)
    assert ended["energy_j"] == pytest.approx(200 * ended["runtime_s"])
    wait_for_rows(idle_cluster, usage, [("gpu", 1, pytest.approx(ended["energy_j"]))])

    idle_cluster.kill("triga-agent", machine.folder)
    wait_for_rows(idle_cluster, readings, [unknown] * 3)


def test_usage_agrees_with_the_command(idle_cluster):
    idle_cluster.start_daemon()
    idle_cluster.add_agent("node", "--cpus=4", "--device=gpu:count=2")
    for shapes in [("cpu=2",), ("gpu=2",), ("gpu=0.5,cpu=1",), ("cpu=64", "gpu=1")]:
        idle_cluster.triga("run", *(f"--on={shape}" for shape in shapes), "--", "sleep", 0.05)
    [user] = idle_cluster.json("usage")["users"]
    expected = [(kind, pytest.approx(user["used_s"][kind], rel=1e-3)) for kind in ("cpu", "gpu")]
    usage = "SELECT type, used_s FROM v_usage WHERE period_s = 0 ORDER BY 1"
    wait_for_rows(idle_cluster, usage, expected)


def test_a_reader_that_never_finishes_holds_nothing_up(cluster):
    path = cluster.folder / "metrics.db"
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as stuck:
        rows = stuck.execute("SELECT * FROM v_periods")
        rows.fetchone()
        cluster.triga("run", "--", "true")
        wait_for_rows(cluster, "SELECT state FROM v_jobs", [("done",)])
        assert stuck.execute("SELECT count(*) FROM v_jobs").fetchone() == (0,)


READ_AS_DASHBOARD = """
import os, sqlite3, sys
os.chdir(sys.argv[1])
os.chroot(".")  # The test's own folders are private.
os.setgroups([]), os.setgid(int(sys.argv[2])), os.setuid(int(sys.argv[3]))
print(*sqlite3.connect("file:metrics.db?mode=ro", uri=True).execute("SELECT state FROM v_jobs"))
print(*sorted(name for name in os.listdir() if os.access(name, os.R_OK) and "." in name))
print(*sorted(name for name in os.listdir() if os.access(name, os.W_OK) and ".db" in name))
print(*sorted(name for name in os.listdir() if os.access(name, os.X_OK) and "." not in name))
"""


def test_the_group_reads_it_and_nothing_private_even_while_the_daemon_is_down(cluster):
    if os.geteuid() != 0:
        pytest.skip("changing user needs root")

    def look():
        arguments = [cluster.folder, str(os.getegid()), str(NOBODY)]
        seen = subprocess.check_output([sys.executable, "-c", READ_AS_DASHBOARD, *arguments])
        jobs, readable, writable, folders = seen.decode().splitlines()
        assert (jobs, writable, folders) == ("('done',)", "", "")
        files = {name for name in readable.split() if not name.endswith((".pid", ".log", ".sock"))}
        assert files == {"metrics.db", "metrics.db-shm", "metrics.db-wal"}

    cluster.folder.chmod(0o750)
    cluster.triga("run", "--", "echo", "private")
    wait_for_rows(cluster, "SELECT state FROM v_jobs", [("done",)])
    look()
    cluster.kill(DAEMON)
    look()
    cluster.up()
    cluster.triga("down")
    look()


def test_no_secret_gets_in_while_a_job_waits_runs_or_fails(cluster):
    secrets = ["--env", "TOKEN=hunter2", "--sweep", "key=opensesame"]
    cluster.wait(cluster.submit(*secrets, "--", "swordfish", "{key}"))
    cluster.submit(
        *secrets, "--", "sh", "-c", "echo $TOKEN >$TRIGA_PROGRESS; sleep 600", "swordfish"
    )
    cluster.submit(*secrets, "--on", "gpu", "--", "swordfish")
    states = [("failed", 1), ("running", 0), ("queued", 1)]
    wait_for_rows(cluster, "SELECT state, reason NOT NULL FROM v_jobs ORDER BY id", states)
    cluster.kill(DAEMON)
    for file in cluster.folder.glob("metrics.db*"):
        assert not re.search(b"hunter2|swordfish|opensesame", file.read_bytes())


def test_the_manual_lists_every_view_and_column(idle_cluster):
    idle_cluster.start_daemon()
    columns = query(
        idle_cluster,
        "SELECT v.name, c.name FROM sqlite_schema AS v, pragma_table_info(v.name) AS c"
        " WHERE v.type = 'view'",
    )
    documented = []
    for section in (REPOSITORY / "docs/metrics.md").read_text().split("\n#"):
        if view := re.match(r"#+ `(v_\w+)`", section):
            for cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE):
                documented += [(view[1], name) for name in re.findall(r"`(\w+)`", cell)]
    assert sorted(documented) == sorted(columns)
