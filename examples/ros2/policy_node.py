#!/usr/bin/env python3
"""A ROS 2 node that answers each message on `observation` with a policy's on `action`.

    python3 policy_node.py --ros-args -p model:=run/policy.tflite -p device:=fpga

Both are Float32MultiArray. It has run only against a stand-in for rclpy, not under ROS 2.
"""

import contextlib
import math
import subprocess
import sys
from collections.abc import Sequence

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float32MultiArray


class WorkerError(Exception):
    """triga-worker did not start, or has ended and said why on standard error."""


class Policy:
    """One triga-worker, which loads the model once and holds its device."""

    def __init__(self, worker: str, model: str, device: str) -> None:
        command = [worker, "pipe", "--on", device, "--", model]
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        except OSError as error:
            raise WorkerError(f"{error}; the parameter 'worker' names triga-worker") from error

    def check(self) -> None:
        if self.process.poll() is not None:
            raise WorkerError(f"triga-worker ended with status {self.process.returncode}")

    def act(self, observation: Sequence[float]) -> list[float]:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            print(*observation, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            self.process.wait()
            self.check()
        return [float(word) for word in answer.split()]

    def close(self) -> None:
        """The end of its input ends the worker."""
        self.process.communicate()


def connect(node: Node, policy: Policy) -> None:
    actions = node.create_publisher(Float32MultiArray, "action", 1)

    def answer(observation: Float32MultiArray) -> None:
        if observation.data and all(map(math.isfinite, observation.data)):
            actions.publish(Float32MultiArray(data=policy.act(observation.data)))
        else:
            node.get_logger().warning(
                "skipped an observation that is empty or not finite", throttle_duration_sec=1.0
            )

    # Only the newest observation is worth acting on, and best effort suits any publisher.
    newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(Float32MultiArray, "observation", answer, newest)
    node.create_timer(1.0, policy.check)


def main() -> int:
    rclpy.init()
    node = Node("triga_policy")
    worker = node.declare_parameter("worker", "triga-worker").value
    model = node.declare_parameter("model", "policy.tflite").value
    device = node.declare_parameter("device", "cpu").value
    try:
        with contextlib.closing(Policy(worker, model, device)) as policy:
            connect(node, policy)
            rclpy.spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except WorkerError as error:
        node.get_logger().fatal(str(error))
        return 1
    finally:
        node.destroy_node()
        rclpy.try_shutdown()
    return 0


if __name__ == "__main__":
    sys.exit(main())
