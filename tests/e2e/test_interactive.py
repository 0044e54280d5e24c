"""`triga run --pty` and `triga exec`."""

import json
import os
import pwd
import random
import signal
import subprocess

import pytest
from harness import AGENT, DAEMON, TIMEOUT_S, is_alive, wait_until
from remote import Site
from tasks import AWAIT_RELEASE, await_numbers, sh
from terminal import Terminal


def host(cluster, *options):
    """A job that is running, until a file named release appears in its folder."""
    job = cluster.submit(*options, *sh(f"echo started; {AWAIT_RELEASE}"))
    wait_until(lambda: cluster.triga("logs", job).stdout, "the job to start")
    return job


@pytest.fixture(params=["run", "exec"])
def with_pty(request, cluster):
    return ("run", "--pty") if request.param == "run" else ("exec", host(cluster), "--pty")


def test_a_terminal_carries_keys_sizes_and_ctrl_c(cluster, with_pty):
    script = """
        trap 'echo "now $(stty size)"' WINCH; trap 'exit 9' INT
        echo "$TERM $(stty size)" > /dev/tty; read line; echo "got $line" >&2
        while :; do sleep 0.02; done
    """
    terminal = Terminal(cluster, *with_pty, *sh(script))
    terminal.expect("vt220 30 100")
    terminal.type("cafe\x7fé\r")
    terminal.expect("got café")
    terminal.resize(40, 120)
    terminal.expect("now 40 120")
    terminal.type("\x03")
    assert terminal.finish() == 9


@pytest.mark.parametrize("signum, status", [(signal.SIGTERM, 143), (signal.SIGHUP, -1)])
def test_the_terminal_is_restored_when_triga_is_killed(cluster, with_pty, signum, status):
    terminal = Terminal(cluster, *with_pty, "--", "sleep", 600)
    terminal.await_raw()
    terminal.triga.send_signal(signum)
    assert terminal.finish() == status


def test_a_pipe_may_stand_in_for_the_terminal_and_no_output_is_lost(cluster, with_pty):
    done = cluster.triga(*with_pty, *sh("test -t 0 && wc -c && seq 30000"), input="a\nbc")
    assert done.stdout.endswith("".join(f"{n}\n" for n in [4, *range(1, 30001)]))


def test_ctrl_c_cancels_a_job_that_is_still_queued(cluster):
    terminal = Terminal(cluster, "run", "--pty", "--on=cpu=1000", "--", "true")
    terminal.expect("is waiting")
    os.write(terminal.outer, b"\x03")
    assert terminal.finish() == 130
    assert cluster.show(1)["state"] == "cancelled"


def test_a_terminal_outlasts_both_services(cluster):
    terminal = Terminal(cluster, "run", "--pty", *sh('read a; echo "<$a>"; read b; echo "<$b>"'))
    terminal.type("one\r")
    terminal.expect("<one>")
    cluster.restart(DAEMON)
    cluster.restart(AGENT)
    terminal.type("two\r")
    terminal.expect("<two>")
    assert terminal.finish() == 0


def test_a_terminal_is_for_one_task(cluster):
    assert "one task" in cluster.triga("run", "--pty", "--array=1-2", "true", status=125).stderr


def test_exec_shares_all_that_the_job_has_on_a_full_node(idle_cluster):
    cluster = idle_cluster
    cluster.up("--cpus=1", "--device=gpu:index=5")
    (cluster.cwd / "data").write_text("input\n")
    job = host(cluster, "--on=gpu", "--input=data", "--env=OWN={x}", "--sweep=x=7")
    script = 'cat data; echo "$OWN $CUDA_VISIBLE_DEVICES $TRIGA_JOB_ID $0"; echo e >&2; exit 3'
    done = cluster.triga("exec", job, *sh(script), "{x}", status=3)
    assert (done.stdout, done.stderr) == (f"input\n7 5 {job} {{x}}\n", "e\n")
    assert "not found" in cluster.triga("exec", job, "no-such-program", status=127).stderr
    assert cluster.json("exec", job, "--", "echo", "hi") == {"exit_code": 0}

    cluster.triga("exec", job, "--", "touch", "release", status=None)
    assert cluster.wait(job)["state"] == "done"
    assert cluster.triga("logs", job).stdout == "started\n"
    assert "not running" in cluster.triga("exec", job, "true", status=125).stderr


def test_exec_carries_much_data_both_ways(cluster):
    data = random.Random(1).randbytes(3 << 20)
    assert cluster.triga("exec", host(cluster), "cat", input=data, text=False).stdout == data


def test_exec_needs_to_know_which_task(cluster):
    job = cluster.submit("--array=4-5", *sh(f"echo $$ >> pids; {AWAIT_RELEASE}"))
    await_numbers(cluster.cwd / "pids", 2)
    assert "ID.INDEX" in cluster.triga("exec", job, "true", status=125).stderr
    assert cluster.triga("exec", f"{job}.5", "printenv", "TRIGA_INDEX").stdout == "5\n"
    for mistake in [], [job], ["x", "true"], [999, "true"]:
        cluster.triga("exec", *mistake, status=125)


@pytest.mark.parametrize("cause", ["job", "visitor", DAEMON, AGENT])
def test_a_visiting_command_does_not_linger(cluster, cause):
    job = host(cluster)
    script = "trap '' HUP TERM; echo $$ > pid; exec sleep 600"
    visitor = cluster.spawn("exec", "--json", job, *sh(script), stdin=subprocess.PIPE)
    (pid,) = await_numbers(cluster.cwd / "pid")
    if cause == "job":
        (cluster.cwd / "release").touch()
    elif cause == "visitor":
        visitor.send_signal(signal.SIGINT)
    elif cause == DAEMON:
        cluster.restart(DAEMON)
    else:
        cluster.kill(AGENT)
    assert visitor.wait(TIMEOUT_S) != 0
    assert json.load(visitor.stdout).keys() & {"error", "exit_code"}
    wait_until(lambda: not is_alive(pid), "the command to end")

    cluster.triga("up")
    (cluster.cwd / "release").touch()
    assert cluster.wait(job)["state"] == "done"


def test_exec_visits_a_worker_too(cluster):
    job = cluster.json("train", "MountainCar-v0", "--algo=ppo", "--steps", 10**9, "--detach")["id"]
    cluster.wait_for_state(job, "running")
    assert cluster.triga("exec", job, "printenv", "TRIGA_JOB_ID").stdout == f"{job}\n"


def test_both_work_between_a_remote_user_and_a_remote_node(idle_cluster):
    site = Site(idle_cluster)
    site.start_node("far")
    me = site.log_in(pwd.getpwuid(os.geteuid()).pw_name)
    assert me("run", "--pty", *sh("test -t 1 && tr a b"), input="a\n").stdout.endswith("b\n")
    job = host(idle_cluster)
    assert me("exec", job, "tr", "a", "b", input="a\n").stdout == "b\n"
