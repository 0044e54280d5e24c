"""ONNX models where the runtime is not installed. See onnx_runtime_checks.py for the rest."""

import json

import pytest
from harness import REPOSITORY, worker
from models import DIGITS

MODEL = REPOSITORY / "tests/fixtures/models/two_outputs.onnx"
IMAGE = DIGITS / "images/1.png"


@pytest.fixture(autouse=True)
def without_the_runtime(monkeypatch):
    monkeypatch.setenv("TRIGA_ONNXRUNTIME", "none")


def test_a_model_is_described_without_the_runtime():
    report = json.loads(worker("check", "infer", MODEL).stdout)
    assert report["devices"] == ["cpu,label=onnx"]
    assert report["input_tensor"]["shape"] == [1, 3, 4, 4]
    assert [y["type"] for y in report["output_tensors"]] == ["float32", "int64"]
    assert "bytes may differ" in report["note"]


def test_a_missing_or_broken_runtime_is_named(tmp_path, monkeypatch):
    assert "pip install onnxruntime" in worker("infer", MODEL, IMAGE, status=1).stderr
    monkeypatch.setenv("TRIGA_ONNXRUNTIME", str(tmp_path))
    assert "no libonnxruntime.so" in worker("infer", MODEL, IMAGE, status=2).stderr
    (tmp_path / "libonnxruntime.so.1").write_text("not a library")
    assert "cannot load ONNX Runtime" in worker("infer", MODEL, IMAGE, status=2).stderr


def test_a_cut_model_is_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(MODEL.read_bytes()[:100])
    assert "truncated" in worker("check", "infer", tmp_path / "cut.onnx", status=2).stderr


@pytest.mark.parametrize("shape", [[], ["--on", "cpu=1"]])
def test_a_job_waits_for_a_node_that_has_the_runtime(idle_cluster, tmp_path, shape):
    cluster = idle_cluster
    cluster.env["TRIGA_ONNXRUNTIME"] = "none"
    cluster.start_daemon()
    cluster.add_agent("plain", "--name=plain")
    job = cluster.triga("infer", MODEL, IMAGE, "--detach", *shape).stdout.strip()
    assert "labelled onnx" in cluster.triga("why", job).stdout

    (tmp_path / "libonnxruntime.so.1").write_text("not a library")
    cluster.add_agent("equipped", "--name=equipped", "--onnxruntime", tmp_path)
    assert cluster.wait(job)["state"] == "failed"
    assert "cannot load ONNX Runtime" in json.dumps(cluster.show(job))
