"""Training by several learners or actors: with no cluster, and as gangs on real agents."""

import os
import signal
import subprocess

import pytest
from harness import (
    AGENT,
    BIN,
    REPOSITORY,
    kill_and_wait,
    state_and_parent,
    wait_until,
    words,
    worker,
)
from training import (
    CARTPOLE,
    SMALL,
    add_far_node,
    build_braked_plugin,
    build_plugin,
    evaluate,
    outcome,
    train,
)

QUICK = [*CARTPOLE, "--width", 32]


def children(parent):
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if state_and_parent(pid)[1] == parent]


def family(pid):
    return [pid, *(each for child in children(pid) for each in family(child))]


def kill_node(cluster, name):
    """All of it stops at once, as in a power cut."""
    victims = family(cluster.pid(AGENT, cluster.root / name))
    for pid in victims:
        os.kill(pid, signal.SIGSTOP)
    for pid in victims:
        kill_and_wait(pid)


def strike(cluster, name, blow):
    if blow == "drain":
        cluster.triga("drain", name)
    else:
        kill_node(cluster, name)


def start(cluster, nodes, *args):
    """Starts a job on the braked plug-in, and returns once it has trained a little."""
    cluster.start_daemon("--node-timeout", "2s")
    for name in nodes:
        add_far_node(cluster, name)
    library, brake = build_braked_plugin(cluster)
    job = int(cluster.triga("train", library, *args, "--out", "run", "--detach").stdout)
    wait_until(lambda: cluster.show(job)["progress"], "the first steps")
    return job, brake


def node_of(cluster, job, rank):
    return cluster.show(f"{job}.{rank}")["node"]


def log_of(cluster, job):
    return cluster.triga("logs", f"{job}.0", stderr=subprocess.STDOUT).stdout


def wait_for_log(cluster, job, text):
    wait_until(lambda: text in log_of(cluster, job), text)


@pytest.mark.parametrize(
    "scheme",
    ["--learners 2", "--learners 2 --async", "--actors 2 --int8", "--actors 3 --predictor"],
)
def test_each_scheme_solves_cartpole(scheme, tmp_path):
    assert train(*QUICK, *scheme.split(), "--out", tmp_path)["solved"]
    assert evaluate(tmp_path, "--episodes", 5)["mean_return"] > 250


def test_what_actors_are_sent():
    run = [*CARTPOLE, "--actors", 1, "--steps", 64]
    sizes = [train(*run, *flag)["weights_bytes"] for flag in ([], ["--int8"], ["--predictor"])]
    assert sizes[0] >= 3.5 * sizes[1] > sizes[2] == 0


@pytest.mark.parametrize("scheme", ["--learners=3", "--actors=3"])
def test_a_small_budget_is_kept(scheme):
    for budget in 3, 100, 5000:
        assert (
            budget / 2 < train("Pendulum-v1", *SMALL, scheme, "--steps", budget)["steps"] <= budget
        )


def test_a_straggler_holds_nobody_up_and_its_work_is_discarded(tmp_path):
    flags = ["--learners", 2, "--async", "--goal", "none", "--checkpoint-dir", tmp_path]
    run = ["Pendulum-v1", *SMALL, *flags]
    command = words([BIN / "triga-worker", "train", *run, "--steps", 10**7, "--out", tmp_path])
    curve = tmp_path / "curve.csv"

    def rows():
        return curve.read_text().count("\n") if curve.exists() else 0

    def let_it_work():
        for _ in range(2):  # The first rows to appear may be old ones.
            enough = rows() + 8
            wait_until(lambda enough=enough: rows() >= enough, "more of the curve")

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as keeper:
        try:
            wait_until(lambda: rows() > 1, "the first steps")
            for learner in children(keeper.pid):
                os.kill(learner, signal.SIGSTOP)
                let_it_work()
                os.kill(learner, signal.SIGCONT)
        finally:
            keeper.send_signal(signal.SIGUSR1)
    assert train(*run, "--steps", 1024)["discarded_steps"] >= 1024


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--learners 2 --actors 2", "not both"),
        ("--learners 2..4", "add --async"),
        ("--async", "add --learners"),
        ("--int8", "add --actors"),
        ("--link-timeout 1m", "is for a gang"),
        ("--actors 2 --int8 --predictor", "leave out --int8"),
        ("--actors 4..2", "a range such as 2..8"),
        ("--actors 0", "from 1 to 256"),
        ("--learners 4 --steps 3", "raise --steps"),
        ("--actors 256 --envs 100000", "lower --envs"),
        ("--actors 2 --algo hdpg", "for --algo ppo"),
        ("--actors 2 --sweep seed=1-2", "a job for each value"),
        ("--learners 2 --actors-on cpu", "add --actors"),
        ("--actors 2 --actors-on gpu", "run on cpu"),
        ("--actors 2 --actors-on model=a100", "run on cpu"),
        ("--spread", "for gangs"),
        ("--actors 2 --cpus-per-sm 1", "unknown option --cpus-per-sm"),
    ],
)
def test_bad_options_are_refused_before_a_cluster_is_needed(idle_cluster, flags, complaint):
    assert complaint in idle_cluster.triga("train", *CARTPOLE, *flags.split(), status=2).stderr


