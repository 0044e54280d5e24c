"""run: arguments, environment, streams, exit statuses and signals."""

import fcntl
import json
import os
import pty
import random
import select
import signal
import subprocess
import sys
import termios

import pytest
from harness import BIN, DAEMON, TIMEOUT_S, is_alive, wait_until


def read_until(fd, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([fd], [], [], TIMEOUT_S)[0], f"{wanted} is not in {seen}"
        seen += os.read(fd, 4096)
    return seen


def bytes_waiting(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


@pytest.fixture
def terminal():
    ends = pty.openpty()
    yield ends
    for fd in ends:
        os.close(fd)


def test_streams_and_status_are_the_jobs(cluster):
    done = cluster.triga("run", "sh", "-c", "echo out; echo err >&2; exit 7", status=7)
    assert (done.stdout, done.stderr) == ("out\n", "err\n")
    cluster.triga("run", "--", "sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL)
    assert "no-such-program" in cluster.triga("run", "no-such-program", status=127).stderr


def test_its_own_errors_are_125(cluster):
    for args in (["--bogus", "true"], ["--on", "mem=2048", "true"], ["--after", 99, "true"], []):
        cluster.triga("run", *args, status=125)
    assert cluster.json("jobs", "--all") == []


def test_json_moves_the_output_to_standard_error(cluster):
    done = cluster.triga("run", "--json", "echo", "--json")
    assert done.stderr == "--json\n"
    assert json.loads(done.stdout)["state"] == "done"


def test_arguments_arrive_unchanged(cluster):
    args = [b"", b"two words", b"'\"\\", b"$HOME;*", b"\xff\xfe", b"a\nb", b"--", b"{index}"]
    done = cluster.triga("run", "--", "printf", r"%s\0", *args, text=False)
    assert done.stdout.split(b"\0")[:-1] == args


def test_only_the_listed_variables_travel(cluster):
    def job_environment(*options):
        env = {"SECRET": "s", "WANDB_A": "a", "CONDA_X": "c", "LC_TIME": "C", "PYTHONPATH": "/p"}
        lines = cluster.triga("run", *options, "env", "-0", env=env).stdout.split("\0")[:-1]
        return dict(line.split("=", 1) for line in lines)

    plain = job_environment()
    assert not {"SECRET", "WANDB_A", "TRIGA_DIR"} & set(plain)
    assert [plain[name] for name in ("CONDA_X", "LC_TIME", "PYTHONPATH")] == ["c", "C", "/p"]
    assert (plain["PATH"], plain["TRIGA_DEVICE"]) == (os.environ["PATH"], "cpu")

    more = job_environment("--env", "WANDB_*", "--env", "SECRET", "--env", "PYTHONPATH=a=b")
    assert [more[name] for name in ("WANDB_A", "SECRET", "PYTHONPATH")] == ["a", "s", "a=b"]
    assert job_environment("--env-all")["SECRET"] == "s"


def test_input_is_forwarded_whole(cluster):
    data = random.Random(1).randbytes(3_000_000)
    assert cluster.triga("run", "cat", input=data, text=False).stdout == data
    assert cluster.triga("run", "cat", input="").stdout == ""
    assert cluster.triga("run", "cat").stdout == ""


def test_input_flows_while_the_job_runs_and_need_not_end(cluster):
    child = cluster.spawn("run", "sh", "-c", "read a; echo $a; read b", stdin=subprocess.PIPE)
    print("ping", file=child.stdin, flush=True)
    assert child.stdout.readline() == "ping\n"
    print("bye", file=child.stdin, flush=True)
    assert child.wait(TIMEOUT_S) == 0


def test_a_retry_gets_the_same_input(cluster):
    script = "cat; [ -e tried ] || { touch tried; exit 1; }"
    assert cluster.triga("run", "--retries", 1, "sh", "-c", script, input="x\n").stdout == "x\nx\n"


def test_a_background_run_is_not_stopped_by_its_terminal(cluster, terminal):
    os.write(terminal[0], b"typed ahead\n")
    script = f"set -m; '{BIN}/triga' run sleep 0.3 & wait $!"
    shell = ["setsid", "--ctty", "--wait", "bash", "-c", script]
    streams = dict(stdin=terminal[1], stdout=terminal[1], stderr=terminal[1])
    subprocess.run(shell, env=cluster.env, check=True, timeout=TIMEOUT_S, **streams)


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_and_files_still_come_back(cluster, signum):
    script = "echo partial > result; echo $$; exec sleep 600"
    child = cluster.spawn("run", "--collect", "result", "--out", "out", "sh", "-c", script)
    pid = int(child.stdout.readline())
    child.send_signal(signum)
    assert child.wait(TIMEOUT_S) == 128 + signum
    assert not is_alive(pid)
    assert cluster.show(1)["state"] == "cancelled"
    assert (cluster.cwd / "out/result").read_text() == "partial\n"


def test_a_closed_output_cancels(cluster):
    child = cluster.spawn("run", "sh", "-c", "while echo y; do sleep 0.01; done")
    assert child.stdout.readline() == "y\n"
    child.stdout.close()
    assert child.wait(TIMEOUT_S) == 128 + signal.SIGPIPE
    assert cluster.show(1)["state"] == "cancelled"


def test_a_signal_gets_through_when_nobody_reads_the_output(cluster):
    child = cluster.spawn("run", "sh", "-c", "head -c 1M /dev/zero; sleep 600")
    room = fcntl.fcntl(child.stdout, fcntl.F_GETPIPE_SZ)
    wait_until(lambda: bytes_waiting(child.stdout) > room // 2)
    child.terminate()
    assert child.wait(TIMEOUT_S) == 128 + signal.SIGTERM
    assert cluster.show(1)["state"] == "cancelled"


def test_it_survives_a_restart_of_the_daemon(cluster):
    child = cluster.spawn("run", "sh", "-c", "echo one; cat; exit 3", stdin=subprocess.PIPE)
    assert child.stdout.readline() == "one\n"
    cluster.restart(DAEMON)
    assert child.communicate("two\n", TIMEOUT_S)[0] == "two\n"
    assert child.returncode == 3


def test_a_time_limit_is_named(cluster):
    done = cluster.triga("run", "--time", "100ms", "sleep", 600, status=None)
    assert done.returncode > 128 and "timeout" in done.stderr


def test_the_umask_travels(cluster):
    assert cluster.triga("run", "sh", "-c", "umask", umask=0o077).stdout == "0077\n"


def test_output_past_the_limit_is_dropped_and_that_is_said(cluster):
    done = cluster.triga("run", "--log-limit", "10K", "head", "-c", "1M", "/dev/zero")
    assert 0 < len(done.stdout) <= 10 * 1024
    assert done.stderr.startswith("triga: ")


def test_a_terminal_is_told_why_the_job_waits(cluster, terminal):
    blocker = cluster.submit("--on", "cpu=2", "sleep", 600)
    child = cluster.spawn("run", "true", stderr=terminal[1])
    read_until(terminal[0], b"job 2 is waiting. ")
    cluster.triga("cancel", blocker)
    assert child.wait(TIMEOUT_S) == 0


def test_a_terminal_gets_a_progress_bar(cluster, terminal):
    job = cluster.submit("--array", "1-2", "sh", "-c", "[ {index} = 1 ] || sleep 600")
    wait_until(lambda: cluster.show(job)["tasks"]["done"] == 1)
    child = cluster.spawn("wait", job, stderr=terminal[1], env={"TERM": "xterm"})
    read_until(terminal[0], b" 50%  job 1: 1 running, 1 done")
    child.send_signal(signal.SIGINT)
    child.wait(TIMEOUT_S)
    assert cluster.show(job)["state"] == "running"
