"""Runs `triga sim replay`, which needs no cluster."""

import json

from harness import REPOSITORY, run_program

TRACES = REPOSITORY / "tests/fixtures/traces"


def run_replay(*args, status=0):
    return run_program("triga", "sim", "replay", *args, status=status)


def replay(trace, *args, policy="fifo"):
    return json.loads(run_replay(trace, *args, "--policy", policy, "--json").stdout)


def refusal(*args):
    return run_replay(*args, status=2).stderr
