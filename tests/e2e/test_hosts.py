"""A cluster of hosts that share nothing but a network."""

import os
import shutil
import subprocess
import time

import pytest
from harness import AGENT, DAEMON, TIMEOUT_S, wait_until
from hosts import FOLDERS, PORT
from models import DIGITS, MODEL
from remote import token_in, with_other_digit
from wire import message


@pytest.fixture
def trio(lab):
    """The daemon's host, a GPU server, and a board that has just booted without a clock."""
    head, server, board = lab.add("head"), lab.add("server"), lab.add("board", 8 << 20)
    head.start_daemon()
    board.set_clock(5)
    invitation = head.invite()
    assert invitation.startswith(f"triga://head:{PORT}/")
    server.join(invitation)
    server.start_agent("--cpus", 2, "--device", "gpu:model=v100,simulated")
    board.join(invitation)
    board.start_agent("--cpus", 1, "--run-as", "bob")
    head.log_in("ada", head)
    server.log_in("bob", head)
    return head, server, board


def submit(host, user, *args):
    return int(host.triga("submit", *args, user=user).stdout)


def test_mixed_jobs_run_with_files_staged_both_ways(trio):
    head, server, board = trio
    home, data = head.home("ada"), os.urandom(1 << 20)
    (home / "data").write_bytes(data)
    shutil.copy(MODEL, home)
    shutil.copytree(DIGITS / "images", home / "images")
    assert not any(list(node.home("ada").iterdir()) for node in (server, board))

    script = "cat data data > twice; echo $(hostname) $(id -un) $TRIGA_DEVICE"
    staging = ["--input", "data", "--collect", "twice"]
    for shape, said in (("gpu,sim=yes", "server ada gpu"), ("node=board", "board bob cpu")):
        run = head.triga(
            "run", "--on", shape, *staging, "--out", said, "--", "sh", "-c", script, user="ada"
        )
        assert run.stdout == said + "\n"
        assert (home / said / "twice").read_bytes() == data * 2

    array = submit(server, "bob", "--array", "1-20", "--", "echo", "{index}")
    infer = ["digits.tflite", "images", "--on", "node=board", "--out", "classes"]
    assert head.json("infer", *infer, user="ada")["tasks"]["done"] == 10
    assert len(list((home / "classes").rglob("*.npy"))) == 10
    train = ["CartPole-v1", "--algo", "ppo", "--steps", 512, "--on", "node=server", "--out", "run"]
    assert server.json("train", *train, user="bob")["state"] == "done"
    assert list((server.home("bob") / "run").iterdir())
    server.triga("wait", array, user="bob")
    assert server.json("show", array, user="bob")["tasks"]["done"] == 20


def test_a_gang_is_told_where_each_host_reaches_rank_0(trio):
    head, server, board = trio
    where = ["--gang", 2, "--spread", "--", "sh", "-c", "echo $RANK $(hostname) $MASTER_ADDR"]
    lines = sorted(head.triga("run", *where, user="ada").stdout.splitlines())
    lead = {"server": server, "board": board}[lines[0].split()[1]]
    assert [line.split()[2] for line in lines] == [lead.ip] * 2


def test_wrong_expired_and_revoked_tokens_and_a_wrong_authority_are_refused(trio):
    head, server, board = trio
    login = server.home("bob") / ".config/triga/login"
    sound = login.read_text()
    login.write_text(sound.replace(token_in(login), with_other_digit(token_in(login))))
    assert "not one of this cluster's" in server.triga("jobs", user="bob", status=1).stderr
    login.write_text(sound)

    # Only the daemon's clock counts: the board's is decades behind.
    server.log_in("ada", head, "--lasts", "1h")
    server.triga("jobs", user="ada")
    invitation = head.invite()
    head.step_clock(2 * 3600)
    assert "token of ada is expired" in server.triga("jobs", user="ada", status=1).stderr
    assert "invitation is expired" in board.join(invitation, status=1).stderr

    server.start_daemon()
    elsewhere = {"TRIGA_SERVER": f"tls+tcp://server:{PORT}"}
    assert "authority" in head.triga("jobs", user="ada", env=elsewhere, status=1).stderr
    assert "authority" in board.join(head.invite("--address", f"server:{PORT}"), status=1).stderr

    head.triga("revoke", next(t["id"] for t in head.json("tokens") if t["name"] == "board"))
    assert board.services[AGENT].wait(TIMEOUT_S) == 1
    assert "token of board is revoked" in board.log(AGENT)


