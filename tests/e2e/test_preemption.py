"""Checkpoints, evictions and moves, on real agents."""

import json
import signal
import sys

import pytest
from harness import AGENT, DAEMON, REPOSITORY, kill_and_wait, wait_until
from tasks import await_numbers, leftovers, processes_named, sh

EXAMPLE = REPOSITORY / "examples/checkpointing/chain.py"

# Counts its lives in the checkpoint, says each in the shared folder, and runs until it is released.
LIVES = """
    life=$(($(cat "$TRIGA_CHECKPOINT_DIR/life" 2>/dev/null || echo 0) + 1))
    save() { echo $life > "$TRIGA_CHECKPOINT_DIR/life"; }
    %s
    echo $life >> lives
    until [ -e release ]; do sleep 0.02; done
"""
SAVES_ON_SIGNAL = LIVES % "trap 'save; exit 0' USR1"
PUBLISHES = """save; touch "$TRIGA_CHECKPOINT_DIR/.publish"
    while [ -e "$TRIGA_CHECKPOINT_DIR/.publish" ]; do sleep 0.02; done"""


@pytest.fixture
def pair(idle_cluster):
    """Nodes a and b, of one CPU each. Work goes to a first."""
    idle_cluster.start_daemon("--node-timeout", "3s")
    for name in "ab":
        add_node(idle_cluster, name)
    return idle_cluster


def add_node(cluster, name):
    cluster.add_agent(name, "--name", name, "--cpus", 1)
    wait_until(lambda: (name, "up") in [(n["name"], n["state"]) for n in cluster.json("nodes")])


def lives(cluster, count):
    return await_numbers(cluster.cwd / "lives", count)


def history(shown):
    return [(each["node"], each["end"], each["evicted"]) for each in shown["attempts"]]


def release(cluster, job):
    (cluster.cwd / "release").touch()
    return cluster.wait(job)


def test_a_job_moves_off_a_drained_node_and_gives_the_same_result(pair):
    command = ["--", sys.executable, EXAMPLE, "--links", 200_000]
    unmoved = pair.triga("run", "--checkpoint", *command).stdout.splitlines()[-1]

    job = pair.submit("--checkpoint", "--name", "moved", *command, "--pause-at", 70_000)
    wait_until(lambda: "pausing" in pair.triga("logs", job).stdout)
    pair.triga("drain", "a")
    shown = pair.wait(job)

    assert shown["state"] == "done" and shown["checkpoint_at"] is None
    assert history(shown) == [("a", "evicted", "drain"), ("b", "done", None)]
    lines = pair.triga("logs", job).stdout.splitlines()
    assert "starting at link 70000" in lines and lines[-1] == unmoved
    assert shown["runtime_s"] > shown["attempts"][0]["run_s"] > 0
    assert "because its node was drained" in pair.triga("why", job).stdout
    wait_until(lambda: not leftovers(pair.root / "a") and not leftovers(pair.root / "b"))


def test_a_drain_waits_for_what_cannot_move(pair):
    pinned = pair.submit("--checkpoint", "--on", "node=a", *sh(SAVES_ON_SIGNAL))
    plain = pair.submit(*sh("echo 1 >> lives; until [ -e release ]; do sleep 0.02; done"))
    lives(pair, 2)
    add_node(pair, "c")
    for name in "ab":
        pair.triga("drain", name)
    assert pair.json("run", "--", "true")["node"] == "c"
    assert history(release(pair, pinned)) == [("a", "done", None)]
    assert history(pair.wait(plain)) == [("b", "done", None)]


