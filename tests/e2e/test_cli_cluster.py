"""up, down, nodes, and finding the cluster."""

import json
import os
import signal
import stat

import pytest
from harness import AGENT, DAEMON, is_alive, wait_until

COMMANDS = "up down run submit infer train jobs show why logs wait cancel fetch nodes".split()  # noqa: SIM905


def pids(cluster):
    return {service: cluster.pid(service) for service in (DAEMON, AGENT)}


def test_every_command_has_help(idle_cluster):
    overview = idle_cluster.triga("--help").stdout
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        text = idle_cluster.triga(command, "--help").stdout
        assert text.startswith(f"Usage: triga {command}") and "--json" in text
        assert max(map(len, text.splitlines())) <= 100
    assert "frobnicate" in idle_cluster.json("frobnicate", status=2)["error"]


def test_without_a_cluster_the_error_says_how_to_get_one(idle_cluster):
    for command in (["jobs"], ["wait", 1], ["logs", "-f", 1], ["submit", "true"]):
        assert "triga up" in idle_cluster.triga(*command, status=1).stderr
    assert "triga up" in idle_cluster.json("run", "true", status=125)["error"]
    idle_cluster.triga("down", "--cancel")
    assert not idle_cluster.folder.exists()


def test_services_are_private_and_detached(cluster):
    assert stat.S_IMODE(cluster.folder.stat().st_mode) == 0o700
    for pid in pids(cluster).values():
        assert os.getsid(pid) == pid
        assert os.readlink(f"/proc/{pid}/cwd") != str(cluster.cwd)


def test_up_and_down_may_be_repeated_also_at_once(idle_cluster):
    def at_once(*args):
        children = [idle_cluster.spawn(*args, "--json") for _ in range(4)]
        answers = [json.loads(child.communicate()[0]) for child in children]
        assert [child.returncode for child in children] == [0] * 4
        return answers

    started = [name for answer in at_once("up", "--cpus", 2) for name in answer["started"]]
    assert started == [DAEMON, AGENT]
    running = pids(idle_cluster)
    stopped = [name for answer in at_once("down") for name in answer["stopped"]]
    assert stopped == [AGENT, DAEMON]
    assert not any(map(is_alive, running.values()))


@pytest.mark.parametrize("victim", [DAEMON, AGENT])
def test_up_restarts_only_what_was_killed_and_gives_the_same_node(idle_cluster, victim):
    cluster = idle_cluster
    cluster.up("--cpus", 3, "--memory", "1G", "--label", "fast", "--device", "gpu:model=x,count=2")
    before = pids(cluster)
    os.kill(before[victim], signal.SIGKILL)  # `up` comes while it may still be dying.
    assert cluster.json("up")["started"] == [victim]
    assert [name for name, pid in pids(cluster).items() if pid != before[name]] == [victim]

    (node,) = cluster.json("nodes")
    assert (node["state"], node["cpus"], node["memory_bytes"]) == ("up", 3, 1 << 30)
    assert node["labels"] == ["fast"]
    assert [device["type"] for device in node["devices"]] == ["gpu", "gpu"]


def test_up_says_when_options_come_too_late_and_can_forget_them(idle_cluster):
    idle_cluster.up("--label", "old")
    assert "other options" in idle_cluster.triga("up", "--label", "new").stderr
    for flags, labels in [([], ["old"]), (["--forget"], [])]:
        idle_cluster.triga("down")
        idle_cluster.triga("up", *flags)
        assert idle_cluster.json("nodes")[0]["labels"] == labels


def test_up_shows_why_a_service_did_not_start(idle_cluster):
    assert "--cpus" in idle_cluster.triga("up", "--cpus", 0, status=2).stderr
    assert "colour" in idle_cluster.triga("up", "--device", "gpu:colour=red", status=2).stderr
    idle_cluster.triga("up")  # Options that failed are not remembered.


def test_jobs_outlive_down(cluster):
    job = cluster.submit("sh", "-c", "touch began; until [ -e go ]; do sleep 0.02; done; echo ok")
    wait_until((cluster.cwd / "began").exists)
    assert "1 running" in cluster.triga("down").stdout
    (cluster.cwd / "go").touch()
    cluster.triga("up")
    cluster.triga("wait", job)
    assert cluster.triga("logs", job).stdout == "ok\n"


def test_down_cancel_ends_the_jobs_that_an_earlier_down_left(cluster):
    job = cluster.submit("sh", "-c", "echo $$ > draft; mv draft pid; exec sleep 600")
    wait_until((cluster.cwd / "pid").exists)
    cluster.triga("down")
    assert cluster.json("down", "--cancel")["cancelled"] == 1
    assert not is_alive(int((cluster.cwd / "pid").read_text()))
    cluster.triga("up")
    assert cluster.show(job)["state"] == "cancelled"


def test_the_server_comes_before_the_folder(cluster):
    assert "(TRIGA_DIR)" in cluster.triga("nodes").stdout
    env = {"TRIGA_SERVER": cluster.address, "TRIGA_DIR": cluster.root / "unused"}
    assert f"{cluster.address} (TRIGA_SERVER)" in cluster.triga("nodes", env=env).stdout


def test_the_default_folder_is_one_for_each_host(idle_cluster):
    env = {"TRIGA_DIR": None, "XDG_STATE_HOME": idle_cluster.root / "state"}
    folder = idle_cluster.root / "state/triga" / os.uname().nodename
    assert idle_cluster.json("up", env=env)["folder"] == str(folder)
    assert str(folder) in idle_cluster.triga("nodes", env=env).stdout
    assert idle_cluster.json("down", env=env)["stopped"] == [AGENT, DAEMON]
