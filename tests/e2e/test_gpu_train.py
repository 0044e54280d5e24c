"""Training on GPUs, alone and through a real agent, against the mocks of NVML and of CUDA."""

import json

import pytest
from gpus import MOCK_CUDA, CudaMachine, card
from harness import wait_until, worker
from training import CARTPOLE, evaluate, train

# The simulated GPU is thousands of times slower than a real one.
SMALL = ["--envs", 32, "--rollout", 16, "--minibatch", 256, "--width", 8, "--depth", 1]


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(MOCK_CUDA))
    monkeypatch.setenv("MOCK_CUDA_TROUBLE", str(tmp_path / "trouble"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.fixture
def machine(idle_cluster):
    return CudaMachine(idle_cluster)


def score(folder):
    return evaluate(folder)["mean_return"]


def test_it_learns_and_the_cpu_plays_its_policy(gpu, tmp_path):
    run = [*CARTPOLE, *SMALL, "--lr", 0.03, "--epochs", 2, "--on", "gpu", "--out", tmp_path]
    train(*run, "--steps", 512)
    untrained = score(tmp_path)
    assert train(*run, "--steps", 5120)["steps"] == 5120
    assert untrained < 60 and score(tmp_path) > 150


def test_taggers_learn_on_the_cpu(tmp_path):
    run = ["Tag-v0", "--algo=ppo", "--width=16", "--lr=0.01", "--gamma=0.8", "--out", tmp_path]
    assert train(*run, "--steps", 3200)["mean_return"] < 2
    assert train(*run, "--steps", 100_000)["mean_return"] > 6
    assert score(tmp_path) > 6


@pytest.mark.parametrize("task", ["CartPole-v1", "Tag-v0"])
def test_a_run_resumes_bit_for_bit(gpu, tmp_path, task):
    def policy_after(name, *budgets):
        out = tmp_path / name
        for steps in budgets:
            run = [task, "--algo=ppo", *SMALL, "--epochs=1", "--on=gpu", "--steps", steps]
            assert train(*run, "--out", out, "--checkpoint-dir", out)["steps"] == steps // 32 * 32
        return (out / "policy.triga").read_bytes()

    assert policy_after("whole", 1100) == policy_after("parts", 700, 1024, 1100)


def test_a_run_moves_between_the_cpu_and_a_gpu(gpu, tmp_path):
    """Stopped before an update, each device has taken the same actions from the same numbers."""

    def summary_after(name, *devices):
        for device, steps in zip(devices, [1280, 2240, 3200], strict=True):
            run = ["Tag-v0", "--algo=ppo", "--width=8", "--on", device, "--steps", steps]
            summary = train(*run, "--rollout=100", "--checkpoint-dir", tmp_path / name)
        return summary["steps"], summary["episodes"], summary["mean_return"]

    stayed = summary_after("stayed", "cpu", "cpu", "cpu")
    assert stayed[1] == 32 and stayed[2] > 0
    assert summary_after("moved", "cpu", "gpu", "cpu") == stayed


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ([*CARTPOLE, "--width=148"], "288 hidden units; lower --width"),
        ([*CARTPOLE, "--envs=4096", "--minibatch=32"], "raise --minibatch"),
    ],
)
def test_what_a_gpu_cannot_run_is_left_to_the_cpu(args, complaint):
    verdict = json.loads(worker("check", "train", *args).stdout)
    assert verdict["devices"] == ["cpu"] and complaint in verdict["refusals"]["gpu"]
    assert complaint in worker("train", *args, "--on=gpu", status=2).stderr


def test_a_gpu_that_is_small_or_broken_says_so(gpu, monkeypatch, tmp_path):
    (tmp_path / "trouble").write_text("crash")
    assert "launch failure" in worker("train", *CARTPOLE, "--on=gpu", status=1).stderr
    monkeypatch.setenv("MOCK_CUDA_MEMORY", str(512 << 20))
    assert "ask for more with gpumem=" in worker("train", *CARTPOLE, "--on=gpu", status=1).stderr


def test_a_gpu_that_trains_wrongly_fails_the_self_test(gpu, tmp_path):
    (tmp_path / "trouble").write_text("inexact")
    assert "training on CartPole-v1: " in worker("self-test", "--gpu", 0, status=1).stderr


def test_a_cluster_trains_on_whichever_device_was_quicker(machine):
    cluster = machine.cluster
    machine.start(cards=[card("h", 1)])
    wait_until(lambda: "cuda" in machine.node()["labels"], "the self-test to pass", timeout_s=300)

    run = ["train", *CARTPOLE, "--steps", 1040, "--epochs", 1, "--out", cluster.root / "run"]
    run += ["--env", "MOCK_CUDA_TROUBLE"]
    on_gpu = cluster.json(*run, "--on", "gpu")
    on_cpu = cluster.json(*run, "--on", "cpu")
    assert (on_gpu["device"], on_gpu["steps"]) == ("gpu", 1040)
    assert on_cpu["device"] == "cpu"
    free_choice = cluster.json(*run)
    if on_gpu["runtime_s"] > 3 * on_cpu["runtime_s"]:  # as it is, unless the machine stalled
        assert free_choice["device"] == "cpu"

    mixed = cluster.triga(*run, "--sweep", "width=8,512", "--on", "gpu", status=2)
    assert "288 hidden units" in mixed.stderr

    machine.trouble.write_text("crash")
    job = int(cluster.triga(*run, "--on", "gpu", "--detach").stdout)
    wait_until(lambda: "launch failure" in cluster.triga("show", job).stdout, "the GPU's fault")
    assert "device_fault" in json.dumps(cluster.show(job))
