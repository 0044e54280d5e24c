"""Models to run: the example that reads digits, tiny ones made on the spot, and real ones."""

from pathlib import Path

import numpy as np
import tflite_writer
from harness import REPOSITORY

DIGITS = REPOSITORY / "examples/digits"
MODEL = DIGITS / "digits.tflite"
IMAGES = sorted((DIGITS / "images").iterdir())

MOBILENET = "mobilenet_v2_1.0_224_quant"
GOLDEN_MODELS = [
    "kws_ref_model",
    "mobilenet_v1_0.25_128_quant",
    MOBILENET,
    "mobilenet_v2_1.0_256_quant",
    "pretrainedResnet_quant",
    "tf2_mobilenet_v2_1.0_224_ptq",
    "vww_96_int8",
]
SLOW_S = 600  # MobileNetV2 under a sanitizer


def digit_in(path):
    return next(int(character) for character in path.stem if character.isdigit())


def write_identity(shape, dtype="int8", scale=1 / 128, zero_point=0, normalisation=None):
    """A model whose output shows what its input was."""
    model = tflite_writer.Model()
    x, y = (model.tensor(shape, dtype, scale, zero_point) for _ in range(2))
    model.operator("RESHAPE", [x], y, {0: np.array(shape, np.int32)})
    if normalisation:
        model.describe(*normalisation, labels_name="")
    Path("model.tflite").write_bytes(model.encode([x], [y]))
    return "model.tflite"


def check_goldens(cluster, shared, name, kind, *options):
    inputs = sorted((shared / "models/golden" / name).glob("*.input.npy"))
    options = [*options, "--out", "out", *(["--logits"] if kind == "logits" else [])]
    model = shared / f"models/{name}.tflite"
    job = cluster.json("infer", model, *inputs, *options, timeout_s=SLOW_S)
    assert len(job["results"]) == len(inputs) > 0
    for path in inputs:
        actual = np.load(cluster.cwd / "out" / path.name)
        golden = np.load(path.with_name(path.name.replace(".input.", f".{kind}.")))
        assert (actual.dtype, actual.shape) == (golden.dtype, golden.shape)
        assert actual.tobytes() == golden.tobytes()
    return job
