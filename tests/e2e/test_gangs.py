"""Gangs on real agents."""

import json
import sys

import pytest
from harness import AGENT, DAEMON, kill_and_wait, wait_until
from remote import Site
from wire import ScriptedNode

# Rank 0 listens where it was told to, without SO_REUSEADDR, and sums the others' ranks.
MEET = """
import os, socket, time
rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
assert os.environ["TRIGA_RENDEZVOUS"] == "%s:%d" % address
if rank == 0:
    with socket.socket() as server:
        server.bind(address)
        server.listen()
        print("sum", sum(int(server.accept()[0].recv(9)) for _ in range(size - 1)), address[0])
else:
    while (peer := socket.socket()).connect_ex(address):
        time.sleep(0.01)
    peer.send(b"%d" % rank)
"""

# Notes each run, and lasts until there is a file named `end`.
LINGER = "echo $$ $TRIGA_RENDEZVOUS >> runs.$TRIGA_RANK; until [ -e end ]; do sleep 0.02; done"


@pytest.fixture
def pair(idle_cluster):
    idle_cluster.start_daemon()
    for name in "ab":
        idle_cluster.add_agent(name, "--name", name, "--cpus", 2)
    return idle_cluster


def runs(cluster, rank, count=1):
    """The pid and the address of each run of the member, once it has had that many."""
    path = cluster.cwd / f"runs.{rank}"
    wait_until(lambda: path.exists() and path.read_text().count("\n") >= count, f"rank {rank}")
    return [line.split() for line in path.read_text().splitlines()]


def finish(cluster, job):
    (cluster.cwd / "end").touch()
    return cluster.wait(job)


def test_members_meet_at_a_free_port_across_nodes(pair):
    gangs = [
        pair.submit("--gang", 2, "--spread", "--", sys.executable, "-c", MEET) for _ in range(3)
    ]
    for job in gangs:
        assert pair.wait(job)["tasks"]["done"] == 2
        assert "sum 1 127.0.0.1" in pair.triga("logs", job).stdout
        assert {pair.show(f"{job}.{rank}")["node"] for rank in (0, 1)} == {"a", "b"}


def test_a_node_may_say_where_it_is_reached(idle_cluster):
    site = Site(idle_cluster)
    site.start_node("far", "--gang-address", "127.0.0.7")
    run = idle_cluster.triga("run", "--gang", 2, "--", sys.executable, "-c", MEET)
    assert run.stdout == "sum 1 127.0.0.7\n"


def test_members_know_their_place(pair):
    dump = "import json, os; print(json.dumps(dict(os.environ) | {'word': '{rank}'}))"
    run = pair.triga("run", "--gang", 3, "--env", "RANK=9", "--", sys.executable, "-c", dump)
    members = sorted(map(json.loads, run.stdout.splitlines()), key=lambda env: env["word"])
    assert len({env["MASTER_PORT"] for env in members}) == 1
    for rank, env in enumerate(members):
        assert {env[name] for name in ("word", "RANK", "TRIGA_RANK", "PET_NODE_RANK")} == {
            str(rank)
        }
        assert {env[name] for name in ("WORLD_SIZE", "TRIGA_SIZE", "PET_NNODES")} == {"3"}
        assert (env["LOCAL_RANK"], env["TRIGA_ROLE"]) == ("0", "member")
        assert env["PET_MASTER_PORT"] == env["MASTER_PORT"]


def test_a_gang_waits_whole_and_says_why(pair):
    blocker = pair.submit("--", "sh", "-c", LINGER)
    pair.wait_for_state(blocker, "running")
    job = pair.submit("--gang", 2, "--on", "cpu=2", "--", "true")
    why = pair.json("why", job)
    assert (why["reason"], why["options"][0]["blocked_by"]) == ("resources", [blocker])
    assert "needs at once: 2 x member on cpu=2" in why["text"]
    assert pair.triga("run", "--on", "cpu=2", "--", "echo", "free").stdout == "free\n"
    assert finish(pair, job)["state"] == "done"

    too_many = pair.triga("submit", "--gang", 3, "--spread", "--", "true")
    assert "cannot hold all 3 at once" in too_many.stderr
    assert pair.show(int(too_many.stdout))["reason"] == "never_fits"


