"""Gymnasium's environments through the bridge, and exported policies in TensorFlow Lite.

`make test-gymnasium` runs these, in a venv that has both.
"""

import json
import os
import re
import shutil
import sys
from collections import Counter

import gymnasium
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from harness import REPOSITORY, worker
from training import (
    CARTPOLE,
    EXAMPLES,
    RELEASED,
    SMALL,
    add_far_node,
    check_resuming,
    evaluate,
    train,
)

ODD = REPOSITORY / "tests/fixtures/environments/odd.py"

FRAGILE = """\
from rules.corridor import Corridor

class Fragile(Corridor):
    steps = 0

    def step(self, action):
        Fragile.steps += 1
        if Fragile.steps > 2000:
            raise ValueError("the floor gave way")
        return super().step(action)
"""


@pytest.fixture
def far(idle_cluster):
    idle_cluster.start_daemon()
    add_far_node(idle_cluster)
    return idle_cluster


class Lite:
    """Call it with an observation, for the model's outputs."""

    def __init__(self, path, kernels=OpResolverType.AUTO):
        self.model = Interpreter(str(path), experimental_op_resolver_type=kernels)
        self.model.allocate_tensors()
        self.input = self.model.get_input_details()[0]["index"]
        self.outputs = [output["index"] for output in self.model.get_output_details()]

    def __call__(self, observation):
        self.model.set_tensor(self.input, np.float32([observation]))
        self.model.invoke()
        return [self.model.get_tensor(index) for index in self.outputs]


def check_bytes(path, observations):
    lite = Lite(path, OpResolverType.BUILTIN_REF)
    wanted = b"".join(output.tobytes() for row in observations for output in lite(row))
    inputs = np.float32(observations).tobytes()
    assert worker("pipe", path, "--binary", "--all", input=inputs, text=False).stdout == wanted


def play(env, act, episodes):
    total = 0
    for seed in range(episodes):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total += reward
            ended = terminated or truncated
    return total / episodes


def test_a_policy_earns_its_reward_in_gymnasium_with_or_without_triga(tmp_path):
    train(*CARTPOLE, "--out", tmp_path)
    assert evaluate(tmp_path, "gymnasium:CartPole-v1", "--episodes", 20)["mean_return"] >= 475
    lite = Lite(tmp_path / "policy.tflite")
    assert play(gymnasium.make("CartPole-v1"), lambda seen: lite(seen)[-1][0], 10) >= 475
    noise = np.random.default_rng(1).normal(0, [1, 1, 0.1, 1], (10_000, 4))
    check_bytes(tmp_path / "policy.tflite", noise)


def test_the_simulated_board_balances_gymnasiums_pole(tmp_path):
    train(*CARTPOLE, "--out", tmp_path)
    loop = [tmp_path / "policy.tflite", "gymnasium:CartPole-v1", "--on=fpga", "--episodes=1"]
    score = evaluate(*loop, env=os.environ | {"TRIGA_FPGA": "sim:bus=ideal"})
    assert (score["device"], score["simulated"]) == ("fpga", True)
    assert score["mean_return"] >= 475


def test_continuous_actions_are_learned_and_keep_their_bounds_when_exported(tmp_path):
    assert train(f"{ODD}:Dials", "--algo=ppo", "--goal=0.5", "--gamma=0", "--out", tmp_path)[
        "solved"
    ]
    model = tmp_path / "policy.tflite"
    exact = evaluate(tmp_path)["mean_return"]
    assert exact > 0.9 and evaluate(model)["mean_return"] == pytest.approx(exact, abs=0.01)

    wild = np.random.default_rng(1).normal(0, [0.01, 10_000], (200, 2))
    check_bytes(model, wild)
    lite = Lite(model)
    actions = np.concatenate([lite(row)[-1] for row in wild])
    assert (actions >= [2, -100, -1]).all() and (actions <= [4, -50, 1]).all()


