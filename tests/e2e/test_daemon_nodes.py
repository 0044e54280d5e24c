"""trigad's dealings with nodes, in orders of events that only scripted agents can force."""

import os
import signal
import time

import pytest
from harness import DAEMON, wait_until
from wire import Peer, ScriptedNode

QUEUED, RUNNING, DONE, FAILED, CANCELLED = range(5)


@pytest.fixture
def hasty_daemon(idle_cluster):
    idle_cluster.start_daemon("--node-timeout", "2s")
    return idle_cluster


def restart(daemon):
    daemon.kill(DAEMON)
    daemon.start_daemon()


def test_a_start_that_was_never_received_is_sent_again(daemon):
    node = ScriptedNode(daemon, "a")
    Peer(daemon).submit()
    (first,) = node.heard()
    restart(daemon)
    assert ScriptedNode(daemon, "a", attempts=[first.attempt]).heard() == []
    assert ScriptedNode(daemon, "a").heard() == [first]


def test_after_a_reboot_the_attempt_is_lost_not_resent(daemon):
    node = ScriptedNode(daemon, "a")
    job = Peer(daemon).submit(no_rerun=True)
    assert node.heard()
    restart(daemon)
    assert ScriptedNode(daemon, "a", epoch="second").heard() == []
    status = Peer(daemon).status(job)
    assert (status.state, status.reason) == (FAILED, "node_lost")


def test_two_agents_cannot_share_a_name(daemon):
    first = ScriptedNode(daemon, "a")
    assert "--name" in ScriptedNode(daemon, "a", epoch="other").welcome.error.message
    assert first.heard() == []


def test_a_result_is_recorded_once_and_only_from_its_node(daemon):
    node = ScriptedNode(daemon, "a")
    client = Peer(daemon)
    job = client.submit()
    (start,) = node.heard()
    ScriptedNode(daemon, "b").finish(start, outcome="FAILED")
    assert client.status(job).state == RUNNING

    node.finish(start)
    node.finish(start, outcome="FAILED")
    status = client.status(job)
    assert (status.state, status.tasks.done, status.runtime_s) == (DONE, 1, 1)


def test_a_cancel_stands_and_holds_the_slot_until_the_processes_are_dead(daemon):
    node = ScriptedNode(daemon, "a")
    client = Peer(daemon)
    job, later = client.submit(), client.submit()
    (start,) = node.heard()
    client.call(cancel={"job": job})
    restart(daemon)

    client = Peer(daemon)
    node = ScriptedNode(daemon, "a", attempts=[start.attempt])
    (stop,) = node.heard()
    assert (stop.DESCRIPTOR.name, stop.attempt) == ("Stop", start.attempt)
    assert not client.status(job).settled and client.status(later).state == QUEUED

    node.finish(start)
    assert client.status(job).settled and client.status(job).state == CANCELLED
    assert [order.job for order in node.heard()] == [later]


def test_a_lost_nodes_task_runs_elsewhere_and_its_late_result_is_ignored(hasty_daemon):
    silent = ScriptedNode(hasty_daemon, "silent")
    client = Peer(hasty_daemon)
    job = client.submit()
    (first,) = silent.heard()
    other = ScriptedNode(hasty_daemon, "other")
    (second,) = wait_until(other.heard, "the task to move")
    assert second.job == job and second.attempt != first.attempt
    assert [node.state for node in client.call(list_nodes={}).nodes.nodes] == ["lost", "up"]

    silent = ScriptedNode(hasty_daemon, "silent", attempts=[first.attempt])
    assert [order.DESCRIPTOR.name for order in silent.heard()] == ["Stop"]
    silent.finish(first, outcome="FAILED")
    other.finish(second)
    status = client.status(job)
    assert (status.state, status.node) == (DONE, "other")


def test_silence_does_not_count_while_the_daemon_is_stopped(hasty_daemon):
    node = ScriptedNode(hasty_daemon, "a")
    job = Peer(hasty_daemon).submit(no_rerun=True)
    (start,) = node.heard()
    os.kill(hasty_daemon.pid(DAEMON), signal.SIGSTOP)
    time.sleep(3)
    os.kill(hasty_daemon.pid(DAEMON), signal.SIGCONT)
    assert Peer(hasty_daemon).status(job).state == RUNNING
    node.finish(start)
    assert Peer(hasty_daemon).status(job).state == DONE


def test_a_retry_goes_elsewhere_and_its_count_survives_a_restart(daemon):
    first = ScriptedNode(daemon, "a")
    job = Peer(daemon).submit(retries=1)
    first.finish(*first.heard(), outcome="FAILED", exit_code=3)
    restart(daemon)

    nodes = [ScriptedNode(daemon, name) for name in "ba"]
    nodes[0].finish(*wait_until(nodes[0].heard, "the retry"), outcome="FAILED", exit_code=4)
    status = Peer(daemon).status(job)
    assert (status.state, status.exit_code, status.node) == (FAILED, 4, "b")


def test_an_unhealthy_device_gets_work_only_once_it_recovers(daemon):
    gpu = {"name": "gpu0", "type": "gpu", "model": "v100"}
    node = ScriptedNode(daemon, "a", devices=[{**gpu, "fault": "fell off the bus"}])
    client = Peer(daemon)
    job = client.submit(on=["gpu"])
    assert node.heard() == [] and client.status(job).reason == "unavailable"

    node.call(report={"node": {**node.info, "devices": [gpu]}})
    (start,) = node.heard()
    assert [grant.device for grant in start.grants] == ["gpu0"]


def test_dependants_survive_a_restart_and_end_with_a_failed_parent(daemon):
    client = Peer(daemon)
    parent = client.submit()
    child = client.submit(after=[parent])
    restart(daemon)

    node = ScriptedNode(daemon, "a", cpus=2)
    (start,) = node.heard()
    node.finish(start, outcome="FAILED")
    client = Peer(daemon)
    for job in (child, client.submit(after=[parent])):
        status = client.status(job)
        assert (status.state, status.reason) == (CANCELLED, "dependency_failed")


@pytest.mark.parametrize("name", ["", "two words", "n" * 96])
def test_a_name_that_no_shape_could_ask_for_is_refused(daemon, name):
    assert "cannot name a node" in ScriptedNode(daemon, name).welcome.error.message
