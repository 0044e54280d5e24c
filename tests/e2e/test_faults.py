"""The first promise: an acknowledged job is never lost, and restarts never rerun a task."""

import collections
import random
import resource
import subprocess

from harness import AGENT, DAEMON, is_alive, wait_until
from wire import FlakyLine


def test_200_jobs_run_once_through_kills_and_dropped_connections(idle_cluster):
    cluster, rng = idle_cluster, random.Random(5)
    cluster.start_daemon()
    line = FlakyLine(cluster, random.Random(6), cut_chance=0.05)
    through_line = {"TRIGA_SERVER": line.address}

    def start_agent():
        return cluster.add_agent("node", "--server", line.address, "--cpus", 4)

    def restart_daemon():
        cluster.kill(DAEMON)
        cluster.start_daemon()

    def restart_agent():
        cluster.kill(AGENT, node)
        start_agent()

    node = start_agent()
    survivor = cluster.submit(
        "--", "sh", "-c", "echo $$ >> survivor; until [ -e release ]; do sleep 0.1; done; exit 0"
    )
    pid = int(wait_until(lambda: (p := cluster.cwd / "survivor").exists() and p.read_text()))

    jobs = {}
    for batch in range(20):
        submitting = {}
        for n in range(10 * batch, 10 * batch + 10):
            script = f"echo {n} >> ran; sleep {rng.choice([0, 0.01, 0.1])}; echo said {n}"
            submitting[n] = cluster.spawn("submit", "--", "sh", "-c", script, env=through_line)
        (restart_agent if batch % 2 else restart_daemon)()
        for n, child in submitting.items():
            output, errors = child.communicate(timeout=60)
            assert child.returncode == 0, errors
            jobs[n] = int(output)

    assert is_alive(pid)
    (cluster.cwd / "release").touch()
    cluster.triga("wait", survivor, *jobs.values(), env=through_line, timeout_s=180)
    line.close()

    assert line.cuts >= 20
    listed = cluster.json("jobs", "--all")
    assert {job["id"]: job["state"] for job in listed} == dict.fromkeys(
        [survivor, *jobs.values()], "done"
    )
    runs = collections.Counter(map(int, (cluster.cwd / "ran").read_text().split()))
    assert runs == dict.fromkeys(range(200), 1)
    assert (cluster.cwd / "survivor").read_text() == f"{pid}\n"
    for n, job in jobs.items():
        assert cluster.triga("logs", job).stdout == f"said {n}\n"


def test_an_array_runs_each_task_once_through_kills(cluster):
    ran = cluster.cwd / "ran"
    ran.touch()
    job = cluster.submit("--array", "1-1500", "--", "sh", "-c", "echo {index} >> ran")
    for step, service in enumerate([DAEMON, AGENT] * 4, 1):
        wait_until(lambda step=step: ran.read_text().count("\n") >= 150 * step)
        cluster.restart(service)
    assert cluster.wait(job)["tasks"]["done"] == 1500
    assert sorted(map(int, ran.read_text().split())) == list(range(1, 1501))


def test_run_keeps_its_streams_whole_through_kills(cluster):
    child = cluster.spawn("run", "--", "cat", stdin=subprocess.PIPE)
    for n, service in enumerate([DAEMON, AGENT] * 2):
        child.stdin.write(f"line {n}\n")
        child.stdin.flush()
        assert child.stdout.readline() == f"line {n}\n"
        cluster.restart(service)
    assert child.communicate("last\n", timeout=60)[0] == "last\n"
    assert child.returncode == 0


def test_a_failed_commit_acknowledges_nothing_and_loses_nothing(cluster):
    running = cluster.submit("--", "sh", "-c", "until [ -e release ]; do sleep 0.05; done")
    cluster.wait_for_state(running, "running")
    pid = cluster.pid(DAEMON)
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)

    # The write-ahead log is written beyond this, while the daemon's text log is much smaller.
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (64 << 10, limits[1]))
    submitting = cluster.spawn("submit", "--", "sh", "-c", "echo once >> ran")
    wait_until(lambda: "a commit failed" in cluster.log(DAEMON))
    assert submitting.poll() is None and not (cluster.cwd / "ran").exists()

    resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    job = int(submitting.communicate(timeout=60)[0])
    (cluster.cwd / "release").touch()
    cluster.triga("wait", running, job)
    assert (cluster.cwd / "ran").read_text() == "once\n"
    assert cluster.pid(DAEMON) == pid and len(cluster.json("jobs", "--all")) == 2


def test_short_of_space_it_refuses_jobs_but_takes_results_and_cancels(cluster):
    finishing = cluster.submit(
        "--", "sh", "-c", "until [ -e release ]; do sleep 0.05; done; echo x"
    )
    endless = cluster.submit("--", "sleep", 600)
    cluster.wait_for_state(endless, "running")
    cluster.kill(DAEMON)
    cluster.start_daemon("--reserve", "100000T")

    assert "free some space" in cluster.triga("submit", "--", "true", status=None).stderr
    (cluster.cwd / "release").touch()
    cluster.triga("cancel", endless)
    assert [cluster.wait(job)["state"] for job in (finishing, endless)] == ["done", "cancelled"]
    assert "output was dropped" in cluster.triga("logs", finishing).stderr
