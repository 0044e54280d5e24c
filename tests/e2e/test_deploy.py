"""A trained policy is scored, exported, and run on each device and on a pipe."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from harness import BIN, TIMEOUT_S, worker
from training import CARTPOLE, SMALL, evaluate, train

SIMULATED = os.environ | {"TRIGA_FPGA": "sim:bus=ideal"}
MOCK_GPU = os.environ | {"LD_LIBRARY_PATH": str(BIN.parent / "mock/cuda")}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cartpole")
    assert train(*CARTPOLE, "--out", folder)["solved"]
    return folder


@pytest.fixture(scope="module")
def model(run):
    return run / "policy.tflite"


def observations(count):
    return np.random.default_rng(1).normal(0, [1, 1, 0.1, 1], (count, 4)).astype(np.float32)


def answers(model, inputs, *flags, **options):
    flags = ["--binary", "--all", *flags]
    return worker("pipe", model, *flags, input=inputs.tobytes(), text=False, **options).stdout


def test_eval_scores_the_policy_and_its_model(run, model):
    for policy in run, run / "policy.triga", model:
        score = evaluate(policy, "--episodes", 10)
        assert score["solved"] and score["mean_return"] >= 475
        assert score["steps"] == pytest.approx(10 * score["mean_return"])
        assert (score["env"], score["device"], score["simulated"]) == ("CartPole-v1", "cpu", False)


def test_every_device_gives_the_bytes_of_the_reference(model):
    inputs = observations(12)
    wanted = answers(model, inputs, "--backend", "reference")
    assert set(np.frombuffer(wanted, np.int32)[2::3]) == {0, 1}
    assert answers(model, inputs) == wanted
    assert answers(model, inputs, "--on", "fpga", env=SIMULATED) == wanted
    assert answers(model, inputs, "--on", "gpu", env=MOCK_GPU) == wanted


def test_a_cluster_runs_the_model_as_a_job_and_as_a_loop(idle_cluster, model):
    cluster = idle_cluster
    cluster.up("--fpga", "sim:bus=ideal")
    np.save(cluster.cwd / "right.npy", np.float32([0, 0, 0.1, 1]))
    job = cluster.json("infer", model, "right.npy", "--on", "fpga", "--out", "out")
    assert (job["device"], job["core_share"]) == ("fpga", 1)
    assert np.load(cluster.cwd / "out/right.1.npy").tolist() == [1]

    loop = ["--on", "fpga", "--", BIN / "triga-worker", "pipe", model, "--on", "fpga"]
    assert cluster.triga("run", *loop, input="0 0 0.1 1\n0 0 -0.1 -1\n").stdout == "1\n0\n"


def test_the_pipe_answers_before_the_next_observation_comes(model):
    command = [BIN / "triga-worker", "pipe", model]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with subprocess.Popen(command, **pipes) as loop:
        for line, action in ("0 0 0.1 1", "1\n"), ("[0, 0, -0.1, -1]", "0\n"):
            print(line, file=loop.stdin, flush=True)
            assert loop.stdout.readline() == action
        loop.stdin.close()
        assert loop.wait(TIMEOUT_S) == 0


def test_the_pipe_reads_lines_as_people_save_them(model):
    saved = '\ufeff0;0;"0.1";1\r\n\r\n0\t0\t-1E-1\t-1'
    assert worker("pipe", model, input=saved).stdout == "1\n0\n"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [("1 2 3", "it has 3 numbers, but the model takes 4"), ("0 0 nan 0", "nan"), ("x,v", "'x'")],
)
def test_the_pipe_stops_at_a_bad_line(model, line, complaint):
    done = worker("pipe", model, input=f"0 0 0.1 1\n{line}\n0 0 0 0\n", status=2)
    assert done.stdout == "1\n" and "line 2" in done.stderr and complaint in done.stderr


def test_the_pipe_notices_half_a_tensor(model):
    said = worker("pipe", model, "--binary", input="0123456", status=2).stderr
    assert "after 7 of a tensor's 16 bytes" in said


def test_export_gives_the_model_that_train_did(run, model, tmp_path):
    shutil.copy(run / "policy.triga", tmp_path / "pole.triga")
    worker("export", tmp_path / "pole.triga")
    assert (tmp_path / "pole.tflite").read_bytes() == model.read_bytes()


def test_export_makes_folders_and_never_replaces_the_policy(run, model, tmp_path):
    policy = shutil.copy(run / "policy.triga", tmp_path)
    assert ".tflite" in worker("export", policy, "--out", policy, status=2).stderr
    worker("export", policy, "--out", tmp_path / "new/pole.tflite")
    assert (tmp_path / "new/pole.tflite").read_bytes() == model.read_bytes()


def test_export_does_not_replace_a_link(run, tmp_path):
    link = tmp_path / "latest.tflite"
    link.symlink_to("pole.tflite")
    assert "name a plain file" in worker("export", run, "--out", link, status=2).stderr
    assert link.is_symlink()


def test_a_quantised_continuous_policy_keeps_its_return(tmp_path):
    assert train("Pendulum-v1", "--algo=ppo", "--goal=-400", "--out", tmp_path)["solved"]
    exact, rounded = (evaluate(tmp_path / name) for name in ("policy.triga", "policy.tflite"))
    assert exact["mean_return"] > -400
    assert rounded["mean_return"] == pytest.approx(exact["mean_return"], abs=20)


@pytest.mark.parametrize("command", ["eval", "export", "inspect"])
def test_a_failure_is_json_too(idle_cluster, command):
    for mistake in "absent.tflite", "--fast":
        done = idle_cluster.triga(command, mistake, "--json", status=2)
        assert mistake in json.loads(done.stdout)["error"]


def test_a_policy_is_refused_where_it_does_not_fit(tmp_path):
    train("CartPole-v1", *SMALL, "--steps", 16, "--out", tmp_path)
    for name in "policy.triga", "policy.tflite":
        assert "does not fit" in worker("eval", tmp_path / name, "Acrobot-v1", status=2).stderr
    assert "does not fit" in worker("export", tmp_path, "Pendulum-v1", status=2).stderr
    assert "needs the policy's .tflite" in worker("eval", tmp_path, "--on=fpga", status=2).stderr
    assert "not a policy" in worker("eval", tmp_path / "curve.csv", status=2).stderr
