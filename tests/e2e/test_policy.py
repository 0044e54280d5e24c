"""`triga policy`, on a running daemon."""

import contextlib
import sqlite3

import pytest
from harness import DAEMON, REPOSITORY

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
    with contextlib.closing(sqlite3.connect(cluster.folder / "triga.db")) as db, db:
        db.execute("UPDATE policies SET file = substr(file, 1, 200)")
    cluster.up()
    assert serving(cluster) == ("easy", "built in")
    assert "shipped.policy" in cluster.log(DAEMON)


def test_mistakes_are_usage_errors(cluster):
    for words in (["use", "nonsense"], ["use", "./missing"], ["use"], ["frobnicate"]):
        assert cluster.triga("policy", *words, status=2).stderr
