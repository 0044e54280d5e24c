"""`triga policy`, on a running daemon."""

import random

import pytest
from databases import editing
from harness import DAEMON, REPOSITORY
from wire import Peer, ScriptedNode

SHIPPED = (REPOSITORY / "policies/rl/shipped.policy").read_text()


def serving(cluster):
    status = cluster.json("policy", "show")
    return status["name"], status["origin"]


def test_switches_outlast_a_restart_and_roll_back_in_order(cluster):
    first = serving(cluster)
    (cluster.cwd / "mine.policy").write_text(SHIPPED)
    cluster.triga("policy", "use", "mine.policy")
    (cluster.cwd / "mine.policy").unlink()
    cluster.triga("policy", "use", "FIFO")
    cluster.restart(DAEMON)
    assert "in place of --policy" in cluster.log(DAEMON)

    for expected in [("fifo", "built in"), ("rl", "mine.policy")]:
        assert serving(cluster) == expected
        cluster.triga("run", "true")
        cluster.triga("policy", "rollback")
    assert serving(cluster) == first
    assert "no earlier policy" in cluster.triga("policy", "rollback", status=2).stderr


def test_a_switch_reorders_the_queue_at_once(cluster):
    cluster.triga("policy", "use", "fifo")
    running = cluster.submit("sleep", 600)
    cluster.wait_for_state(running, "running")
    wide = cluster.submit("--on", "cpu=2", "true")
    narrow = cluster.submit("true")
    assert cluster.show(narrow)["state"] == "queued"

    cluster.triga("policy", "use", "spf")
    assert cluster.wait(narrow)["state"] == "done"
    assert cluster.show(wide)["state"] == "queued"


@pytest.mark.parametrize(
    "text", ["", "not a policy\n", SHIPPED[: len(SHIPPED) // 2], SHIPPED.replace(" 0", " 1", 1)]
)
def test_a_damaged_file_is_refused_and_the_old_policy_goes_on(cluster, text):
    cluster.triga("policy", "use", "easy")
    (cluster.cwd / "bad.policy").write_text(text)
    assert "bad.policy" in cluster.triga("policy", "use", "bad.policy", status=2).stderr
    assert serving(cluster) == ("easy", "built in")
    cluster.triga("run", "true")


def test_a_policy_damaged_in_the_database_is_passed_over(cluster):
    cluster.triga("policy", "use", "easy")
    cluster.triga("policy", "use", REPOSITORY / "policies/rl/shipped.policy")
    cluster.kill(DAEMON)
    with editing(cluster.folder / "triga.db") as db:
        db.execute("UPDATE policies SET file = substr(file, 1, 200)")
    cluster.up()
    assert serving(cluster) == ("easy", "built in")
    assert "shipped.policy" in cluster.log(DAEMON)


def test_a_file_needs_no_suffix_but_hides_no_built_in_policy(cluster):
    for name, expected in [("mine", ("rl", "mine")), ("fifo", ("fifo", "built in"))]:
        (cluster.cwd / name).write_text(SHIPPED)
        cluster.triga("policy", "use", name)
        assert serving(cluster) == expected


def test_mistakes_are_usage_errors(cluster):
    for words in (["use", "nonsense"], ["use", "./missing"], ["use"], ["frobnicate"]):
        assert cluster.triga("policy", *words, status=2).stderr


def test_show_gives_the_cost_models_accuracy(cluster):
    for _ in range(4):
        cluster.triga("run", "sleep", 0.05)
    model = cluster.json("policy", "show")["cost_model"]
    assert (model["kind"], model["judged"]) == ("history", 3)
    assert "accuracy" in cluster.triga("policy").stdout


def test_tuning_needs_a_history(cluster):
    cluster.triga("run", "true")
    before = serving(cluster)
    assert "not tuned: tuning needs 50" in cluster.triga("policy", "tune", status=1).stderr
    assert serving(cluster) == before


def make_history(cluster, lengths_s):
    """Each job is reported to have taken its length, so the replay has a long queue."""
    node = ScriptedNode(cluster, "a", cpus=2)
    client = Peer(cluster)
    for length_s in lengths_s:
        client.submit(argv=[b"work-%c" % (ord("a") + len(str(length_s)))])
        node.finish(*node.heard(), runtime_s=length_s)


def test_tuning_switches_on_a_win_and_can_be_rolled_back(idle_cluster):
    idle_cluster.start_daemon("--policy", "fifo")
    make_history(idle_cluster, random.Random(1).choices([1, 100], k=80))
    tuning = idle_cluster.json("policy", "tune", timeout_s=300)["tuning"]
    assert tuning["won"] and tuning["tuned_s"] < tuning["serving_s"] and tuning["jobs"] == 24
    assert serving(idle_cluster) == ("rl", "tuned")

    # The rival is now a stored file.
    if idle_cluster.json("policy", "tune", timeout_s=300)["tuning"]["won"]:
        idle_cluster.triga("policy", "rollback")
    idle_cluster.triga("policy", "rollback")
    assert serving(idle_cluster) == ("fifo", "built in")


def test_tuning_knows_the_names_labels_and_memory_that_jobs_asked_for(idle_cluster):
    idle_cluster.start_daemon()
    gpu = {"name": "gpu0", "type": "gpu", "model": "Big, Fast", "memory_bytes": 16 << 30}
    node = ScriptedNode(idle_cluster, "a", labels=["ssd"], devices=[gpu])
    client = Peer(idle_cluster)
    for _ in range(50):
        client.submit(on=["node=a,label=ssd,mem=512M,gpumem=4G"])
        node.finish(*node.heard())
    assert idle_cluster.json("policy", "tune", timeout_s=300)["tuning"]["jobs"] == 15
