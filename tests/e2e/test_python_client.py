"""The Python package, against a real cluster."""

import concurrent.futures
import os
import signal
import subprocess
import sys
from datetime import timedelta

import pytest
import triga
from harness import BIN, REPOSITORY, TIMEOUT_S, wait_until
from models import DIGITS, MODEL


@pytest.fixture
def client(cluster, monkeypatch):
    monkeypatch.chdir(cluster.cwd)
    monkeypatch.setenv("XDG_CACHE_HOME", cluster.env["XDG_CACHE_HOME"])
    return triga.Client(cluster.address, BIN / "triga")


def test_a_sweep_gives_logs_and_files(client, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPLAINT", "oops")
    script = 'echo "$1 $WORD"; echo $COMPLAINT >&2; echo "$1" > kept'
    job = client.submit(
        ["sh", "-c", script, "sh", "{x}"],
        sweep={"x": [0.5, "a,b"]},
        env={"WORD": "two, words", "COMPLAINT": None},
        input=MODEL,
        collect="kept",
        time=timedelta(minutes=1),
        no_rerun=True,
        name=None,
    )
    status = job.result(TIMEOUT_S)
    assert (status["tasks"]["done"], status["time_limit_s"]) == (2, 60)
    assert job.logs(1) == ("a,b two, words\n", "oops\n")
    assert (job.fetch(tmp_path / "back") / "0" / "kept").read_text() == "0.5\n"
    assert [listed["id"] for listed in client.jobs(all=True)] == [job.id]


def test_arrays_take_ranges_and_lists(client):
    for indices in (range(2, 9, 3), [2, 5, 8]):
        job = client.submit(["echo", "{index}"], array=indices)
        assert job.result()["tasks"]["done"] == 3
        assert job.logs(8)[0] == "8\n"


def test_a_mapping_is_one_shape(client):
    one = client.submit(["true"], on={"cpu": 2, "mem": "1G"})
    two = client.submit(["true"], on=["gpu", {"cpu": 2, "mem": "1G"}])
    assert [len(job.status()["on"]) for job in (one, two)] == [1, 2]
    assert one.status()["on"] == two.status()["on"][1:] == ["cpu=2,mem=1G"]


def test_waiting_cancelling_and_failing(client):
    first = client.submit(["sleep", 600])
    second = client.submit(["true"], after=first)
    with pytest.raises(TimeoutError):
        second.wait(0.05)
    assert f"done: {first.id}" in second.why()
    first.cancel()
    with pytest.raises(triga.JobFailed) as failure:
        second.result()
    assert failure.value.status["reason"] == "dependency_failed"
    assert first.wait()["state"] == first.wait(0)["state"] == "cancelled"


def test_refusals_name_their_cause(client):
    with pytest.raises(triga.TrigaError, match="did you mean --retries"):
        client.submit(["true"], retrys=1)
    with pytest.raises(triga.TrigaError, match="99"):
        client.job(99).status()
    with pytest.raises(triga.TrigaError, match="no-such-trace"):
        client.call("sim replay", "no-such-trace", "--nodes", "1:cpu=1")
    with pytest.raises(TypeError, match="dry run"):
        client.submit(["true"], dry_run=True)
    with pytest.raises(TypeError, match="sh"):
        client.submit("echo hello")
    with pytest.raises(triga.TrigaError, match="install"):
        triga.Client(program="/nowhere/triga").nodes()


def test_inference_and_training(client):
    images = sorted((DIGITS / "images").iterdir())[:2]
    results = client.infer(MODEL, *images, top=1).result()["results"]
    assert [len(result["top"]) for result in results] == [1, 1]
    assert client.train("CartPole-v1", algo="hdql", steps=500).result()["steps"] == 500


def test_the_executor_runs_closures_beside_their_inputs(client, cluster):
    (cluster.cwd / "factor.txt").write_text("3")
    offset = 10

    def work(x):
        with open("factor.txt") as file:
            return int(file.read()) * x + offset, "TRIGA_JOB_ID" in os.environ

    with triga.Executor(client, input="factor.txt") as executor:
        assert list(executor.map(work, range(3))) == [(10, True), (13, True), (16, True)]
    with pytest.raises(RuntimeError):
        executor.submit(work, 1)


def test_the_executor_passes_on_what_goes_wrong(client):
    with triga.Executor(client) as executor:
        raised = executor.submit(lambda: {}["missing"])
        returned = executor.submit(ValueError, "a value")
        died = executor.submit(os._exit, 3)
        exited = executor.submit(sys.exit, 0)
    assert isinstance(exited.exception(), SystemExit)
    assert isinstance(raised.exception(), KeyError)
    assert "<lambda>" in raised.exception().__notes__[0]
    assert isinstance(returned.result(), ValueError)
    assert died.exception().status["exit_code"] == 3


def test_cancelling_a_future_stops_its_job(client):
    executor = triga.Executor(client)
    slow = executor.submit(os.system, "sleep 600")
    quick = executor.submit(abs, -1)
    assert next(concurrent.futures.as_completed([slow, quick], TIMEOUT_S)) is quick
    executor.shutdown(cancel_futures=True)
    assert slow.cancelled() and slow.job.status()["state"] == "cancelled"


def start_python(client, program, body):
    script = f"""
import signal, time, triga
signal.signal(signal.SIGINT, signal.default_int_handler)
client = triga.Client({client.server!r}, {str(program)!r})
{body}"""
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY / "python")}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, process_group=0)


@pytest.mark.parametrize("then", ["future.result()", "pass"])
def test_ctrl_c_cancels_an_executors_jobs(client, then):
    body = f"""
with triga.Executor(client) as executor:
    future = executor.submit(time.sleep, 600)
    open('submitted', 'w').close()
    {then}"""
    python = start_python(client, client.program, body)
    try:
        wait_until(lambda: os.path.exists("submitted"))
        wait_until(lambda: [job for job in client.jobs() if job["state"] == "running"])
        os.killpg(python.pid, signal.SIGINT)
        assert python.wait(TIMEOUT_S) == -signal.SIGINT
    finally:
        python.kill()
    assert client.job(1).wait(TIMEOUT_S)["state"] == "cancelled"


def test_ctrl_c_during_submit_leaves_no_job(client, tmp_path):
    interrupter = tmp_path / "triga"
    interrupter.write_text(f"""#!/bin/sh
'{client.program}' "$@" || exit
if [ "$1" = submit ]; then kill -INT $PPID; fi""")
    interrupter.chmod(0o755)
    python = start_python(client, interrupter, "triga.Executor(client).submit(time.sleep, 600)")
    try:
        assert python.wait(TIMEOUT_S) == -signal.SIGINT
    finally:
        python.kill()
    assert client.job(1).status()["state"] == "cancelled"