def test_a_gang_has_one_result(cluster):
    run = [*CARTPOLE, "--steps", 4096]
    said = cluster.triga("train", *run, "--gang", 2, "--out", "run").stdout
    assert said.count("after 4096 steps") == len(said.splitlines()) == 1
    train(*run, "--learners", 2, "--out", cluster.cwd / "here")
    assert outcome(cluster.cwd / "run") == outcome(cluster.cwd / "here")

    shown = cluster.json("train", *run, "--actors", "1..4")
    assert (shown["state"], shown["steps"], shown["solved"]) == ("done", 4096, False)


def test_an_environment_that_fails_in_an_actor_fails_the_run(cluster):
    faulty = build_plugin(REPOSITORY / "tests/fixtures/environments/faulty.c", cluster.cwd)
    run = [faulty, *SMALL, "--env-args", "step", "--actors", 1]
    assert "the belt snapped" in cluster.triga("train", *run, status=1).stderr
    assert "the belt snapped" in worker("train", *run, status=1).stderr
    assert "members are lost" in worker("train", *run, "--env-args", "die", status=1).stderr


def test_killing_an_actors_node_still_ends_with_the_task_solved(idle_cluster):
    cluster = idle_cluster
    job, brake = start(cluster, "abc", "--algo", "ppo", "--width", 32, "--actors", "1..2")
    wait_for_log(cluster, job, "has joined")  # whichever actor came second
    kill_node(cluster, node_of(cluster, job, 1))
    wait_for_log(cluster, job, "rank 1 is lost")
    add_far_node(cluster, "spare")
    wait_until(lambda: node_of(cluster, job, 1) == "spare", "a replacement")
    wait_until(lambda: log_of(cluster, job).count("has joined") == 2, "it to join")
    brake.unlink()

    shown = cluster.wait(job)
    assert (shown["state"], shown["solved"]) == ("done", True)
    assert log_of(cluster, job).count("Training") == 1


@pytest.mark.parametrize("blow", ["drain", "loss"])
def test_a_learner_that_moves_goes_on_from_its_checkpoint(idle_cluster, blow):
    cluster = idle_cluster
    flags = ["--goal", "none", "--steps", 30000, "--checkpoint-every", "50ms"]
    job, brake = start(cluster, "abc", *SMALL, *flags, "--actors", "1..2")
    seen = cluster.show(job)["checkpoint_at"]
    for _ in range(3):  # until one was taken after those steps
        seen = wait_until(
            lambda seen=seen: (at := cluster.show(job)["checkpoint_at"]) != seen and at
        )
    strike(cluster, node_of(cluster, job, 0), blow)
    wait_for_log(cluster, job, "Resuming after")
    brake.unlink()

    shown = cluster.wait(job)
    assert (shown["state"], shown["steps"]) == ("done", 29696)
    assert "Resuming after 0 " not in log_of(cluster, job)


def test_a_spare_actor_gives_way_and_comes_back(idle_cluster):
    cluster = idle_cluster
    job, brake = start(cluster, "abc", *SMALL, "--goal=none", "--steps=30000", "--actors=1..2")
    wait_until(lambda: cluster.show(job)["tasks"]["running"] == 3, "the second actor")
    assert cluster.triga("run", "--", "echo", "in").stdout == "in\n"
    wait_until(lambda: cluster.show(job)["tasks"]["running"] == 3, "it to come back")
    brake.unlink()
    assert cluster.wait(job)["state"] == "done"
    assert log_of(cluster, job).count("Training") == 1


@pytest.mark.parametrize("blow", ["drain", "loss"])
def test_synchronous_learners_that_move_end_bit_identical(idle_cluster, blow):
    cluster = idle_cluster
    run = [*SMALL, "--goal", "none", "--steps", 16384, "--rollout", 4, "--learners", 2]
    job, brake = start(cluster, "abc", *run, "--spread", "--checkpoint-every", "50ms")
    wait_until(lambda: cluster.show(job)["checkpoint_at"], "a checkpoint")
    strike(cluster, node_of(cluster, job, 1), blow)
    wait_for_log(cluster, job, "Resuming after")
    brake.unlink()

    assert cluster.wait(job)["state"] == "done"
    train(cluster.cwd / "braked.so", *run, "--out", cluster.cwd / "unmoved")
    assert outcome(cluster.cwd / "run") == outcome(cluster.cwd / "unmoved")
