"""submit, jobs, show, why, logs, wait and cancel."""

import json

import pytest
from harness import DAEMON, TIMEOUT_S, is_alive, wait_until

JOB_KEYS = {
    *("id", "user", "name", "state", "reason", "tasks", "exit_code", "node", "device", "simulated"),
    *("submitted_at", "started_at", "ended_at", "predicted_s", "runtime_s", "energy_j"),
}
NO_TASKS = {"queued": 0, "running": 0, "done": 0, "failed": 0, "cancelled": 0}


def test_show_and_jobs_have_the_promised_keys(cluster):
    assert cluster.triga("submit", "--name", "first", "true").stdout == "1\n"
    done = cluster.wait(1)
    assert set(done) >= JOB_KEYS
    assert (done["name"], done["exit_code"], done["tasks"]) == ("first", 0, NO_TASKS | {"done": 1})
    assert (done["device"], done["simulated"], done["energy_j"]) == ("cpu", False, None)
    assert done["submitted_at"] <= done["started_at"] <= done["ended_at"]
    assert (done["folder"], done["scratch"]) == (str(cluster.cwd), False)

    submitted = cluster.triga("submit", "--json", "--on", "gpu", "true")
    assert "warning" in submitted.stderr
    (queued,) = cluster.json("jobs")
    assert set(queued) >= JOB_KEYS and queued["id"] == json.loads(submitted.stdout)["id"]
    assert [queued[key] for key in ("name", "exit_code", "node", "started_at")] == [None] * 4
    assert [job["state"] for job in cluster.json("jobs", "--all")] == ["done", "queued"]


def test_an_unknown_id_exits_2_with_one_json_value(cluster):
    cluster.submit("true")
    for command in ("show", "why", "logs", "wait", "cancel", "fetch"):
        for target in ("99", "1.5", "one"):
            assert cluster.json(command, target, status=2)["error"]
        cluster.triga(command, status=2)


def test_bad_options_are_refused_with_their_cause(cluster):
    for option, value, cause in [
        ("--on", "mem=2048", "unit"),
        ("--time", "10", "unit"),
        ("--array", "9-1", "backwards"),
        ("--sweep", "lr", "no values"),
        ("--retries", "-1", "out of range"),
        ("--collect", "../up", "inside"),
        ("--input", "absent.txt", "absent.txt"),
        ("--after", "99", "99"),
    ]:
        assert cause in cluster.json("submit", option, value, "true", status=2)["error"]
    assert cluster.json("jobs", "--all") == []


def test_users_text_is_escaped_and_secrets_are_not_shown(cluster):
    nasty = b"a\x1b[2J\n\xff"
    job = cluster.submit("--name", nasty, "--env", "TOKEN=hunter2", "true", nasty)
    assert cluster.wait(job)["name"] == "a\x1b[2J\n\\xff"
    for args in (["jobs", "--all"], ["show", job]):
        assert r"a\x1b[2J\x0a\xff" in cluster.triga(*args).stdout
    for args in (["show", job], ["show", "--json", job]):
        text = cluster.triga(*args).stdout
        assert "\x1b" not in text and "hunter2" not in text


def test_tasks_go_by_their_index(cluster):
    job = cluster.submit(
        "--array", "9,2-6:2", "sh", "-c", "echo $TRIGA_INDEX; exit $(({index} / 6))"
    )
    whole = cluster.wait(job)
    assert (whole["state"], whole["exit_code"]) == ("failed", 1)
    assert whole["tasks"] == NO_TASKS | {"done": 2, "failed": 2}
    cluster.triga("wait", f"{job}.2", f"{job}.4")
    cluster.triga("wait", f"{job}.2", f"{job}.9", status=1)
    assert cluster.show(f"{job}.6")["state"] == "failed"
    assert cluster.triga("logs", f"{job}.9").stdout == "9\n"


