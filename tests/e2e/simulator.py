"""Runs `triga sim replay`, which needs no cluster."""

import json
import subprocess

from harness import BIN, REPOSITORY, TIMEOUT_S, words

TRACES = REPOSITORY / "tests/fixtures/traces"


def run_replay(*args, status=0):
    command = words([BIN / "triga", "sim", "replay", *args])
    result = subprocess.run(command, capture_output=True, text=True, timeout=5 * TIMEOUT_S)
    assert result.returncode == status, result.stderr
    return result


def replay(trace, *args, policy="fifo"):
    return json.loads(run_replay(trace, *args, "--policy", policy, "--json").stdout)


def refusal(*args):
    return run_replay(*args, status=2).stderr
