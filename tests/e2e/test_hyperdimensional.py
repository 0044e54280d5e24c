"""HDQL and HDPG, in the worker alone and through a cluster."""

import csv

import pytest
from harness import worker
from training import evaluate, train


@pytest.mark.parametrize(
    "env, algo, goal",
    [("CartPole-v1", "hdql", 475), ("CartPole-v1", "hdpg", 475), ("Pendulum-v1", "hdpg", -200)],
)
def test_the_task_is_solved_and_the_saved_policy_plays_as_well(tmp_path, env, algo, goal):
    summary = train(env, "--algo", algo, "--steps=60000", "--out", tmp_path)
    assert summary["solved"] and summary["mean_return"] >= goal
    played = evaluate(tmp_path, "--episodes=10")
    assert played["mean_return"] >= goal - 75


def test_the_best_policy_is_kept(tmp_path):
    options = ["--algo=hdql", "--steps=5050", "--trial-every=250", "--goal=501"]
    summary = train("CartPole-v1", *options, "--out", tmp_path)
    assert (summary["solved"], summary["steps"]) == (False, 5050)
    rows = csv.DictReader((tmp_path / "curve.csv").read_text().splitlines())
    returns = [float(row["mean_return"]) for row in rows]
    assert returns == sorted(returns) and returns[-1] > 100


@pytest.mark.parametrize("env, algo", [("CartPole-v1", "hdql"), ("Pendulum-v1", "hdpg")])
def test_a_resumed_run_ends_with_the_same_bits(tmp_path, env, algo):
    options = [env, "--algo", algo, "--goal=501", "--trial-every=550"]
    train(*options, "--steps=2200", "--out", tmp_path / "whole")
    for steps in (550, 2200):
        resumable = ["--checkpoint-dir", tmp_path / "saved", "--out", tmp_path / "parts"]
        log = worker("train", *options, f"--steps={steps}", *resumable).stdout
    assert "Resuming after 550 steps" in log
    policies = [(tmp_path / run / "policy.triga").read_bytes() for run in ("whole", "parts")]
    assert policies[0] == policies[1]


def test_several_learners_solve_it_and_share_one_target(tmp_path):
    options = ["--algo=hdql", "--learners=3", "--steps=90000", "--checkpoint-dir", tmp_path]
    assert train("Acrobot-v1", *options)["solved"]
    fields = (tmp_path / "checkpoint.triga").read_bytes().split(b"q.target")[1:]
    targets = [field[: 3 * 1024 * 4] for field in fields]
    assert len(targets) == 3 and len(set(targets)) == 1 and len(set(targets[0])) > 100


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["Pendulum-v1", "--algo=hdql"], "needs discrete actions"),
        (["CartPole-v1", "--algo=hdql", "--dimensions=100"], "multiple of 32"),
        (["CartPole-v1", "--algo=hdpg", "--width=8"], "--width means nothing"),
    ],
)
def test_what_cannot_be_learned_is_refused(arguments, message):
    assert message in worker("train", *arguments, status=2).stderr


def test_export_says_why_it_cannot_and_no_earlier_model_stays(tmp_path):
    train("CartPole-v1", "--algo=ppo", "--steps=16", "--out", tmp_path)
    train("CartPole-v1", "--algo=hdql", "--steps=10", "--out", tmp_path)
    assert not (tmp_path / "policy.tflite").exists()
    assert "--algo ppo" in worker("export", tmp_path, status=2).stderr


@pytest.mark.parametrize("gang", [[], ["--learners=2"]])
def test_a_cluster_runs_it(cluster, tmp_path, gang):
    job = cluster.json("train", "CartPole-v1", "--algo=hdql", *gang, "--out", tmp_path / "run")
    assert job["solved"] and (tmp_path / "run" / "policy.triga").exists()
