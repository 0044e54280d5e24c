"""What the daemon forgets, what it must not, and how much a restart reads."""

import fcntl
import hashlib
import os
import re
import signal

from databases import editing
from harness import DAEMON, read_proc, wait_until
from wire import Peer

HISTORY = 100_000
QUICKLY = ("--sweep-every", "100ms", "--node-timeout", "1s")


def count(cluster, table):
    with editing(cluster.folder / "triga.db") as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def stored(cluster, text):
    return any((cluster.folder / "files").rglob(hashlib.sha256(text.encode()).hexdigest()))


def logged(cluster):
    return {int(log.stem) for log in (cluster.folder / "logs").rglob("*.log")}


def submit_with_files(cluster, name, *options):
    """Its input holds `name`, and its output and its log that twice."""
    (cluster.cwd / "in").write_text(name)
    script = ("--", "sh", "-c", "cat in in | tee out")
    return cluster.submit("--input", "in", "--collect", "out", *options, *script)


def sweep_with(cluster, *limits):
    """The agent is stopped first, so the short time-out can lose no running job."""
    cluster.triga("down")
    cluster.start_daemon(*QUICKLY, *limits)


def test_old_jobs_expire_but_not_what_is_needed_nor_the_history(cluster):
    old, parent = submit_with_files(cluster, "old"), submit_with_files(cluster, "parent")
    cluster.triga("wait", old, parent)
    waiting = submit_with_files(cluster, "waiting", "--after", parent, "--on", "label=later")
    sweep_with(cluster, "--keep-jobs", "1ms", "--keep-uploads", "1ms")

    wait_until(lambda: not stored(cluster, "old") and not stored(cluster, "oldold"))
    wait_until(lambda: logged(cluster) == {parent})
    assert all(stored(cluster, text) for text in ("parent", "parentparent", "waiting"))
    assert [job["id"] for job in cluster.json("jobs", "--all")] == [parent, waiting]
    assert f"job {old} has expired" in cluster.triga("show", old, status=2).stderr
    assert "has expired" in cluster.triga("submit", "--after", old, "--", "true", status=2).stderr
    assert "there is no job" in cluster.triga("show", waiting + 1, status=2).stderr

    cluster.triga("down")
    cluster.start_daemon()
    cluster.add_agent("later", "--label", "later")
    assert cluster.wait(waiting)["state"] == "done"
    assert count(cluster, "attempts") == 3 and count(cluster, "specs") == 2
    cluster.triga("doctor")


def test_the_oldest_logs_and_files_go_when_there_are_too_many(cluster):
    jobs = [submit_with_files(cluster, letter * 10_000) for letter in "ab"]
    cluster.triga("wait", *jobs)
    jobs.sort(key=lambda job: cluster.show(job)["ended_at"])
    texts = [cluster.triga("logs", job).stdout for job in jobs]
    sweep_with(cluster, "--max-logs", "30K", "--max-files", "40K", "--keep-uploads", "1ms")

    wait_until(lambda: logged(cluster) == {jobs[1]} and not stored(cluster, texts[0]))
    assert cluster.show(jobs[0])["state"] == "done"
    assert "has expired" in cluster.triga("logs", jobs[0], status=2).stderr
    assert "has expired" in cluster.triga("fetch", jobs[0], status=None).stderr
    cluster.triga("fetch", jobs[1], "--out", "kept")
    assert (cluster.cwd / "kept/out").read_text() == texts[1]


def test_a_reload_applies_new_limits_at_once_and_a_size_may_be_nothing(cluster):
    cluster.triga("run", "--", "echo", "brief")
    cluster.triga("down")
    config, bait = cluster.root / "trigad.yaml", cluster.folder / "files/0/abandoned.part"
    config.write_text("keep-uploads: 1ms\n")
    bait.parent.mkdir(exist_ok=True)
    bait.touch()
    cluster.start_daemon("--config", config, "--node-timeout", "1s")
    wait_until(lambda: not bait.exists(), "the first round, after which it rests for an hour")
    assert cluster.triga("logs", 1).stdout == "brief\n"

    config.write_text("keep-uploads: 1ms\nmax-logs: 0B\n")
    os.kill(cluster.pid(DAEMON), signal.SIGHUP)
    wait_until(lambda: "has expired" in cluster.triga("logs", 1, status=None).stderr)