def test_members_are_let_go_only_when_all_are_ready_even_after_a_restart(idle_cluster):
    idle_cluster.start_daemon()
    nodes = [ScriptedNode(idle_cluster, name) for name in "ab"]
    learner = {"name": "learner", "least": 1, "most": 1, "argv": [b"--learn"]}
    actor = {"name": "actor", "least": 1, "most": 1}
    nodes[0].submit(kind="TRAIN", argv=[b"--act"], roles=[learner, actor])
    (lead,), (other,) = (wait_until(node.heard) for node in nodes)
    assert [(list(start.spec.argv), start.member.port) for start in (lead, other)] == [
        ([b"--learn"], 0),
        ([b"--act"], 0),
    ]
    nodes[0].call(report={"ready": [{"attempt": lead.attempt, "port": 20001}]})
    assert [node.heard() for node in nodes] == [[], []]

    idle_cluster.kill(DAEMON)
    idle_cluster.start_daemon()
    nodes = [ScriptedNode(idle_cluster, "a", [lead.attempt]), ScriptedNode(idle_cluster, "b")]
    assert nodes[1].heard() == [other]
    nodes[1].call(report={"ready": [{"attempt": other.attempt}]})
    members = [start.member for node in nodes for start in node.heard()]
    assert [(each.role, each.port) for each in members] == [("learner", 20001), ("actor", 20001)]
    assert not lead.member.secret and len(members[0].secret) == 64
    assert members[0].secret == members[1].secret


def test_a_lost_node_restarts_the_gang_elsewhere_for_free(idle_cluster):
    idle_cluster.start_daemon()
    for name in "abc":
        idle_cluster.add_agent(name, "--name", name, "--cpus", 1)
    job = idle_cluster.submit("--gang", 2, "--", "sh", "-c", LINGER)
    runs(idle_cluster, 0), runs(idle_cluster, 1)
    idle_cluster.kill(AGENT, idle_cluster.root / "b")
    ScriptedNode(idle_cluster, "b", epoch="rebooted")
    assert runs(idle_cluster, 0, 2)[1][1] == runs(idle_cluster, 1, 2)[1][1]
    assert finish(idle_cluster, job)["state"] == "done"
    assert idle_cluster.show(f"{job}.1")["node"] == "c"


def test_a_failed_member_restarts_the_gang_and_then_fails_it(pair):
    job = pair.submit("--gang", 2, "--spread", "--retries", 1, "--", "sh", "-c", LINGER)
    for run in (1, 2):
        lead, other = runs(pair, 0, run)[-1], runs(pair, 1, run)[-1]
        assert lead[1] == other[1]
        kill_and_wait(int(other[0]))
    ended = pair.wait(job)
    assert (ended["state"], ended["reason"], ended["exit_code"]) == ("failed", "signal", 137)
    assert pair.show(f"{job}.0")["reason"] == "gang_broken"
    assert len(runs(pair, 0)) == 2


def test_every_member_saves_its_work_when_one_node_is_drained(pair):
    pair.add_agent("c", "--name", "c", "--cpus", 2)
    script = """
        trap 'echo $RANK > $TRIGA_CHECKPOINT_DIR/saved; exit 0' USR1
        cat $TRIGA_CHECKPOINT_DIR/saved > found.$RANK
    """
    flags = ["--gang", 2, "--spread", "--checkpoint"]
    job = pair.submit(*flags, "--", "sh", "-c", script + LINGER)
    runs(pair, 0), runs(pair, 1)
    pair.triga("drain", "b")
    runs(pair, 0, 2), runs(pair, 1, 2)
    assert finish(pair, job)["state"] == "done"
    assert [(pair.cwd / f"found.{rank}").read_text() for rank in (0, 1)] == ["0\n", "1\n"]


def test_an_elastic_gang_gives_way_and_grows_back_across_restarts(pair):
    job = pair.submit("--gang", "2..5", "--", "sh", "-c", LINGER)
    address = {runs(pair, rank)[0][1] for rank in range(4)}
    pair.kill(DAEMON)
    pair.kill(AGENT, pair.root / "a")
    pair.start_daemon()
    pair.add_agent("a", "--name", "a", "--cpus", 2)
    assert "Its gang runs" in pair.json("why", job)["text"]

    assert pair.triga("run", "--", "echo", "in").stdout == "in\n"
    wait_until(lambda: len(runs(pair, 3)) == 2 or (pair.cwd / "runs.4").exists(), "it to grow")
    last = runs(pair, 3)[-1] if len(runs(pair, 3)) == 2 else runs(pair, 4)[-1]
    assert address == {last[1]}
    assert [len(runs(pair, rank)) for rank in range(3)] == [1, 1, 1]
    assert pair.show(job)["roles"][0]["running"] == 4
    assert finish(pair, job)["state"] == "done"


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--gang", "0"], "not a count"),
        (["--gang", "5..2"], "not a count"),
        (["--gang", "0..2"], "needs at least one member"),
        (["--gang", "2", "--array", "1-3"], "cannot also be an array"),
        (["--spread"], "are for gangs"),
    ],
)
def test_bad_gangs_are_refused(idle_cluster, flags, complaint):
    assert complaint in idle_cluster.triga("submit", *flags, "--", "true", status=2).stderr
