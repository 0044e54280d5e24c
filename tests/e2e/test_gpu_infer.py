"""Inference on GPUs through a real agent, against the mocks of NVML and of CUDA."""

import json
from pathlib import Path

import numpy as np
import pytest
from gpus import CudaMachine, card
from harness import wait_until, worker

MODELS = Path(__file__).parents[1] / "fixtures" / "models"
MODEL = MODELS / "convolutions_int8.tflite"
DETECTOR = MODELS / "detector_uint8.tflite"


@pytest.fixture
def machine(idle_cluster):
    return CudaMachine(idle_cluster)


def make_inputs(cluster, model, count):
    tensor = json.loads(worker("check", "infer", model).stdout)["input_tensor"]
    folder = cluster.root / model.stem
    folder.mkdir()
    for i in range(count):
        noise = np.random.default_rng(i).integers(0, 256, tensor["shape"])
        np.save(folder / f"{i}.npy", noise.astype(tensor["type"]))
    return folder


def outputs_on(cluster, shape, model, inputs):
    out = inputs.with_name(f"{inputs.name}-{shape}")
    job = cluster.json("infer", model, inputs, "--on", shape, "--out", out)
    return job, {path.name: path.read_bytes() for path in out.rglob("*.npy")}


def reason_withheld(machine):
    def reason():
        withheld = machine.node()["withheld_labels"]
        return withheld and "failed" in withheld[0]["reason"] and withheld[0]["reason"]

    return wait_until(reason, "the self-test to fail")


def test_a_gpu_that_passes_runs_models_with_the_bytes_of_a_cpu(machine):
    cluster = machine.cluster
    machine.start(cards=[card("h", 1)])
    wait_until(lambda: "cuda" in machine.node()["labels"], "the self-test to pass", timeout_s=300)

    inputs = make_inputs(cluster, MODEL, 9)
    job, outputs = outputs_on(cluster, "gpu", MODEL, inputs)
    assert {result["device"] for result in job["results"]} == {"gpu"} and not job["on_cpu"]
    assert len(outputs) >= 9 and outputs == outputs_on(cluster, "cpu", MODEL, inputs)[1]

    small = cluster.triga("infer", MODEL, inputs, "--on", "gpumem=100M", status=1)
    assert "ask for more with gpumem=" in small.stdout + small.stderr

    pictures = make_inputs(cluster, DETECTOR, 2)
    job, outputs = outputs_on(cluster, "gpu", DETECTOR, pictures)
    assert "detect" in job["on_cpu"]
    assert outputs == outputs_on(cluster, "cpu", DETECTOR, pictures)[1]
    assert "its CPU ran: " in cluster.triga("infer", DETECTOR, pictures, "--on", "gpu").stderr

    machine.trouble.write_text("crash")
    options = ["--on", "gpu", "--env", "MOCK_CUDA_TROUBLE", "--detach"]
    job = int(cluster.triga("infer", MODEL, inputs, "--top", 1, *options).stdout)
    wait_until(lambda: "launch failure" in cluster.triga("show", job).stdout, "the GPU's fault")
    assert "device_fault" in json.dumps(cluster.show(job))


@pytest.mark.parametrize(
    ("capability", "trouble", "cause"),
    [("61", "", "compute capability 6.1"), ("90", "wrong", "byte 0 is"), ("90", "crash", "719")],
)
def test_a_gpu_that_fails_serves_only_commands(machine, capability, trouble, cause):
    cluster = machine.cluster
    cluster.env["MOCK_CUDA_CAPABILITY"] = capability
    machine.trouble.write_text(trouble)
    machine.start(cards=[card("p", 1)])
    reason = reason_withheld(machine)
    assert cause in reason and reason in cluster.triga("nodes").stdout
    assert machine.granted("gpu") == "0"

    inputs = make_inputs(cluster, MODEL, 2)
    assert {row["device"] for row in cluster.json("infer", MODEL, inputs)["results"]} == {"cpu"}
    job = int(cluster.triga("infer", MODEL, inputs, "--on", "gpu", "--detach").stdout)
    assert cause in cluster.triga("why", job).stdout
