"""The checkpointing example for PyTorch; `make test-torchrun` runs this."""

import os
from pathlib import Path

from harness import REPOSITORY, Cluster, wait_until

PYTHON = Path(os.environ["TORCH_PREFIX"]).resolve() / "bin/python"
EXAMPLE = REPOSITORY / "examples/checkpointing/regression.py"


def test_a_run_that_is_moved_ends_with_the_same_loss(tmp_path):
    cluster = Cluster(tmp_path)
    try:
        cluster.start_daemon()
        for name in "ab":
            cluster.add_agent(name, "--name", name, "--cpus", 1)
        command = ["--checkpoint", "--input", EXAMPLE, "--", PYTHON, EXAMPLE.name, "--steps=400"]
        moved = cluster.submit(*command, "--pause-at=200")
        wait_until(lambda: "pausing" in cluster.triga("logs", moved).stdout, timeout_s=300)
        cluster.triga("drain", cluster.show(moved)["node"])
        unmoved = cluster.triga("run", *command, timeout_s=300).stdout.splitlines()[-1]

        assert len({attempt["node"] for attempt in cluster.wait(moved)["attempts"]}) == 2
        assert cluster.triga("logs", moved).stdout.endswith(f"step 200\n{unmoved}\n")
        assert float(unmoved.removeprefix("loss ")) < 0.01
    finally:
        cluster.close()
