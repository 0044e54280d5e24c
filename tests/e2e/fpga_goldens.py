"""Every golden input through the RTL. It takes long, so only `make test-fpga` runs it."""

import pytest
from models import GOLDEN_MODELS, check_goldens


@pytest.mark.parametrize("kind", ["output", "logits"])
@pytest.mark.parametrize("stalls", [False, True], ids=["steady", "stalls"])
@pytest.mark.parametrize("name", GOLDEN_MODELS)
def test_golden_bytes(idle_cluster, shared, name, stalls, kind):
    """The input layer is on the core for the logits, and wherever it is by default otherwise."""
    idle_cluster.up("--fpga", f"sim:stalls=0.2,seed={len(name + kind)}" if stalls else "sim")
    options = ["--input-layer", "core"] if kind == "logits" else []
    job = check_goldens(idle_cluster, shared, name, kind, "--on", "fpga", *options)
    assert (job["device"], job["simulated"]) == ("fpga", True)
    assert job["core_share"] == 1 or (kind == "output" and "input layer" in job["on_cpu"])
