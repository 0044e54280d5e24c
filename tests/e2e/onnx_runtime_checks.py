"""ONNX models against the real runtime. `make test-onnx` installs it and runs these."""

import json
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from harness import REPOSITORY, worker
from models import IMAGES

MODEL = REPOSITORY / "tests/fixtures/models/two_outputs.onnx"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.delenv("TRIGA_ONNXRUNTIME", raising=False)


def write(text, path="model.onnx"):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> g {text}'), path)
    return path


def test_the_fixture_is_this_model():
    text = """(float[N, 3, 4, 4] x) => (float[N, 2] scores, int64[N, 4, 4] map)
    <float[3, 2] w = {1, -2, 0.5, 3, -1, 0.25}> {
        means = ReduceMean<axes = [2, 3], keepdims = 0>(x)
        logits = MatMul(means, w)
        scores = Softmax(logits)
        map = ArgMax<axis = 1, keepdims = 0>(x)
    }"""
    assert onnx.load(write(text)) == onnx.load(MODEL)


@pytest.mark.parametrize("threads", [1, 2])
def test_outputs_equal_those_from_python(threads):
    x = np.random.RandomState(threads).randn(1, 3, 4, 4).astype(np.float32)
    np.save("x.npy", x)
    with open("labels.txt", "w") as labels:
        labels.write("cat\ndog\n")
    done = worker(
        "infer",
        MODEL,
        "x.npy",
        "--out=out",
        "--labels=labels.txt",
        "--json",
        f"--threads={threads}",
    )
    scores, classes = onnxruntime.InferenceSession(MODEL).run(None, {"x": x})
    np.testing.assert_array_equal(np.load("out/x.npy"), scores, strict=True)
    np.testing.assert_array_equal(np.load("out/x.1.npy"), classes, strict=True)
    best = json.loads(done.stdout)["results"][0]["top"][0]
    assert best["label"] == ["cat", "dog"][scores.argmax()]
    assert best["score"] == pytest.approx(scores.max())


def test_images_are_the_same_in_every_layout_and_type():
    def seen(port, *options):
        worker(
            "infer",
            write(f"({port} x) => ({port} y) {{ y = Identity(x) }}"),
            IMAGES[3],
            "--out=out",
            *options,
        )
        return np.load(f"out/{IMAGES[3].name}.npy")

    pixels = seen("uint8[1, 6, 5, 3]")
    assert pixels.std() > 0
    np.testing.assert_array_equal(seen("uint8[N, 3, 6, 5]"), pixels.transpose(0, 3, 1, 2))
    np.testing.assert_allclose(seen("float[N, 6, 5, 3]"), pixels / 255, rtol=1e-6)
    normalised = ((pixels - np.array([1, 2, 3])) / 4).transpose(0, 3, 1, 2)
    np.testing.assert_array_equal(seen("float[N, 3, 6, 5]", "--mean=1,2,3", "--std=4"), normalised)


def test_open_outputs_are_measured():
    model = write("(float[N, 2, 5] x) => (float[A, B] y) { y = Flatten(x) }")
    assert json.loads(worker("check", "infer", model).stdout)["output_tensors"][0]["shape"] == [
        1,
        10,
    ]


def test_an_output_that_changes_its_shape_fails_that_input():
    model = write("(float[1, 4] x) => (float[K] y) { y = Unique(x) }")
    np.save("x.npy", np.arange(4, dtype=np.float32))
    assert "y came out as 4" in worker("infer", model, "x.npy", status=1).stderr


def test_what_the_runtime_rejects_is_refused():
    model = write("(float[1, 4] x) => (float[1, 4] y) { y = Nonsense(x) }")
    assert "Nonsense" in worker("check", "infer", model, status=2).stderr


def test_jobs_go_only_to_nodes_that_have_the_runtime(idle_cluster):
    cluster = idle_cluster
    del cluster.env["VIRTUAL_ENV"]
    cluster.env["TRIGA_ONNXRUNTIME"] = "none"
    cluster.start_daemon()
    cluster.add_agent("plain", "--name=plain")
    cluster.add_agent("equipped", "--name=equipped", "--onnxruntime", sys.prefix)
    for shape in ([], ["--on", "cpu=1"]):
        job = cluster.json("infer", MODEL, *IMAGES, *shape)
        assert (job["state"], job["tasks"]["done"]) == ("done", len(IMAGES))
        assert {len(row["top"]) for row in job["results"]} == {2}
