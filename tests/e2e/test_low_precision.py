"""Fixed-point training, rounded weights, spiking networks and auxiliary losses."""

import numpy as np
import pytest
from harness import worker
from training import CARTPOLE, SMALL, evaluate, outcome, parameters, train

FIXAR = ["--algo", "fixar", "--width", 16]
AUXILIARY = ["--value-replay", 1, "--reward-prediction", 0.01]


def forms(*args):
    return {row["form"]: row for row in evaluate(*args)["forms"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cartpole")
    assert train(*CARTPOLE, "--out", folder)["solved"]
    return folder


def test_fixar_learns_and_saves_fixed_point_weights(tmp_path):
    train("CartPole-v1", *FIXAR, "--steps", 20000, "--narrow-after", 4000, "--out", tmp_path)
    assert np.all(parameters(tmp_path) * 2**20 % 1 == 0)
    for policy in tmp_path, tmp_path / "policy.tflite":
        assert evaluate(policy, "--episodes", 10)["mean_return"] > 250


def test_fixar_learns_continuous_actions(tmp_path):
    train("Pendulum-v1", *FIXAR, "--lr", 0.01, "--steps", 60000, "--out", tmp_path)
    assert evaluate(tmp_path, "--episodes", 10)["mean_return"] > -700


def test_narrowing_starts_when_it_is_told_to(tmp_path):
    for after in 2000, 4000, 5000:
        flags = ["--epochs", 1, "--narrow-after", after, "--out", tmp_path / str(after)]
        train("CartPole-v1", *FIXAR, "--steps", 3200, *flags)
    assert outcome(tmp_path / "2000") != outcome(tmp_path / "4000") == outcome(tmp_path / "5000")


@pytest.mark.parametrize(("kind", "levels"), [("ternary", [-1, 0, 1]), ("Binary", [-1, 1])])
def test_rounded_weights_learn(tmp_path, kind, levels):
    flags = ["--weights", kind, "--width", 32, "--steps", 16000]
    train(*CARTPOLE, *flags, "--out", tmp_path)
    middle = parameters(tmp_path)[5 * 32 :][: 33 * 32].reshape(32, 33)[:, :32]
    assert list(np.unique(middle) / middle.max()) == levels
    exact, rounded = forms(tmp_path, "--as", kind, "--episodes", 5).values()
    assert exact["mean_return"] == rounded["mean_return"] > 250
    assert rounded["additions"] == 4 * 32 + np.count_nonzero(middle) + 32 * 2


def test_conversions_keep_the_pole_up_and_state_their_costs(run):
    rows = forms(run, "--as", "all", "--episodes", 3)
    assert all(row["solved"] and row["mean_return"] >= 475 for row in rows.values())
    ends, middle, biases = 4 * 64 + 64 * 2, 64 * 64, 64 + 64 + 2
    assert {name: (row["bytes"], row["multiplications"]) for name, row in rows.items()} == {
        "fp32": (4 * (ends + middle + biases), ends + middle),
        "fixed": (4 * (ends + middle + biases), ends + middle),
        "ternary": (4 * (ends + biases + 1) + middle // 4, ends + 64),
        "binary": (4 * (ends + biases + 1) + middle // 8, ends + 64),
        "spiking": (4 * (ends + middle + biases + 2), 4 * 64),
    }
    spiking = rows["spiking"]
    assert 2 * spiking["spikes"] < spiking["synaptic_operations"] < 64 * spiking["spikes"]
    assert (spiking["ticks"], len(spiking["thresholds"])) == (32, 2)

    brief = worker("eval", run, "--as", "spiking", "--ticks", 1, "--episodes", 3).stdout
    assert "synaptic, in 1 ticks" in brief and "ternary" not in brief
    assert "forms" not in evaluate(run, "--episodes", 1)


def test_a_job_reports_its_conversions(cluster):
    flags = ["--steps", 64, "--as", "binary,spiking", "--ticks", 4, "--weights", "binary"]
    summary = cluster.json("train", "CartPole-v1", *SMALL, *flags, "--out", "run")
    assert [row["form"] for row in summary["forms"]] == ["fp32", "binary", "spiking"]
    again = evaluate(cluster.cwd / "run", "--as", "binary,spiking", "--ticks", 4)
    assert summary["forms"] == again["forms"]
    said = cluster.triga("train", "CartPole-v1", *SMALL, *flags).stdout
    assert f"; as spiking {again['forms'][2]['mean_return']:.1f}" in said


@pytest.mark.parametrize("gang", [[], ["--actors", 1]])
def test_auxiliary_losses_take_part_and_acrobot_is_learned(tmp_path, gang):
    command = ["Acrobot-v1", "--algo", "ppo", *gang]
    train(*command, *AUXILIARY, "--steps", 24000, "--out", tmp_path)
    assert evaluate(tmp_path, "--episodes", 10)["mean_return"] > -150

    train(*command, "--steps", 4000, "--epochs", 1, "--out", tmp_path / "plain")
    train(*command, "--steps", 4000, "--epochs", 1, *AUXILIARY, "--out", tmp_path / "with")
    assert outcome(tmp_path / "plain") != outcome(tmp_path / "with")


@pytest.mark.parametrize(
    "command",
    [
        ["Pendulum-v1", "--algo", "fixar", "--width", 8, "--epochs", 1, "--narrow-after", 1500],
        ["Tag-v0", *SMALL, "--rollout", 32, "--weights", "ternary", *AUXILIARY],
    ],
)
def test_a_resumed_run_ends_with_the_same_bits(tmp_path, command):
    saves = ["--checkpoint-dir", tmp_path / "saves"]
    for steps in 1200, 5500:
        train(*command, *saves, "--steps", steps)
    log = worker("train", *command, *saves, "--steps", 8000, "--out", tmp_path / "resumed").stdout
    assert "Resuming after" in log
    train(*command, "--steps", 8000, "--out", tmp_path / "whole")
    assert np.array_equal(parameters(tmp_path / "resumed"), parameters(tmp_path / "whole"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("ppo --weights 3", "is not float, ternary or binary"),
        ("ppo --weights binary --depth 1", "--depth 2"),
        ("ppo --as ternary --depth 1", "--depth 2"),
        ("ppo --as spiking,int4", "'int4' is not"),
        ("ppo --ticks 8", "add --as spiking"),
        ("ppo --weights ternary --learners 2", "use --actors"),
        ("ppo --value-replay 1 --learners 2 --async", "use --actors"),
        ("ppo --reward-prediction 1 --on gpu", "only on the CPU"),
        ("hdql --as spiking", "needs hidden layers of ReLUs"),
        ("fixar --lr 1e-8", "zero in fixed point"),
        ("fixar --weights binary", "means nothing"),
    ],
)
def test_what_cannot_be_done_is_refused_before_training(flags, message):
    done = worker("train", "CartPole-v1", "--algo", *flags.split(), status=2)
    assert message in done.stderr and not done.stdout


def test_eval_refuses_what_it_cannot_convert(run, tmp_path):
    train("CartPole-v1", "--algo", "hdql", "--steps", 10, "--out", tmp_path)
    assert "ReLUs" in worker("eval", tmp_path, "--as", "binary", status=2).stderr
    assert "policy.triga" in worker("eval", run / "policy.tflite", "--as", "all", status=2).stderr
