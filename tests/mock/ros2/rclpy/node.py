import json
import sys
from types import SimpleNamespace

import rclpy


def log(message, throttle_duration_sec=None):
    print(message, file=sys.stderr)


class Node:
    def __init__(self, node_name):
        self.subscriptions = {}
        self.timers = []

    def declare_parameter(self, name, value):
        return SimpleNamespace(value=rclpy.overrides.get(name, value))

    def create_publisher(self, msg_type, topic, qos_profile):
        def publish(message):
            assert isinstance(message, msg_type)
            print(json.dumps([topic, list(message.data)]), flush=True)

        return SimpleNamespace(publish=publish)

    def create_subscription(self, msg_type, topic, callback, qos_profile):
        self.subscriptions[topic] = msg_type, callback

    def create_timer(self, timer_period_sec, callback):
        self.timers.append(callback)

    def get_logger(self):
        return SimpleNamespace(warning=log, fatal=log)

    def destroy_node(self):
        self.subscriptions.clear()
