"""Jobs on the simulated board: the RTL, under the real driver, worker, agent and daemon."""

import json
import subprocess

import pytest
from harness import AGENT, BIN, REPOSITORY, wait_until
from models import IMAGES, MODEL, check_goldens

FEW = IMAGES[:3]


def board_of(cluster):
    return cluster.json("nodes")[0]["devices"][0]


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_model_gives_the_cpus_bytes_and_the_job_says_what_ran_where(idle_cluster):
    cluster = idle_cluster
    cluster.up("--fpga", "sim")
    assert board_of(cluster)["simulated"]

    unasked = cluster.json("infer", MODEL, *FEW, "--out", "cpu")
    assert (unasked["device"], unasked["cycles_per_input"]) == ("cpu", None)

    cycles = {}
    for where in ("core", "cpu"):
        options = ["--on", "fpga", "--input-layer", where, "--out", f"fpga-{where}"]
        run = cluster.triga("infer", MODEL, *FEW, *options, "--json")
        job = json.loads(run.stdout)
        assert outputs(cluster.cwd / f"fpga-{where}") == outputs(cluster.cwd / "cpu")
        assert (job["device"], job["simulated"], job["energy_j"]) == ("fpga", True, None)
        assert "simulated FPGA" in run.stderr and job["on_cpu"] in run.stderr
        assert "softmax" in job["on_cpu"]
        assert ("input layer" in job["on_cpu"]) == (where == "cpu") == (job["core_share"] < 1)

        plan = cluster.json("inspect", MODEL, "--input-layer", where)
        assert job["core_share"] == pytest.approx(plan["core_share"])
        assert job["cycles_per_input"] == pytest.approx(plan["predicted_cycles"], rel=0.25)
        cycles[where] = job["cycles_per_input"]
        if where == "core":  # Nothing has been measured yet.
            assert job["predicted_s"] > 100 * cycles[where] / 300e6
    assert cycles["cpu"] < cycles["core"]

    # It is scheduled by the time that simulating takes, not by the time of a real core.
    again = cluster.json("infer", MODEL, FEW[0], "--on", "fpga", "--input-layer", "cpu")
    assert again["predicted_s"] > 10 * cycles["cpu"] / 300e6


def test_a_published_model_gives_its_golden_logits_under_stalls(idle_cluster, shared):
    idle_cluster.up("--fpga", "sim:bus=ideal,stalls=0.2,seed=5")
    job = check_goldens(idle_cluster, shared, "kws_ref_model", "logits", "--on", "fpga")
    assert job["core_share"] > 0.85


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("hang", "hung"), ("read-error", "error while reading"), ("write-error", "error while writ")],
)
def test_a_faulty_board_loses_its_job_and_returns_after_a_self_test(idle_cluster, fault, cause):
    cluster, trigger = idle_cluster, idle_cluster.root / "fault"
    cluster.up("--cpus", 2, "--fpga", f"sim:fault={fault},after=300,while={trigger}")
    trigger.touch()

    # Both CPUs of the second shape are free only once the blocker has gone.
    blocker = cluster.submit("--", "sleep", 600)
    cluster.wait_for_state(blocker, "running")
    options = ["--on", "fpga", "--on", "cpu=2", "--detach"]
    job = int(cluster.triga("infer", MODEL, FEW[0], *options).stdout)
    assert cause in wait_until(lambda: board_of(cluster)["fault"], "the board to be blamed")
    cluster.triga("cancel", blocker)
    shown = cluster.wait(job)
    assert shown["state"] == "done"
    assert ["fpga" in attempt["shape"] for attempt in shown["attempts"]] == [True, False]
    assert cause in cluster.triga("logs", job).stderr

    wait_until(lambda: "self-test of port" in board_of(cluster)["fault"], "a self-test to fail")
    trigger.unlink()
    assert cluster.json("infer", MODEL, FEW[0], "--on", "fpga")["device"] == "fpga"
    assert "healthy again" in cluster.log(AGENT)


def test_a_command_gets_the_whole_board(idle_cluster):
    cluster = idle_cluster
    cluster.up("--fpga", "sim:bus=ideal", "--gpus", "none")
    said = cluster.triga("run", "--on", "fpga", "--", BIN / "triga", "self-test").stdout
    assert "simulated board passed" in said
    half = cluster.triga("submit", "--on", "fpga=0.5", "--", "true", status=2)
    assert "one job at a time" in half.stderr


def test_an_fpga_that_is_only_declared_gets_no_models(idle_cluster):
    idle_cluster.up("--device", "fpga:model=alveo")
    assert idle_cluster.json("infer", MODEL, FEW[0])["device"] == "cpu"
    asked = idle_cluster.triga("infer", MODEL, FEW[0], "--on", "fpga", "--detach")
    assert "peakshift" in asked.stderr


def test_a_model_that_leaves_the_core_nothing_is_refused_with_the_cause(idle_cluster):
    idle_cluster.up("--fpga", "sim")
    curves = REPOSITORY / "tests/fixtures/models/curves_int8"
    job = ["infer", f"{curves}.tflite", f"{curves}.input.npy", "--on", "fpga"]
    assert "no convolution" in idle_cluster.triga(*job, status=2).stderr


def test_up_refuses_a_bad_board_with_the_cause(idle_cluster):
    for options, cause in [
        (["--fpga", "simulated"], "use zynq or sim"),
        (["--fpga", "sim:bus=fast"], "reference, slow or ideal"),
        (["--fpga", "sim", "--fpga-bitstreams"], "real Zynq"),
    ]:
        refused = idle_cluster.triga("up", *options, status=None)
        assert refused.returncode != 0 and cause in refused.stderr


def test_the_self_test_names_the_port_that_fails(idle_cluster):
    cycles = idle_cluster.json("self-test", "--fpga", "sim", "--design", "peakshift")["cycles"]
    late = f"sim:fault=write-error,after={cycles * 5 // 8}"
    failed = idle_cluster.json("self-test", "--fpga", late, status=1)
    assert not failed["passed"] and "port 2" in failed["error"]


def test_inspect_needs_no_cluster(idle_cluster):
    plan = idle_cluster.json("inspect", MODEL)
    layers = plan["layers"]
    assert sum(layer["macs"] for layer in layers) == plan["macs"]
    on_core = [layer["core"] for layer in layers if layer["core"]]
    assert sum(layer["cycles"] for layer in on_core) == plan["predicted_cycles"] > 0
    assert {"cpu", "fpga"} <= set(layers[0]["devices"])
    assert layers[-1]["op"] == "softmax" and "fpga" not in layers[-1]["devices"]

    text = idle_cluster.triga("inspect", MODEL).stdout
    assert f"{plan['predicted_cycles']} cycles" in text and layers[-1]["why_cpu"] in text
    refusal = idle_cluster.triga("inspect", IMAGES[0], status=2).stderr
    assert refusal.startswith("triga: ") and IMAGES[0].name in refusal


def test_the_worker_alone_uses_the_board_of_its_environment():
    def infer(board):
        command = [BIN / "triga-worker", "infer", MODEL, FEW[0], "--on", "fpga", "--json"]
        run = subprocess.run(command, env={"TRIGA_FPGA": board}, capture_output=True, check=True)
        return json.loads(run.stdout)["results"][0]

    steady, stalled = infer("sim"), infer("sim:stalls=0.5")
    assert steady["simulated"] and steady["top"] == stalled["top"]
    assert steady["cycles"] < stalled["cycles"]