def test_abandoned_uploads_go_but_not_fresh_ones_nor_any_during_a_backup(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon(*QUICKLY, "--keep-uploads", "1h", "--keep-jobs", "1ms")
    peer, folder = Peer(cluster), cluster.folder / f"files/{os.getuid()}"

    def put(text, sent):
        digest = hashlib.sha256(text).hexdigest()
        chunk = {"digest": digest, "size_bytes": len(text), "data": text[:sent]}
        peer.call(put_files={"chunks": [chunk]})
        return folder / digest

    backup = os.open(folder.parent, os.O_RDONLY)
    fcntl.flock(backup, fcntl.LOCK_SH)
    fresh, orphan, wanted_again = put(b"fresh", 5), put(b"orphan", 6), put(b"again", 5)
    part = put(b"abandoned", 3).with_suffix(".part")
    for path in (orphan, wanted_again, part):
        os.utime(path, (0, 0))
    put(b"again", 0)
    job = peer.submit()
    peer.call(cancel={"job": job})
    wait_until(lambda: peer.call(show={"job": job}).HasField("error"), "a round of retention")
    assert orphan.exists() and part.exists()

    os.close(backup)
    wait_until(lambda: not orphan.exists() and not part.exists())
    assert fresh.exists() and wanted_again.exists()
    peer.close()


def test_a_start_under_a_clock_that_has_leapt_expires_nothing(cluster):
    cluster.triga("run", "--", "echo", "kept")
    cluster.triga("down")
    with editing(cluster.folder / "triga.db") as db:
        db.execute("UPDATE cluster SET clock = clock - 1e8")
        db.execute("UPDATE jobs SET ended_at = ended_at - 1e8")
    cluster.start_daemon(*QUICKLY, "--keep-uploads", "1ms")
    for _ in range(3):  # The third round has seen the verdicts of the first two.
        bait = cluster.folder / "files/0/abandoned.part"
        bait.parent.mkdir(exist_ok=True)
        bait.touch()
        wait_until(lambda bait=bait: not bait.exists(), "a round of retention")
    assert cluster.triga("logs", 1).stdout == "kept\n"

    with editing(cluster.folder / "triga.db") as db:
        db.execute("UPDATE cluster SET leapt_at = leapt_at - 86400")
    wait_until(lambda: not logged(cluster), "the log to expire, a day later")


def repeat_first_job(cluster, total):
    """Makes job 1 and its attempt into `total` of each, which ended one after another."""
    changes = {
        "jobs": "id = n, ended_at = ended_at + n / 1e6",
        "attempts": "id = id + n, job = n, ended_at = ended_at + n / 1e6",
    }
    with editing(cluster.folder / "triga.db") as db:
        (last,) = db.execute("SELECT last_job FROM cluster").fetchone()
        for table, change in changes.items():
            changed = dict(item.split(" = ") for item in change.split(", "))
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(changed.get(name, name) for name in names)
            db.execute(
                f"WITH RECURSIVE series(n) AS (SELECT {last + 1} UNION ALL"
                f" SELECT n + 1 FROM series WHERE n < {total})"
                f" INSERT INTO {table} SELECT {columns}"
                f" FROM (SELECT * FROM {table} ORDER BY id LIMIT 1), series"
            )
        db.execute("UPDATE cluster SET last_job = ?", [total])


def bytes_read_to_start(cluster):
    cluster.start_daemon()  # This one brings metrics.db up to date.
    cluster.triga("down")
    cluster.start_daemon()
    read = int(re.search(rb"rchar: (\d+)", read_proc(cluster.pid(DAEMON), "io"))[1])
    cluster.triga("down")
    return read


def test_a_restart_reads_a_bounded_history_and_older_rows_are_deleted(cluster):
    cluster.triga("run", "--", "true")
    cluster.triga("down")
    repeat_first_job(cluster, HISTORY + 1000)
    with editing(cluster.folder / "triga.db") as db:
        db.execute("UPDATE jobs SET expired = 7")
    full = bytes_read_to_start(cluster)

    cluster.start_daemon(*QUICKLY)
    wait_until(lambda: count(cluster, "jobs") == HISTORY, "the oldest rows to go")
    assert count(cluster, "attempts") == HISTORY
    cluster.triga("down")

    repeat_first_job(cluster, HISTORY * 3 // 2)
    assert bytes_read_to_start(cluster) < 1.15 * full
