"""triga train, through the daemon."""

import json
import signal

from harness import TIMEOUT_S, wait_until
from training import outcome, train

SHORT = ["CartPole-v1", "--algo", "ppo", "--steps", 2000]
FILES = ["curve.csv", "policy.tflite", "policy.triga"]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_ppo_solves_cartpole(cluster):
    done = cluster.triga("train", "--json", "CartPole-v1", "--algo", "ppo", timeout_s=600)
    job = json.loads(done.stdout)
    assert (job["state"], job["solved"]) == ("done", True)
    assert job["steps"] <= 100_000 and job["mean_return"] >= 475 and job["steps_per_s"] > 0
    assert "train-1" in done.stderr
    assert names(cluster.cwd / "train-1") == FILES


def test_the_default_folder_is_new(cluster):
    (cluster.cwd / "train-1").mkdir()
    done = cluster.triga("train", *SHORT)
    assert done.stdout.startswith("not solved after ")
    assert names(cluster.cwd / "train-1") == [] and names(cluster.cwd / "train-1-2") == FILES


def test_detaching_loses_nothing(cluster):
    attended = cluster.json("train", "--seed", 5, *SHORT, "--out", "attended")
    job = int(cluster.triga("train", *SHORT, "--seed", 5, "--detach", "--out", "detached").stdout)
    shown = cluster.wait(job)
    for key in ("steps", "mean_return", "solved"):
        assert shown[key] == attended[key] is not None
    policies = [
        (cluster.cwd / name / "policy.triga").read_bytes() for name in ("attended", "detached")
    ]
    assert policies[0] == policies[1]
    assert "not solved" in cluster.triga("show", job).stdout


def test_a_sweep_of_seeds(cluster):
    job = cluster.json("train", *SHORT, "--sweep", "seed=1-2", "--out", "runs/{seed}")
    assert [row["sweep"] for row in job["results"]] == [{"seed": "1"}, {"seed": "2"}]
    assert (job["solved"], job["mean_return"]) == (False, None)
    assert len({path.read_bytes() for path in cluster.cwd.glob("runs/[12]/policy.triga")}) == 2


def test_a_sweep_of_settings_gives_what_each_gives_alone(cluster):
    sweeps = ["--sweep", "lr=1e-3,1e-2", "--sweep", "width=8,16"]
    cluster.triga("train", *SHORT, *sweeps, "--entropy", 0.01, "--out", "runs/{lr}-{width}")
    assert len({path.read_bytes() for path in cluster.cwd.glob("runs/*/policy.triga")}) == 4
    train(*SHORT, "--lr=0.01", "--width=8", "--entropy=0.01", "--out", cluster.cwd / "alone")
    assert outcome(cluster.cwd / "alone") == outcome(cluster.cwd / "runs/1e-2-8")


def test_tasks_that_would_be_alike_get_a_warning(cluster):
    def said(*flags):
        return cluster.triga("train", *SHORT, *flags).stderr

    assert "'rate' sets no option" in said("--sweep", "rate=0.1,0.2")
    assert "--seed {index}" in said("--array", "1-2")
    assert "warning" not in said(
        "--sweep", "rate=0.1", "--lr={rate}", "--array=1-2", "--seed={index}"
    )


def test_what_cannot_run_is_refused_before_submission(cluster):
    for args, cause in [
        (["Pong-v0", "--algo", "ppo"], "CartPole-v1"),
        (["CartPole-v1", "--algo", "guess"], "ppo"),
        ([*SHORT, "--sweep", "s=1,two", "--seed", "{s}"], "two"),
        ([*SHORT, "--sweep", "gamma=0.9,1.5"], "--gamma"),
        ([*SHORT, "--sweep", "lr=0.1,0.2", "--lr", 0.3], "--lr is both given and swept"),
        ([*SHORT, "--sweep", "Max_Norm=1,-1"], "--max-norm"),
        ([*SHORT, "--on", "fpga"], "runs on cpu"),
    ]:
        assert cause in cluster.triga("train", *args, status=2).stderr
    assert cluster.json("jobs", "--all") == []


def test_ctrl_c_cancels(cluster):
    blocker = cluster.submit("--on", "cpu=2", "sleep", 600)
    child = cluster.spawn("train", "--json", *SHORT)
    wait_until(lambda: len(cluster.json("jobs")) == 2)
    child.send_signal(signal.SIGINT)
    assert json.loads(child.communicate(timeout=TIMEOUT_S)[0])["state"] == "cancelled"
    assert child.returncode == 128 + signal.SIGINT
    assert [job["id"] for job in cluster.json("jobs")] == [blocker]
