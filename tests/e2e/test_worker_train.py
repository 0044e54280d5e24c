"""triga-worker's training, with no cluster."""

import csv
import hashlib
import json
import signal
import subprocess

import numpy as np
import pytest
from harness import BIN, wait_until, worker
from training import CARTPOLE, interrupt, train


def read_policy(path):
    """Follows docs/training.md, as a user's own reader would."""
    header, body = path.read_bytes().split(b"\n", 1)
    assert header.decode().split() == ["triga-policy", "1", hashlib.sha256(body).hexdigest()]
    policy = json.loads(body)
    widths = policy["network"]["widths"]

    def outputs(observation):
        x = np.array(observation) / policy["observation_scales"]
        rest = np.array(policy["network"]["parameters"])
        for layer, units in enumerate(widths[1:]):
            weights, rest = np.split(rest, [units * (len(x) + 1)])
            x = weights.reshape(units, -1) @ np.append(np.maximum(x, 0) if layer else x, 1)
        return x

    return outputs


def test_cartpole_is_solved_and_saved(tmp_path):
    out = tmp_path / "new" / "folder"
    summary = train(*CARTPOLE, "--out", out)
    assert summary["solved"] and summary["mean_return"] >= 475
    assert summary["steps"] <= 100_000 and summary["steps_per_s"] > 0

    rows = list(csv.DictReader((out / "curve.csv").read_text().splitlines()))
    assert int(rows[-1]["steps"]) == summary["steps"]
    assert float(rows[-1]["mean_return"]) == pytest.approx(summary["mean_return"])
    assert all(float(row["mean_return"]) < 475 for row in rows[:-1])

    outputs = read_policy(out / "policy.triga")
    assert outputs([0, 0, -0.1, -1]).argmax() == 0
    assert outputs([0, 0, 0.1, 1]).argmax() == 1


@pytest.mark.parametrize("limit, taken", [(1, 1), (15, 15), (17, 16), (1100, 1088)])
def test_the_budget_is_never_exceeded_and_unsolved_is_no_failure(limit, taken):
    summary = train("Pendulum-v1", "--algo=ppo", f"--steps={limit}")
    assert (summary["steps"], summary["solved"], summary["mean_return"]) == (taken, False, None)


def test_a_run_that_is_killed_leaves_its_latest_policy(tmp_path):
    endless = ["MountainCar-v0", "--algo=ppo", "--steps=1000000000", f"--out={tmp_path}"]
    with subprocess.Popen([BIN / "triga-worker", "train", *endless], stdout=subprocess.PIPE) as run:
        wait_until((tmp_path / "policy.triga").exists, "the first save")
        assert run.poll() is None
        run.kill()
    assert len(read_policy(tmp_path / "policy.triga")([-0.5, 0])) == 3


def test_the_default_seed_is_fixed(tmp_path):
    def policy(name, *seed):
        train(*CARTPOLE, "--steps", 1100, "--out", tmp_path / name, *seed)
        return (tmp_path / name / "policy.triga").read_bytes()

    assert policy("a") == policy("b", "--seed", 1) != policy("c", "--seed", 2)


def test_the_log_is_on_standard_output():
    lines = worker("train", *CARTPOLE, "--steps", 2048).stdout.splitlines()
    assert lines[0].startswith("Training CartPole-v1 with ppo, seed 1")
    assert "mean return" in lines[1]
    assert lines[-1].startswith("Not solved after 2048 steps")


def test_check_gives_the_work():
    verdict = json.loads(worker("check", "train", "--algo=PPO", "acrobot-v1", "--steps=77").stdout)
    assert (verdict["work"], verdict["devices"]) == (77, ["cpu", "gpu,label=cuda"])
    assert "Acrobot-v1" in verdict["note"]


@pytest.mark.parametrize("verb", [["train"], ["check", "train"]])
@pytest.mark.parametrize(
    "args, complaint",
    [
        (["Pong-v5", "--algo=ppo"], "Acrobot-v1, CartPole-v1, MountainCar-v0, Pendulum-v1"),
        (["CartPole-v1", "--algo=dqn"], "choose from ppo"),
        (["CartPole-v1"], "--algo"),
        (["--algo=ppo"], "name an environment"),
        ([*CARTPOLE, "Acrobot-v1"], "one environment"),
        ([*CARTPOLE, "--steps=0"], "--steps"),
        ([*CARTPOLE, "--seed=-1"], "--seed"),
        ([*CARTPOLE, "--seed"], "--seed needs a value"),
        ([*CARTPOLE, "--fast"], "unknown option --fast"),
    ],
)
def test_bad_arguments_are_refused(verb, args, complaint):
    assert complaint in worker(*verb, *args, status=2).stderr


def test_an_unusable_folder_fails_before_training(tmp_path):
    (tmp_path / "file").touch()
    result = worker("train", *CARTPOLE, "--out", tmp_path / "file/out", status=1)
    assert "file" in result.stderr and "episodes" not in result.stdout


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [
        ("--checkpoint-every=1s", "add --checkpoint-dir"),
        ("--checkpoint-every=0s", "above zero"),
        ("--processes=2", "for Gymnasium's environments"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(flag, complaint):
    assert complaint in worker("train", *CARTPOLE, flag, status=2).stderr


def test_a_gang_reports_a_mistake_once():
    said = worker("train", *CARTPOLE, "--learners=8", "--weights=ternary", status=2).stderr
    assert said == "triga-worker: --weights does not work with --learners; use --actors\n"


def test_forms_are_held_to_the_goal_of_the_run():
    summary = train(*CARTPOLE, "--steps=16", "--goal=5", "--as=ternary")
    assert [form["solved"] for form in summary["forms"]] == [True, True]


@pytest.mark.parametrize(
    "mistake", [["train", "Absent-v1"], ["infer", "absent.tflite", "a.npy"], ["self-test", "-x"]]
)
def test_a_failure_is_json_too(mistake):
    done = worker(*mistake, "--json", status=2)
    assert json.loads(done.stdout)["error"] in done.stderr


def test_giving_way_is_json_too(tmp_path):
    endless = [*CARTPOLE, "--goal", "none", "--steps", 10**9, "--json"]
    with (tmp_path / "output").open("w") as output:
        assert interrupt(endless, tmp_path / "saves", signal.SIGUSR1, output) == 0
    assert json.loads((tmp_path / "output").read_text()) == {"evicted": True}
