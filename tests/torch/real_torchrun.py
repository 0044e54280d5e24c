"""examples/torchrun on hosts that share nothing but a network; `make test-torchrun` runs this."""

import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path

import hosts
import pytest
from harness import REPOSITORY

TORCH = Path(os.environ["TORCH_PREFIX"]).resolve()


@pytest.fixture
def head(tmp_path, monkeypatch):
    """The daemon's host, which is also a node, beside one more. Both have PyTorch at one path."""
    assert not hosts.why_no_hosts()
    torch = shlex.quote(str(TORCH))
    furnish = (
        f"mount --bind {torch} /mnt\n{hosts.FURNISH}\nmkdir -p {torch}\nmount --bind /mnt {torch}"
    )
    monkeypatch.setattr(hosts, "FURNISH", furnish)
    with contextlib.closing(hosts.Lab(tmp_path)) as lab:
        head, other = lab.add("head"), lab.add("other")
        head.start_daemon()
        for node in (other, head):
            node.join(head.invite())
            node.start_agent("--cpus", 2)
        head.log_in("ada", head)
        shutil.copy(REPOSITORY / "examples/torchrun/ddp.py", head.home("ada"))
        yield head


@pytest.mark.parametrize(
    ("gang", "launcher"), [("2", "torchrun"), ("2", "python"), ("2..3", "torchrun")]
)
def test_the_example_trains_on_two_nodes(head, gang, launcher):
    run = head.triga(
        *("run", "--gang", gang, "--spread", "--input", "ddp.py", "--", launcher, "ddp.py"),
        user="ada",
        env={"PATH": f"{TORCH}/bin:/usr/bin:/bin"},
        timeout_s=600,
    )
    print(run.stdout)
    lines = sorted(re.findall(r"rank (\d) of 2: accuracy (\S+), weights (\S+)", run.stdout))
    (first, accuracy, weights), (second, _, other_weights) = lines
    assert (first, second) == ("0", "1")
    assert float(accuracy) > 0.95
    assert weights == other_weights  # They saw different points, so the gradients were shared.
    assert {head.json("show", f"1.{rank}")["node"] for rank in (0, 1)} == {"head", "other"}