def test_priority_evicts_through_a_shell_and_across_restarts(pair):
    """The outer shell has no trap, and so dies of the signal before the inner one has saved."""
    slow_saver = (
        LIVES % "trap 'touch saving; until [ -e go ]; do sleep 0.02; done; save; exit 0' USR1"
    )
    (pair.cwd / "inner.sh").write_text(slow_saver)
    low = pair.submit("--checkpoint", "--on", "node=a", *sh("sh inner.sh; true"))
    lives(pair, 1)
    high = pair.submit("--priority", 1, "--on", "node=a", "--", "true")
    wait_until((pair.cwd / "saving").exists)
    assert pair.json("why", high)["reason"] == "preempting"
    assert f"for job {high}, which has a higher priority" in pair.triga("why", low).stdout

    pair.kill(AGENT, pair.root / "a")
    pair.kill(DAEMON)
    (pair.cwd / "go").touch()
    pair.start_daemon()
    add_node(pair, "a")
    assert lives(pair, 2) == [1, 2] and pair.show(high)["state"] == "done"
    shown = release(pair, low)
    assert history(shown) == [("a", "evicted", "priority"), ("a", "done", None)]
    assert shown["attempts"][0]["evicted_for"] == high


@pytest.mark.parametrize("reaction", ["life=9; save; exit 1", "life=9; save; sleep 600"])
def test_a_save_that_fails_or_overruns_leaves_the_last_whole_checkpoint(pair, reaction):
    job = pair.submit("--grace", "300ms", *sh(LIVES % f"trap '{reaction}' USR1; {PUBLISHES}"))
    lives(pair, 1)
    pair.triga("drain", "a")
    assert lives(pair, 2) == [1, 2]
    assert release(pair, job)["state"] == "done"
    assert "was not kept as it stood" in pair.triga("logs", job).stderr


def test_a_lost_node_costs_only_the_work_since_the_last_checkpoint(pair):
    job = pair.submit("--checkpoint", *sh(LIVES % f"echo $PPID > shepherd; {PUBLISHES}"))
    lives(pair, 1)
    wait_until(lambda: pair.show(job)["checkpoint_at"])
    pair.kill(AGENT, pair.root / "a")
    kill_and_wait(await_numbers(pair.cwd / "shepherd")[0], signal.SIGKILL)
    assert lives(pair, 2) == [1, 2]
    shown = release(pair, job)
    assert (shown["state"], shown["node"]) == ("done", "b")


def test_a_retry_resumes_and_the_time_limit_counts_every_piece(pair):
    """Each piece is shorter than the limit, and there are retries to spare."""
    script = LIVES % f"sleep 0.4; {PUBLISHES}; exit 1"
    shown = pair.wait(pair.submit("--checkpoint", "--retries", 5, "--time", "1s", *sh(script)))
    assert (shown["state"], shown["reason"]) == ("failed", "timeout")
    assert len(shown["attempts"]) <= 3 and shown["runtime_s"] >= 1


def test_each_task_of_an_array_has_its_own_checkpoint(pair):
    script = """cd "$TRIGA_CHECKPOINT_DIR"
        [ -e deep/index ] && exec deep/index
        mkdir deep; echo "echo resumed $TRIGA_INDEX" > deep/index; chmod +x deep/index
        touch .publish; exit 1"""
    job = pair.submit("--checkpoint", "--array", "1-3", "--retries", 1, *sh(script))
    assert pair.wait(job)["state"] == "done"
    for index in 1, 2, 3:
        assert pair.triga("logs", f"{job}.{index}").stdout == f"resumed {index}\n"


def test_bad_grace_periods_are_refused(cluster):
    for grace, complaint in ("0s", "zero"), ("2h", "at most 1h"):
        assert complaint in cluster.triga("submit", "--grace", grace, "--", "true", status=2).stderr
    assert json.loads(cluster.triga("jobs", "--all", "--json").stdout) == []


def test_a_worker_is_evicted_too(pair):
    endless = ["CartPole-v1", "--algo", "ppo", "--steps", 10**9, "--on", "cpu=1"]
    job = int(pair.triga("train", *endless, "--checkpoint", "--detach").stdout)
    wait_until(lambda: processes_named(pair, "triga-worker"))
    pair.triga("drain", "a")
    wait_until(lambda: pair.show(job)["node"] == "b")
    assert history(pair.show(job))[0] == ("a", "evicted", "drain")
