"""Environments that users write in C."""

import pytest
from harness import REPOSITORY, worker
from training import EXAMPLES, SMALL, add_far_node, build_plugin, evaluate, train

FAULTY = REPOSITORY / "tests/fixtures/environments/faulty.c"


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return build_plugin(FAULTY, tmp_path_factory.mktemp("plugins"))


def test_a_plugin_travels_to_another_node_and_is_learned(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    library = build_plugin(EXAMPLES / "hover.c", cluster.root)
    job = cluster.triga("train", "../hover.so", "--algo=ppo", "--out=run", "--detach").stdout
    moved = library.rename(cluster.root / "moved.so")
    add_far_node(cluster)
    shown = cluster.wait(int(job))
    assert (shown["state"], shown["node"], shown["solved"]) == ("done", "far", True)

    assert "hover.so" in cluster.triga("eval", "run", status=2).stderr
    for policy in "run", "run/policy.tflite":
        assert cluster.json("eval", policy, moved, "--episodes", 20)["mean_return"] > 75


def test_a_goal_can_be_given_and_a_plugin_need_not_save(faulty, tmp_path):
    run = [faulty, "--algo=ppo", "--checkpoint-dir", tmp_path]
    assert not train(*run, "--steps", 2048)["solved"]
    log = worker("train", *run, "--goal", 0.95, "--out", tmp_path).stdout
    assert "Resuming after 2048 steps" in log and "Solved after" in log
    assert evaluate(tmp_path)["mean_return"] == 1


@pytest.mark.parametrize("flags", ["--algo=hdpg", "--algo=hdql", "--algo=hdql --learners=2"])
def test_a_goal_that_is_met_before_the_first_trial_saves_what_was_learned(faulty, flags, tmp_path):
    summary = train(faulty, *flags.split(), "--goal", 0.4, "--out", tmp_path)
    assert summary["solved"] and summary["steps"] < 2000
    assert summary["mean_return"] == evaluate(tmp_path)["mean_return"] == 1


@pytest.mark.parametrize(
    ("fault", "status", "complaint"),
    [
        ("describe", 2, "faulty.so: the belt snapped"),
        ("blind", 2, "an observation has 0 numbers"),
        ("unbounded", 2, "no bounds"),
        ("create", 1, "failed in create(): the belt snapped"),
        ("reset", 1, "failed in reset(): the belt snapped"),
        ("step", 1, "failed in step(): the belt snapped"),
        ("nan", 1, "element 0 is nan"),
        ("infinite", 1, "a reward of inf"),
    ],
)
def test_a_fault_is_named(faulty, fault, status, complaint):
    assert complaint in worker("train", faulty, *SMALL, "--env-args", fault, status=status).stderr


def test_a_library_that_does_not_fit_is_refused(tmp_path):
    for flag, complaint in ("-DVERSION=2", "version 2"), ("-Dtriga_env=other", "does not export"):
        library = build_plugin(FAULTY, tmp_path, flag)
        assert complaint in worker("train", library, *SMALL, status=2).stderr
    assert "cannot load" in worker("train", tmp_path / "none.so", *SMALL, status=2).stderr


def test_an_endless_episode_does_not_hang_eval(faulty, tmp_path):
    train(faulty, *SMALL, "--env-args=endless", "--steps=16", "--out", tmp_path)
    assert "--episode-steps" in worker("eval", tmp_path, "--episode-steps=50", status=1).stderr
    assert evaluate(tmp_path, "--env-args=")["steps"] == 100


def test_a_plugin_that_dies_fails_only_its_task(cluster, faulty):
    sweep = ["--sweep", "env-args=die,step,sound", "--steps", 16]
    job = cluster.json("train", faulty, *SMALL, *sweep, status=1)
    assert (job["tasks"]["failed"], job["tasks"]["done"]) == (2, 1)