def test_another_users_job_and_files_are_out_of_reach(trio):
    head, server, _ = trio
    (head.home("ada") / "diary").write_text("private")
    staging = ["--on", "node=server", "--input", "diary"]
    job = submit(head, "ada", *staging, "--", "sh", "-c", "cat diary; exec sleep 600")
    wait_until(lambda: head.triga("logs", job, user="ada").stdout == "private")
    for verb in ("logs", "cancel"):
        assert "belongs to ada" in server.triga(verb, job, user="bob", status=1).stderr
    assert "another user's" in server.triga("fetch", job, user="bob", status=1).stderr
    assert "cat diary" not in server.triga("show", job, user="bob").stdout

    # Bob's job is given the very paths, in the cache and in the running job's folder.
    state = server.path(FOLDERS[AGENT])
    copies = [path for path in state.rglob("*") if path.is_file() and path.stat().st_size == 7]
    assert any("cache" in path.parts for path in copies) and len(copies) > 1
    inside = [FOLDERS[AGENT] / path.relative_to(state) for path in copies]
    reach = server.triga("run", "--on", "node=server", "--", "cat", *inside, user="bob", status=1)
    assert reach.stdout == ""
    assert reach.stderr.count("Permission denied") == len(copies)


def test_a_job_outlasts_clock_steps_a_partition_and_restarts(trio):
    head, _, board = trio
    script = "echo ran >> /tmp/runs; until [ -e /tmp/go ]; do sleep 0.02; done; echo ended"
    job = submit(head, "ada", "--on", "node=board", "--time", "1h", "--", "sh", "-c", script)
    wait_until(board.path("/tmp/runs").exists)
    assert board.log(AGENT).startswith("1970-01-01")
    board.set_clock(time.time())
    board.partition()
    head.restart(DAEMON)
    board.restart(AGENT, wait=False)
    board.set_clock(5)
    board.heal()
    board.path("/tmp/go").touch()

    head.triga("wait", job, user="ada")
    assert head.triga("logs", job, user="ada").stdout == "ended\n"
    assert board.path("/tmp/runs").read_text() == "ran\n"
    shown = head.json("show", job)
    assert 0 < shown["runtime_s"] < 3600 and abs(shown["ended_at"] - time.time()) < 3600


def test_a_daemon_with_a_full_disk_still_answers_over_tls(lab):
    head = lab.add("head", 16 << 20)
    head.start_daemon("--reserve", "4M")
    head.log_in("ada", head)
    head.fill_disk(spare_bytes=1 << 20)
    head.restart(DAEMON)
    assert "takes no new jobs" in head.triga("submit", "--", "true", user="ada", status=1).stderr
    head.free_disk()
    assert submit(head, "ada", "--", "true") == 1


def test_stock_nngcat_checks_the_certificate_with_a_login_file(lab):
    head = lab.add("head")
    head.start_daemon()
    head.log_in("ada", head)
    head.append("/etc/hosts", f"{head.ip} trigad\n")
    login = ".config/triga/login"
    request = message("Request", token=token_in(head.home("ada") / login), submit={"argv": [b"id"]})
    head.path("/tmp/request").write_bytes(request.SerializeToString())
    dial = ["--dial", f"tls+tcp://trigad:{PORT}", "--cacert", f"/home/ada/{login}"]
    command = head.command("nngcat", "--pair0", *dial, "--file", "/tmp/request", "--raw")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as nngcat:
        reply = message("Reply").FromString(nngcat.stdout.read1())
        nngcat.kill()
    assert reply.submitted.job == 1
