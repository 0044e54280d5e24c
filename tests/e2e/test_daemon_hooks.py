"""The programs that the daemon runs when a job ends or a node is lost."""

import getpass

from harness import AGENT, DAEMON, run_program, wait_until


def write_hook(tmp_path, body):
    path = tmp_path / "hook"
    path.write_text(f"#!/bin/sh\ncd '{tmp_path}'\n{body}\n")
    path.chmod(0o755)
    return path


def recording_hook(tmp_path):
    return write_hook(tmp_path, "env >$$.part && mv $$.part $TRIGA_EVENT$TRIGA_JOB_ID")


def facts(path):
    wait_until(path.exists, "the hook")
    return dict(line.partition("=")[::2] for line in path.read_text().splitlines())


def test_a_hook_learns_how_a_job_ended(idle_cluster, tmp_path):
    cluster = idle_cluster
    cluster.start_daemon("--on-job-end", recording_hook(tmp_path))
    unstarted = cluster.submit("--", "true")
    cluster.triga("cancel", unstarted)
    cancelled = facts(tmp_path / f"job_end{unstarted}")
    assert (cancelled["TRIGA_JOB_STATE"], cancelled["TRIGA_JOB_ELAPSED_S"]) == ("cancelled", "")

    doomed = cluster.submit("--after", unstarted, "--", "true")
    assert facts(tmp_path / f"job_end{doomed}")["TRIGA_JOB_REASON"] == "dependency_failed"

    cluster.add_agent("box", "--name", "box")
    job = cluster.submit("--name", "a $b;c", "--array", "0-2", "--", "sh", "-c", "exit {index}")
    failed = facts(tmp_path / f"job_end{job}")
    assert float(failed["TRIGA_JOB_ELAPSED_S"]) >= 0
    expected = {
        "TRIGA_JOB_NAME": "a $b;c",
        "TRIGA_JOB_USER": getpass.getuser(),
        "TRIGA_JOB_STATE": "failed",
        "TRIGA_JOB_REASON": "nonzero_exit",
        "TRIGA_JOB_TASKS": "3",
        "TRIGA_JOB_FAILED_TASKS": "2",
        "TRIGA_NODE": "box",
    }
    assert {name: failed[name] for name in expected} == expected


def test_a_hook_learns_of_a_lost_node(idle_cluster, tmp_path):
    cluster = idle_cluster
    cluster.start_daemon("--on-node-lost", recording_hook(tmp_path), "--node-timeout", "1s")
    cluster.kill(AGENT, cluster.add_agent("box", "--name", "box"))
    assert facts(tmp_path / "node_lost")["TRIGA_NODE"] == "box"


def test_few_hooks_run_at_once_and_jobs_do_not_wait_for_them(idle_cluster, tmp_path):
    cluster = idle_cluster
    hook = write_hook(tmp_path, "touch ran$TRIGA_JOB_ID; until [ -e go ]; do sleep 0.1; done")
    cluster.start_daemon("--on-job-end", hook, "--hook-timeout", "10m")
    cluster.up()
    for _ in range(7):
        cluster.triga("run", "--", "true")

    def started():
        return sorted(path.name for path in tmp_path.glob("ran*"))

    wait_until(lambda: len(started()) >= 4, "the first hooks")
    assert started() == ["ran1", "ran2", "ran3", "ran4"]
    (tmp_path / "go").touch()
    wait_until(lambda: len(started()) == 7, "the other hooks")


def test_a_hook_that_hangs_is_killed(idle_cluster, tmp_path):
    cluster = idle_cluster
    cluster.start_daemon("--on-job-end", write_hook(tmp_path, "sleep 600"), "--hook-timeout", "1s")
    cluster.triga("cancel", cluster.submit("--", "true"))
    wait_until(lambda: "the hook for job 1 failed" in cluster.log(DAEMON), "the time limit")
    wait_until(lambda: cluster.processes() == {cluster.pid(DAEMON)}, "the hook to die")


def test_a_hook_that_cannot_run_is_refused(tmp_path):
    flags = ["--dir", tmp_path, "--on-job-end", tmp_path / "absent", "--check"]
    result = run_program(DAEMON, *flags, status=2)
    assert f"cannot run {tmp_path}/absent: No such file" in result.stderr
