"""Draining, resuming and removing nodes, and nodes that leave by themselves."""

from databases import query
from harness import AGENT, DAEMON, is_alive, wait_until
from remote import RemoteNode, Site
from wire import ScriptedNode


def nodes(cluster):
    return {node["name"]: node for node in cluster.json("nodes")}


def test_a_drained_node_finishes_its_work_and_takes_no_more(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    node = ScriptedNode(cluster, "box", cpus=2)
    first = cluster.submit("--", "true")
    (start,) = node.heard()
    assert "1 slot" in cluster.triga("drain", "box", "--reason", "new \033[1mfans").stdout
    assert nodes(cluster)["box"]["state"] == "draining"
    second = cluster.submit("--", "true")
    node.finish(start)
    assert node.heard() == []
    assert cluster.show(first)["state"] == "done"

    cluster.kill(DAEMON)
    cluster.start_daemon()
    node.close()
    node = ScriptedNode(cluster, "box", cpus=2)
    listed = nodes(cluster)["box"]
    assert (listed["state"], listed["drain_reason"]) == ("drained", "new \033[1mfans")
    for shown in cluster.triga("nodes").stdout, cluster.triga("why", second).stdout:
        assert "drained: new \\x1b[1mfans" in shown
    assert node.heard() == []

    cluster.triga("resume", "box")
    assert [start.job for start in node.heard()] == [second]
    assert nodes(cluster)["box"]["state"] == "up"
    node.close()


def test_bad_requests_are_refused(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    node = ScriptedNode(cluster, "box")
    assert "no node named bax" in cluster.triga("drain", "bax", status=2).stderr
    assert "name one node" in cluster.triga("remove", status=2).stderr
    assert "256 bytes" in cluster.triga("drain", "box", "--reason", "x" * 257, status=2).stderr
    cluster.submit("--", "true")
    assert "triga drain box" in cluster.triga("remove", "box", status=1).stderr
    assert nodes(cluster)["box"]["state"] == "up"
    node.close()


def test_a_removed_node_stays_out_and_stays_in_history(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    folder = cluster.add_agent("old", "--name", "old")
    agent = cluster.pid(AGENT, folder)
    job = cluster.submit("--array", "1-2", "--", "true")
    cluster.wait(job)

    cluster.triga("remove", "old")
    wait_until(lambda: not is_alive(agent), "the agent to exit")
    assert "triga resume old" in cluster.log(AGENT, folder)
    cluster.kill(DAEMON)
    cluster.start_daemon()
    cluster.add_agent("new", "--name", "new")
    assert list(nodes(cluster)) == ["new"]
    assert cluster.show(f"{job}.1")["node"] == "old"
    assert "old" in cluster.triga("show", job).stdout
    wait_until(lambda: query(cluster, "SELECT node FROM v_attempts")[:1] == [("old",)])

    cluster.triga("resume", "old")
    cluster.add_agent("old", "--name", "old")
    cluster.triga("run", "--on", "node=old", "--", "true")


def test_removing_a_silent_node_moves_its_work(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    gone = ScriptedNode(cluster, "gone")
    job = cluster.submit("--", "true")
    assert len(gone.heard()) == 1
    gone.close()
    wait_until(lambda: nodes(cluster)["gone"]["state"] == "disconnected")
    cluster.add_agent("other")
    cluster.triga("remove", "gone")
    assert cluster.wait(job)["state"] == "done"


def test_short_lived_nodes_do_not_pile_up(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    for number in range(100):
        ending = {"lifetime_s" if number % 2 else "idle_limit_s": 0.01}
        ScriptedNode(cluster, f"brief{number}", **ending).close()
    wait_until(lambda: not nodes(cluster), "the nodes to be removed")
    cluster.kill(DAEMON)
    cluster.start_daemon()
    assert not nodes(cluster)


def test_a_node_near_its_end_takes_only_work_known_to_fit(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    node = ScriptedNode(cluster, "old", cpus=3, lifetime_s=1000, whole_life_s=3600)
    cluster.submit("--", "unknown")
    cluster.submit("--time", "20m", "--", "long")
    short = cluster.submit("--time", "1m", "--", "short")
    assert [start.job for start in node.heard()] == [short]
    node.close()


def test_only_admins_and_its_owner_may_change_a_node(idle_cluster):
    site = Site(idle_cluster)
    node = RemoteNode(site, site.node_token("desk"), "desk", account="ada")
    ada, bob = site.log_in("ada"), site.log_in("bob")
    for command in ("drain", "resume", "remove"):
        assert "belongs to ada" in bob(command, "desk", status=1).stderr
    ada("drain", "desk")
    idle_cluster.triga("resume", "desk")
    ada("remove", "desk")
    assert not nodes(idle_cluster)
    node.close()


def test_a_task_that_is_killed_with_its_allocation_runs_elsewhere(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    node = ScriptedNode(cluster, "ending", lifetime_s=1000)
    job = cluster.submit("--", "true")
    node.finish(*node.heard(), outcome="FAILED", reason="signal", exit_code=143)
    assert nodes(cluster)["ending"]["state"] == "drained"
    cluster.add_agent("next")
    assert cluster.wait(job)["state"] == "done"
    node.close()