def test_logs_of_many_tasks_keep_lines_whole_and_label_them(cluster):
    script = "printf 'a{index} '; sleep 0.1; echo b; echo oops >&2; printf tail"
    job = cluster.submit("--array", "1-2", "sh", "-c", script)
    logs = cluster.triga("logs", "-f", job)
    assert sorted(logs.stdout.splitlines()) == [
        "[1.1] a1 b",
        "[1.1] tail",
        "[1.2] a2 b",
        "[1.2] tail",
    ]
    assert sorted(logs.stderr.splitlines()) == ["[1.1] oops", "[1.2] oops"]
    assert cluster.json("logs", "1.2") == {"id": 1, "stdout": "a2 b\ntail", "stderr": "oops\n"}


def test_a_sweep_runs_each_combination(cluster):
    sweeps = ["--sweep", "lr=1e-3,3e-4", "--sweep", "seed=1-2"]
    lines = cluster.triga("run", *sweeps, "echo", "{lr}", "{seed}", "{other}").stdout.splitlines()
    assert sorted(lines) == [f"{lr} {seed} {{other}}" for lr in ("1e-3", "3e-4") for seed in (1, 2)]


def test_a_failed_parent_ends_its_dependants(cluster):
    good, bad = cluster.submit("touch", "made"), cluster.submit("false")
    cluster.triga("run", "--after", good, "cat", "made")
    child = cluster.submit("--after", f"{good},{bad}", "true")
    assert "dependency_failed" in cluster.triga("wait", child, status=1).stderr


def test_why_names_the_job_in_the_way(cluster):
    blocker = cluster.submit("--on", "cpu=2", "sleep", 600)
    job = cluster.submit("--on", "cpu", "--on", "gpu", "true")
    cpu, gpu = cluster.json("why", job)["options"]
    assert (cpu["reason"], cpu["blocked_by"], gpu["reason"]) == (
        "resources",
        [blocker],
        "never_fits",
    )
    assert f"in the way: job {blocker}" in cluster.triga("why", job).stdout


def test_cancel_leaves_no_process_and_may_be_repeated(cluster):
    escape = "(setsid sh -c 'echo $$; exec sleep 600' &)"
    job = cluster.submit("sh", "-c", f"{escape}; {escape}; echo $$; sleep 600")
    wait_until(lambda: len(cluster.triga("logs", job).stdout.split()) == 3)
    pids = [int(pid) for pid in cluster.triga("logs", job).stdout.split()]
    assert all(map(is_alive, pids))
    cluster.triga("cancel", job)
    assert not any(map(is_alive, pids))
    assert "already ended" in cluster.triga("cancel", job).stdout


def test_cancel_takes_one_task_and_goes_on_past_a_bad_id(cluster):
    job = cluster.submit("--array", "1-3", "sleep", 600)
    (task,) = cluster.json("cancel", f"{job}.1", 99, status=2)
    assert task["state"] == "cancelled"
    assert (cluster.show(job)["state"], cluster.show(job)["tasks"]["cancelled"]) == ("running", 1)


def test_wait_and_logs_outlast_the_daemon(cluster):
    job = cluster.submit("sh", "-c", "echo one; until [ -e go ]; do sleep 0.02; done; echo two")
    follower = cluster.spawn("logs", "-f", job)
    assert follower.stdout.readline() == "one\n"
    cluster.kill(DAEMON)
    waiter = cluster.spawn("wait", job)
    assert "waiting for it to come back" in waiter.stderr.readline()
    (cluster.cwd / "go").touch()
    cluster.triga("up")
    assert waiter.wait(TIMEOUT_S) == 0
    assert follower.communicate(timeout=TIMEOUT_S)[0] == "two\n"


def test_run_times_are_learned_and_outlive_a_restart(cluster):
    for _ in range(3):
        cluster.triga("run", "sleep", 1)
    for restart in (False, True):
        if restart:
            cluster.restart(DAEMON)
        job = cluster.submit("sleep", 1)
        assert cluster.show(job)["predicted_s"] == pytest.approx(1, rel=0.2)
        assert cluster.wait(job)["predicted_s"] == pytest.approx(1, rel=0.2)