def test_an_environment_travels_to_another_node_and_is_learned(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    shutil.copy(EXAMPLES / "corridor.py", cluster.cwd)
    options = ["--algo=ppo", "--env-args=length=5", "--out=run", "--detach"]
    job = int(cluster.triga("train", "corridor.py", *options).stdout)
    moved = (cluster.cwd / "corridor.py").rename(cluster.root / "corridor.py")
    add_far_node(cluster)
    shown = cluster.wait(job)
    assert (shown["state"], shown["node"], shown["solved"]) == ("done", "far", True)

    moved.rename(cluster.cwd / "corridor.py")
    score = cluster.json("eval", "run")
    assert (score["mean_return"], score["steps"]) == (1, 200)


def test_an_id_from_the_registry_trains_on_another_node(far):
    options = ["--algo=ppo", "--env-args", "is_slippery=false", "--goal=0.3"]
    job = far.json("train", "FrozenLake-v1", *options)
    assert (job["node"], job["solved"]) == ("far", True)


def test_each_cpu_of_a_job_gets_a_process_and_a_class_can_get_a_limit(cluster):
    options = ["--on=cpu=2", "--env-args=max_episode_steps=3", "--envs=20", "--steps=80"]
    assert cluster.json("train", f"{ODD}:Endless", *SMALL, *options)["mean_return"] == 3
    made = Counter(re.findall(r"made in (\d+)", cluster.triga("logs", 1).stderr))
    assert [count for _, count in made.most_common(2)] == [10, 10]


def test_a_process_without_an_environment_is_refused():
    said = worker("train", "FrozenLake-v1", "--algo=hdql", "--processes=2", status=2).stderr
    assert "lower --processes to 1" in said


def test_a_node_without_the_venv_says_so(idle_cluster):
    cluster, venv = idle_cluster, idle_cluster.root / "venv"
    cluster.start_daemon()
    venv.symlink_to(sys.prefix)
    done = cluster.triga("train", "FrozenLake-v1", *SMALL, "--detach", env={"VIRTUAL_ENV": venv})
    venv.unlink()
    add_far_node(cluster)
    job = cluster.wait(int(done.stdout))
    assert job["state"] == "failed" and str(venv) in job["message"]


def test_an_exception_fails_the_job_with_its_traceback(far):
    (far.root / "mine/rules").mkdir(parents=True)
    shutil.copy(EXAMPLES / "corridor.py", far.root / "mine/rules")
    (far.root / "mine/fragile.py").write_text(FRAGILE)
    done = far.triga("train", "../mine/fragile.py:Fragile", *SMALL, status=1)
    job = far.show(1)
    assert (job["state"], job["node"]) == ("failed", "far")
    assert "ValueError: the floor gave way (fragile.py, line 9, in step)" in job["message"]
    for text in done.stderr, far.triga("logs", 1).stderr:
        assert "Traceback (most recent call last)" in text
        assert 'raise ValueError("the floor gave way")' in text


def test_a_file_that_cannot_be_imported_is_refused_before_submission(far):
    (far.cwd / "broken.py").write_text("x = 1\ny = x / 0\n")
    said = far.triga("train", "broken.py", *SMALL, status=2).stderr
    assert "y = x / 0" in said and "ZeroDivisionError" in said
    assert far.json("jobs", "--all") == []


@pytest.mark.parametrize("name", ["Nested", "Lock", "Switches"])
def test_other_spaces_are_learned(name):
    assert train(f"{ODD}:{name}", "--algo=ppo", "--gamma=0", "--goal=0.8", "--steps=30000")[
        "solved"
    ]


def test_a_function_gets_its_arguments_and_is_not_called_on_a_files_word(tmp_path):
    maker = [f"{ODD}:make_lock", "--env-args", "sizes=[1, 2], loud=false"]
    train(*maker, *SMALL, "--steps=16", "--out", tmp_path)
    assert "if you trust it" in worker("eval", tmp_path, status=2).stderr
    assert evaluate(tmp_path, *maker)["steps"] == 100


@pytest.mark.parametrize(
    ("env", "status", "complaint"),
    [
        (ODD, 2, "several environments; add one of :Plain, :Nested"),
        (f"{ODD}:Unbounded", 2, "finite bounds"),
        (f"{ODD}:Wordy", 2, "hold a Text"),
        (f"{ODD}:Quitter", 1, "exited with status 7"),
        (f"{ODD}:Spoiled", 1, "a reward of nan"),
        ("absent:Env-v0", 2, "has no module absent"),
        ("FrozenLak-v1", 2, "Did you mean"),
    ],
)
def test_a_fault_is_named(env, status, complaint):
    assert complaint in worker("train", env, *SMALL, status=status).stderr


def test_a_killed_run_ends_bit_identical_even_with_more_processes(tmp_path):
    check_resuming(["gymnasium:CartPole-v1", *SMALL], tmp_path, "--processes", 2)


def test_a_checkpoint_of_release_1_goes_on_with_its_episodes(tmp_path):
    run = ["gymnasium:CartPole-v1", "--algo=ppo", "--width=4", "--envs=2", "--rollout=8"]
    run += ["--steps=200"]
    shutil.copy(RELEASED / "ppo-gymnasium/checkpoint.triga", tmp_path)
    resumed = worker("train", *run, "--checkpoint-dir", tmp_path, "--json")
    assert "Resuming after 42 steps" in resumed.stderr
    assert json.loads(resumed.stdout)["mean_return"] == train(*run)["mean_return"]


def test_an_environment_that_cannot_be_pickled_resumes_with_new_episodes(tmp_path):
    run = ["train", f"{ODD}:Unsaveable", *SMALL, "--checkpoint-dir", tmp_path]
    assert "leave out the episodes" in worker(*run, "--steps=32").stderr
    assert "Resuming after 32 steps" in worker(*run, "--steps=64").stdout
