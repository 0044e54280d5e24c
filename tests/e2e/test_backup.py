"""Backups, restores, and databases that the daemon must not touch."""

import shutil
import subprocess
import sys

import pytest
from databases import editing, query, select
from harness import DAEMON, is_alive, run_program, wait_until

UNTIL_RELEASE = "echo ran >> ran; until [ -e release ]; do sleep 0.05; done"


def attempt_ids(folder):
    return {attempt for (attempt,) in select(folder / "triga.db", "SELECT id FROM attempts")}


@pytest.mark.parametrize("how", ["over the old folder", "after losing it", "by copying"])
def test_a_restore_holds_unfinished_jobs_and_reuses_no_id(cluster, how):
    backup, ran = cluster.root / "backup", cluster.cwd / "ran"
    (cluster.cwd / "in.txt").write_text("input\n")
    staged = ("--input", "in.txt", "--collect", "out.txt", "--", "sh", "-c")
    done = cluster.submit(*staged, "cat in.txt; cp in.txt out.txt")
    cluster.wait(done)
    running = cluster.submit("--", "sh", "-c", UNTIL_RELEASE)
    queued = cluster.submit("--after", running, *staged, "cat in.txt")
    wait_until(ran.exists)

    assert cluster.json("backup", backup)["unfinished_jobs"] == 2
    assert backup.stat().st_mode & 0o077 == 0
    (cluster.cwd / "release").touch()
    later = cluster.submit("--", "echo", "after the backup")
    cluster.triga("wait", running, queued, later)
    assert "stop it first" in cluster.triga("restore", backup, status=1).stderr
    cluster.triga("down")
    issued = attempt_ids(cluster.folder)

    if how != "over the old folder":
        shutil.rmtree(cluster.folder)
    if how == "by copying":
        shutil.copytree(backup, cluster.folder)
    else:
        assert "2 unfinished jobs are held" in cluster.triga("restore", backup).stdout
    cluster.up()

    fresh = cluster.submit("--", "true")
    assert fresh == later + 1 if how == "over the old folder" else fresh > later
    cluster.wait(fresh)
    assert "not in the backup" in cluster.triga("logs", later, status=2).stderr
    assert cluster.triga("logs", done).stdout == "input\n"
    cluster.triga("fetch", done, "--out", "fetched")
    assert (cluster.cwd / "fetched/out.txt").read_text() == "input\n"

    cluster.restart(DAEMON)
    assert [cluster.show(job)["reason"] for job in (running, queued)] == ["held", "held"]
    assert "triga release" in cluster.triga("why", running).stdout
    assert ran.read_text() == "ran\n"
    assert cluster.json("release", running)["released"] == [running]
    cluster.triga("wait", running)
    assert cluster.show(queued)["reason"] == "held"
    assert cluster.json("release", "--all")["released"] == [queued]
    cluster.triga("wait", queued)
    assert cluster.triga("logs", queued).stdout == "input\n"
    assert min(attempt_ids(cluster.folder) - attempt_ids(backup)) > max(issued)
    assert len(attempt_ids(cluster.folder) - attempt_ids(backup)) == 3
    cluster.triga("doctor")


def test_what_still_runs_at_a_restore_is_stopped_and_held(cluster):
    job = cluster.submit("--", "sh", "-c", "echo $$ >> pids; exec sleep 600")
    pids = cluster.cwd / "pids"
    first = int(wait_until(lambda: pids.exists() and pids.read_text()))
    cluster.triga("backup", "backup")
    cluster.kill(DAEMON)
    cluster.triga("restore", "backup")
    cluster.up()
    wait_until(lambda: not is_alive(first))
    assert cluster.show(job)["reason"] == "held"
    cluster.triga("release", job)
    wait_until(lambda: len(pids.read_text().split()) == 2)


def test_a_backup_of_a_busy_daemon_is_sound_and_has_every_file(cluster):
    script = ("--collect", "out", "--input", ".", "--", "sh", "-c", "echo {index} > out")
    (cluster.cwd / "seed").touch()
    job = cluster.submit("--array", "1-5000", *script)
    wait_until(lambda: cluster.show(job)["tasks"]["done"] >= 5)
    cluster.triga("backup", cluster.root / "backup")
    cluster.triga("down", "--cancel")

    cluster.triga("restore", cluster.root / "backup")
    cluster.up()
    done = cluster.show(job)["tasks"]["done"]
    cluster.triga("cancel", job)
    cluster.triga("fetch", job, "--out", "all")
    assert 5 <= done == len(list((cluster.cwd / "all").rglob("out")))


def test_bad_backups_and_bad_places_are_refused_and_nothing_is_lost(cluster):
    job = cluster.submit("--", "true")
    cluster.wait(job)
    backup = cluster.root / "backup"
    cluster.triga("backup", f"{backup}/")
    assert "exists already" in cluster.triga("backup", backup, status=2).stderr
    assert "No such file" in cluster.triga("backup", "missing/backup", status=1).stderr
    cluster.triga("down")

    assert "not a backup" in cluster.triga("restore", cluster.cwd, status=2).stderr
    assert "not made by" in cluster.triga("restore", cluster.folder, status=2).stderr
    with editing(backup / "triga.db") as db:
        db.execute("DELETE FROM results")
    assert "damaged" in cluster.triga("restore", backup, status=1).stderr
    cluster.up()
    assert cluster.show(job)["state"] == "done"


def test_a_new_database_serves_no_old_log(cluster):
    cluster.triga("run", "--", "echo", "old")
    cluster.triga("run", "--", "true")
    cluster.triga("down")
    for file in cluster.folder.glob("triga.db*"):
        file.unlink()
    cluster.up()
    assert cluster.triga("run", "--", "echo", "new").stdout == "new\n"
    assert cluster.triga("logs", 1).stdout == "new\n"
    cluster.triga("down")
    assert query(cluster, "SELECT id FROM v_jobs") == [(1,)]


@pytest.mark.parametrize("ending", ["db.close()", "os._exit(0)"])
def test_a_newer_database_is_refused_untouched_with_its_side_files(idle_cluster, ending):
    folder = idle_cluster.folder
    idle_cluster.start_daemon()
    idle_cluster.triga("down")
    newer = "db = sqlite3.connect('triga.db'); db.execute('PRAGMA user_version = 999')"
    script = f"import os, sqlite3; {newer}; {ending}"
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)

    def snapshot():
        return {f.name: (f.read_bytes(), f.stat().st_mtime_ns) for f in folder.glob("*.db*")}

    before = snapshot()
    assert ("triga.db-wal" in before) == (ending != "db.close()")
    refusal = run_program(DAEMON, "--dir", folder, status=1)
    assert "format 999, from a newer triga" in refusal.stderr
    assert snapshot() == before
