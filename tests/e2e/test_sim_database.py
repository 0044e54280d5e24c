"""Replays of a real daemon's triga.db. They are checked against its own figures, not a clock."""

import gzip

from databases import editing, select
from pytest import approx
from simulator import refusal, replay


def busy_s(cluster):
    """How long each job's attempts were open."""
    return dict(
        select(
            cluster.folder / "triga.db",
            "SELECT job, total(ended_at - started_at) FROM attempts GROUP BY 1",
        )
    )


def test_dependencies_shapes_and_unfinished_jobs(cluster):
    first = cluster.submit("--", "true")
    second = cluster.submit("--after", first, "--on", "cpu=2", "--", "false")
    orphan = cluster.submit("--after", second, "--", "true")
    cluster.wait(orphan)
    cluster.submit("--", "sleep", 600)
    cluster.triga("run", "--", "true")
    cluster.triga("down", "--cancel")
    with editing(cluster.folder / "triga.db") as db:
        db.execute("UPDATE jobs SET submitted_at = 1000")
        db.execute("UPDATE jobs SET state = NULL WHERE id > ?", (orphan,))

    busy = busy_s(cluster)
    result = replay(cluster.folder / "triga.db", "--nodes", "4:cpu=2")
    assert result["format"] == "triga.db"
    assert result["dropped_by_reason"] == {"it never started": 1, "it had not ended": 2}
    assert result["makespan_s"] == approx(busy[first] + busy[second])
    narrow = replay(cluster.folder / "triga.db", "--nodes", "4:cpu=1")
    assert narrow["dropped_by_reason"]["no node can run it"] == 1


def test_an_array_from_a_running_daemon_and_from_a_gzipped_copy(cluster, tmp_path):
    job = cluster.submit("--array", "1-3", "--", "sleep", "0.{index}")
    cluster.wait(job)
    path = cluster.folder / "triga.db"
    times_s = [
        seconds
        for (seconds,) in select(cluster.folder / "triga.db", "SELECT runtime_s FROM results")
    ]
    setup_s = (busy_s(cluster)[job] - sum(times_s)) / 3

    assert replay(path, "--nodes", "1:cpu=1")["makespan_s"] == approx(busy_s(cluster)[job], 1e-4)
    wide = replay(path, "--nodes", "1:cpu=3")
    assert (wide["jobs"], wide["makespan_s"]) == (1, approx(max(times_s) + setup_s, 1e-4))

    cluster.triga("down")
    (tmp_path / "copy.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert replay(tmp_path / "copy.gz", "--nodes", "1:cpu=3") == wide
    assert "oldest first" in refusal(path, tmp_path / "copy.gz", "--nodes", "1:cpu=3")


def test_a_job_takes_its_commands_time_on_a_model_where_it_did_not_run(cluster):
    cluster.add_agent("box", "--name", "box", "--device", "npu:model=quick")
    script = ["--", "sh", "-c", 'test "$TRIGA_DEVICE" = npu || sleep 0.2']
    on_cpu, on_npu, either = (cluster.submit("--on", on, *script) for on in ("cpu", "npu", "npu"))
    for job in (on_cpu, on_npu, either):
        cluster.wait(job)
    cluster.triga("down")
    with editing(cluster.folder / "triga.db") as db:
        db.execute("UPDATE jobs SET options = 'cpu' || char(10) || options WHERE id = ?", (either,))

    busy = busy_s(cluster)
    run_s = dict(select(cluster.folder / "triga.db", "SELECT job, runtime_s FROM results"))
    scale = run_s[either] / ((run_s[on_npu] + run_s[either]) / 2)
    borrowed_s = busy[on_cpu] + (scale - 1) * run_s[on_cpu]
    result = replay(cluster.folder / "triga.db", "--nodes", "1:cpu=2")
    assert result["jobs"] == 2
    assert result["mean_completion_s"] == approx((busy[on_cpu] + borrowed_s) / 2, 1e-4)
