"""As much of rclpy as the example node uses. Messages are lines of JSON, [TOPIC, DATA], on standard
input and output. A blank line fires the timers, and the end of the input is a shutdown."""

import json
import sys

from rclpy.executors import ExternalShutdownException

overrides = None


def init():
    global overrides
    overrides = dict(word.split(":=", 1) for word in sys.argv if ":=" in word)


def spin(node):
    for line in sys.stdin:
        if line.strip():
            topic, data = json.loads(line)
            kind, callback = node.subscriptions[topic]
            callback(kind(data=data))
        else:
            for callback in node.timers:
                callback()
    raise ExternalShutdownException


def try_shutdown():
    print("shut down", file=sys.stderr)
