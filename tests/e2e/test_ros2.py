"""The example node, between a stand-in for rclpy and the real worker."""

import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from harness import BIN, REPOSITORY, TIMEOUT_S, wait_until, worker
from training import SMALL, train

ROS = os.environ | {
    "PYTHONPATH": str(REPOSITORY / "tests/mock/ros2"),
    "PATH": f"{BIN}:{os.environ['PATH']}",
}
NODE = [sys.executable, "-B", REPOSITORY / "examples/ros2/policy_node.py", "--ros-args"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pendulum")
    train("Pendulum-v1", *SMALL, "--steps", 3000, "--out", folder)
    return folder / "policy.tflite"


def run_node(parameter, observations):
    lines = "".join(json.dumps(["observation", data]) + "\n" for data in observations)
    options = dict(env=ROS, capture_output=True, text=True, timeout=TIMEOUT_S)
    done = subprocess.run([*NODE, "-p", parameter], input=lines, **options)
    assert "shut down" in done.stderr and "Traceback" not in done.stderr
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def test_each_observation_gets_the_action_of_the_model(model):
    inputs = np.random.default_rng(1).normal(0, 1, (30, 3)).astype(np.float32)
    said = worker("pipe", model, "--binary", input=inputs.tobytes(), text=False).stdout
    wanted = np.frombuffer(said, np.float32).tolist()
    assert len(set(wanted)) > 2
    status, messages, _ = run_node(f"model:={model}", inputs.tolist())
    assert (status, messages) == (0, [["action", [torque]] for torque in wanted])


def test_a_failed_sensor_is_skipped(model):
    status, messages, log = run_node(f"model:={model}", [[], [math.nan] * 3, [1.0, 0.0, 0.0]])
    assert (status, len(messages), log.count("skipped")) == (0, 1, 2)


def test_an_observation_of_another_size_ends_the_node(model):
    status, messages, log = run_node(f"model:={model}", [[1.0], [1.0, 0.0, 0.0]])
    assert (status, messages) == (1, []) and "the model takes 3" in log


def test_a_missing_worker_is_named():
    status, _, log = run_node("worker:=/no/worker", [])
    assert status == 1 and "/no/worker" in log


def test_a_missing_model_ends_the_node_with_no_observation():
    pipes = dict(stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    with subprocess.Popen([*NODE, "-p", "model:=absent.tflite"], env=ROS, **pipes) as node:

        def has_ended():
            try:
                node.stdin.write(b"\n")
            except BrokenPipeError:
                return True
            return False

        wait_until(has_ended, "the timer to notice")
        assert node.wait(TIMEOUT_S) == 1 and b"absent.tflite" in node.stderr.read()
