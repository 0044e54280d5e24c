"""triga-worker's inference, through its commands."""

import json
import os
import shutil
import struct
from pathlib import Path

import drawing
import numpy as np
import pytest
import tflite_writer
from harness import REPOSITORY, worker
from models import DIGITS, MODEL, write_identity

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def results(*arguments):
    return json.loads(worker("infer", *arguments, "--json").stdout)["results"]


def refusal(*arguments):
    done = worker("check", "infer", *arguments, status=2)
    assert done.stdout == ""
    return done.stderr


def test_the_example_reads_its_digits():
    found = results(MODEL, DIGITS / "images", "--top", "1")
    assert [(r["top"][0]["class"], r["top"][0]["label"]) for r in found] == list(enumerate(NAMES))


def test_the_example_reads_new_drawings():
    rng = np.random.default_rng(7)
    for i in range(200):
        Path(f"{i:03}.png").write_bytes(drawing.encode_png(drawing.draw(i % 10, 64, rng)))
    found = [result["top"][0]["class"] for result in results(MODEL, ".")]
    assert sum(digit == i % 10 for i, digit in enumerate(found)) >= 190


def test_real_photos_are_named_with_the_models_own_labels(shared):
    photos = [shared / "images" / name for name in ("cat.jpg", "coffee_exif_rotated.jpg")]
    found = results(shared / "models/mobilenet_v2_1.0_224_quant.tflite", *photos)
    assert found[0]["top"][0] == {"class": 286, "label": "Egyptian cat", "score": 214 / 256}
    assert found[1]["top"][0]["label"] == "espresso"
    assert "edgetpu-custom-op" in refusal(*shared.glob("models/refuse/*edgetpu.tflite"))
    assert "input is float32" in refusal(*shared.glob("models/refuse/*float32.tflite"))


def test_check_describes_the_job():
    report = json.loads(worker("check", "infer", f"--model={MODEL}", "--resize=pad").stdout)
    assert (report["work"], report["outputs"]) == (191_616, 1)
    assert [shape.split(",")[0] for shape in report["devices"]] == ["cpu", "gpu", "fpga"]
    assert report["note"].startswith("images are padded to 32x32 grey")


def test_a_bad_input_is_named_and_fails_alone():
    shutil.copytree(DIGITS / "images", "in/deep")
    Path("in/broken.PNG").write_bytes((DIGITS / "images/1.png").read_bytes()[:99])
    Path("in/notes.txt").write_text("skipped")
    done = worker("infer", MODEL, "in", "--out", "out", "--logits", status=1)
    assert "in/broken.PNG: cannot decode the PNG: the file is truncated" in done.stderr
    assert len(done.stdout.splitlines()) == len(list(Path("out").rglob("*.npy"))) == 10
    logits = np.load("out/deep/7.png.npy")
    assert (logits.shape, logits.dtype, logits.argmax()) == ((1, 10), np.int8, 7)

    listed = json.loads(worker("infer", MODEL, "in", "--json", status=1).stdout)["results"]
    assert [result["input"] for result in listed if "error" in result] == ["in/broken.PNG"]


def test_further_outputs_are_numbered_and_inputs_are_never_replaced():
    model = REPOSITORY / "tests/fixtures/models/sums_int8.tflite"
    shutil.copy(model.with_suffix(".input.npy"), "a.npy")
    worker("infer", model, "a.npy", "--out", "out")
    assert sorted(os.listdir("out")) == ["a.1.npy", "a.2.npy", "a.3.npy", "a.4.npy", "a.npy"]
    assert np.load("out/a.4.npy").dtype == np.uint8
    assert "would replace the input" in worker("infer", model, ".", "--out=.", status=2).stderr


def test_arrays_are_read_however_numpy_stored_them():
    values = np.arange(-12, 12, dtype=np.int8).reshape(1, 2, 3, 4)
    np.save("plain.npy", values)
    np.save("unbatched.npy", values[0])
    np.save("fortran.npy", np.asfortranarray(values))
    with open("version_3.npy", "wb") as file:
        np.lib.format.write_array(file, values, version=(3, 0))
    worker("infer", write_identity(values.shape), ".", "--out", "out")
    written = [path.read_bytes() for path in Path("out").iterdir()]
    assert written == [Path("plain.npy").read_bytes()] * 4


def test_an_input_that_does_not_fit_says_how():
    np.save("float.npy", np.zeros((2, 3), np.float32))
    np.save("turned.npy", np.zeros((3, 2), np.int8))
    np.save("cut.npy", np.zeros((2, 3), np.int8))
    os.truncate("cut.npy", 130)
    shutil.copy(DIGITS / "images/1.png", "picture.png")
    Path("text.jpg").write_text("<html>")
    errors = worker("infer", write_identity((2, 3)), ".", status=1).stderr
    assert "float.npy: its type is float32, but the model takes int8" in errors
    assert "turned.npy: its shape is 3x2 (int8), but the model takes 2x3" in errors
    assert "cut.npy: it is truncated: it holds 2 of its 6" in errors
    assert "picture.png: it is an image, but the model's inputs are .npy files" in errors
    assert "text.jpg: it is not a JPEG" in errors


def test_normalisation_comes_from_the_options_then_the_model_then_the_pixel():
    def seen(*options, **model):
        path = write_identity((1, 13, 21, 3), **model)
        worker("infer", path, REPOSITORY / "tests/fixtures/images/rgb.png", "--out=.", *options)
        return np.load("rgb.png.npy").astype(int)

    def quantised(real):
        steps = real * 128
        return np.clip(np.sign(steps) * np.floor(abs(steps) + 0.5), -128, 127)

    pixels = seen(dtype="uint8")
    mean, std = np.array([120, 110, 100]), np.array([64, 128, 256])
    assert (seen() == pixels - 128).all()
    assert (seen(normalisation=([127.5], [127.5])) == pixels - 128).all()
    assert (seen(normalisation=(mean, std)) == quantised((pixels - mean) / std)).all()
    assert (seen("--mean=3", normalisation=(mean, std)) == quantised((pixels - 3) / std)).all()
    swapped = seen("--bgr", "--mean", "120,110,100", "--std", "64, 128, 256")
    assert (swapped == quantised((pixels[..., ::-1] - mean) / std)).all()


def test_the_note_names_only_what_is_applied():
    def note(shape):
        report = worker("check", "infer", write_identity(shape), "--mean=1,2,3", "--std=255")
        return json.loads(report.stdout)["note"]

    assert "mean 1,2,3 and std 255" in note((1, 4, 4, 3))
    assert "mean 1 and std 255" in note((1, 4, 4, 1))
    assert "the options for images do not apply" in note((1, 4))


def test_ties_go_to_the_lower_class_and_names_cannot_steer_a_terminal():
    np.save("a\nb.npy", np.array([0, 64, -128, 64], np.int8))
    Path("labels.txt").write_bytes(b"1 \x1b[2Jone\r\n3 caf\xe9\r\n")
    done = worker("infer", write_identity((1, 4)), "a\nb.npy", "--labels=labels.txt", "--top=9")
    classes = r"\x1b[2Jone (0.50); caf\xe9 (0.50); class 0 (0.00); class 2 (-1.00)"
    assert done.stdout == rf"a\x0ab.npy: {classes}" + "\n"


def test_floats_and_planes_take_the_same_picture():
    def seen(model, *options):
        worker("infer", model, DIGITS / "images/3.png", "--out=out", *options)
        return np.load("out/3.png.npy")

    pixels = seen(write_identity((1, 6, 5, 3), "uint8"))
    planes = pixels.transpose(0, 3, 1, 2)
    assert pixels.std() > 0
    assert np.array_equal(seen(write_identity((1, 3, 6, 5), "uint8")), planes)
    assert np.array_equal(seen(write_identity((6, 5, 3), "uint8")), pixels[0])
    assert np.array_equal(seen(write_identity((3, 6, 5), "uint8")), planes[0])
    assert np.array_equal(seen(write_identity((1, 6, 5), "uint8")), pixels[..., 0])
    floats = seen(write_identity((1, 3, 6, 5), "float32"), "--mean=1,2,3", "--std=4")
    assert np.array_equal(floats, (planes - np.array([1, 2, 3]).reshape(3, 1, 1)) / 4)

    model = tflite_writer.Model()
    x = model.tensor((1, 6, 5, 3), "float32", (), 0)
    y = model.operator("QUANTIZE", [x], model.tensor((), "int8", 0.0173, -11), {})
    Path("model.tflite").write_bytes(model.encode([x], [y]))
    assert np.array_equal(seen("model.tflite"), pixels.astype(int) - 128)


def test_logits_stop_before_a_softmax_that_is_dequantised():
    model = REPOSITORY / "tests/fixtures/models/open_batch_int8.tflite"
    for options, first in [([], "float32"), (["--logits"], "int8")]:
        report = json.loads(worker("check", "infer", model, *options).stdout)
        assert [y["type"] for y in report["output_tensors"]] == [first, "float32", "int8"]


def test_a_detectors_scores_are_not_taken_for_classes():
    model = REPOSITORY / "tests/fixtures/models/detector_uint8.tflite"
    boxes_first, scores_first = (struct.pack("<4i", 8, a, 14, b) for a, b in [(13, 15), (15, 13)])
    Path("model.tflite").write_bytes(model.read_bytes().replace(boxes_first, scores_first))
    (result,) = results("model.tflite", model.with_suffix(".input.npy"), "--out=out")
    assert np.load("out/detector_uint8.input.npy").shape == (1, 6)
    assert result["top"] == []


def test_inspect_says_what_a_gpu_leaves_to_its_cpu():
    model = REPOSITORY / "tests/fixtures/models/detector_uint8.tflite"
    layers = json.loads(worker("inspect", model, "--json").stdout)["layers"]
    devices = {layer["op"]: layer["devices"] for layer in layers}
    assert (devices["convolution"], devices["detect"]) == (["cpu", "gpu", "fpga"], ["cpu"])


def test_inspects_columns_fit_what_they_hold():
    heading, row = worker("inspect", write_identity((10,) * 6)).stdout.splitlines()[2:4]
    assert heading.index("RUNS ON") == row.index("cpu,gpu")
    assert heading.index("ON AN FPGA") == row.index("CPU: ")


@pytest.mark.parametrize(
    ("shape", "cause"), [((1 << 17, 2, 2, 1), "too long"), ((16, 4400, 2000, 1), "DMA buffer")]
)
def test_a_layer_too_vast_for_any_board_is_left_to_its_cpu(shape, cause):
    model = tflite_writer.Model()
    x, y = (model.tensor(shape, "int8", 1, 0) for _ in range(2))
    weights = model.constant(np.ones((1, 1, 2, 1), np.int8), 0.01)
    options = tflite_writer.window_options("CONV_2D", "SAME", (1, 1))
    model.operator("CONV_2D", [x, weights], y, options)
    Path("model.tflite").write_bytes(model.encode([x], [y]))
    (layer,) = json.loads(worker("inspect", "model.tflite", "--json").stdout)["layers"]
    assert layer["core"] is None and cause in layer["why_cpu"]


def test_a_model_without_classes_needs_no_labels():
    model = tflite_writer.Model()
    x, y = (model.tensor((1, 4, 4, 3), "int8", 1, 0) for _ in range(2))
    model.operator("QUANTIZE", [x], y, {})
    model.describe([0], [1], labels_name="left_out.txt")
    Path("model.tflite").write_bytes(model.encode([x], [y]))
    worker("check", "infer", "model.tflite")
    assert "(int8 1x4x4x3) is something else" in refusal("model.tflite", "--labels=any.txt")


def test_a_refusal_lists_every_unsupported_operator_once(monkeypatch):
    model = tflite_writer.Model()
    x = first = model.tensor((1, 4), "float32", (), 0)
    x = model.operator("SOFTMAX", [x], model.tensor((1, 4), "float32", (), 0), {})
    for name, code in [("LSTM", 16), ("SIN", 66), ("LSTM", 16), ("FUTURE", 999)]:
        monkeypatch.setitem(tflite_writer.OPERATORS, name, (code, 0))
        x = model.operator(name, [x], model.tensor((1, 4), "int8", 1, 0), {})
    Path("model.tflite").write_bytes(model.encode([first], [x]))
    message = refusal("model.tflite")
    assert "unsupported operators: LSTM, SIN, operator number 999;" in message
    assert "the input is float32 for SOFTMAX" in message and "ONNX" in message


def test_a_refusal_advises_quantising_only_where_that_would_help(monkeypatch):
    monkeypatch.setitem(tflite_writer.TENSOR_TYPES, "float16", 1)
    monkeypatch.setitem(tflite_writer.OPERATORS, "DEQUANTIZE", (6, 0))
    monkeypatch.setitem(tflite_writer.OPERATORS, "REDUCE_PROD", (81, 0))

    def refusal_of(**types):
        model = tflite_writer.Model()
        for name, dtype in types.items():
            x, y = (model.tensor((1, 4), dtype, 1, 0) for _ in range(2))
            model.operator(name, [x], y, {})
        Path("model.tflite").write_bytes(model.encode([x], [y]))
        return refusal("model.tflite")

    message = refusal_of(DEQUANTIZE="float16", SOFTMAX="float32")
    assert "float32 for SOFTMAX; the input is float16 for DEQUANTIZE; quantise" in message
    message = refusal_of(REDUCE_PROD="int8", ADD="int64")
    assert "unsupported operators: REDUCE_PROD on int8, ADD on int64;" in message
    assert "quantise" not in message


def test_only_the_batch_may_be_open():
    def write(*signature):
        model = tflite_writer.Model()
        x, y = (model.tensor(np.abs(signature), "int8", 1, 0) for _ in range(2))
        model.tensors[x][7] = np.array(signature, "<i4")
        model.operator("QUANTIZE", [x], y, {})
        Path("model.tflite").write_bytes(model.encode([x], [y]))
        return "model.tflite"

    worker("check", "infer", write(-1, 8, 1, 3))
    assert "only its batch open, not axis 1" in refusal(write(1, -1, -1, 3))


def test_a_huge_or_cut_model_is_refused():
    assert "over the limit" in refusal(write_identity((1, 60000, 60000, 3)))
    for size in (MODEL.stat().st_size // 2, MODEL.stat().st_size - 30):
        Path("cut.tflite").write_bytes(MODEL.read_bytes()[:size])
        assert "cut.tflite: the file is truncated" in refusal("cut.tflite")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--top=0", "--top"),
        ("--top", "--top needs a value"),
        ("--std=0", "--std"),
        ("--mean=1,2", "one number or three"),
        ("--resize=zoom", "stretch, crop or pad"),
        ("--lables", "did you mean --labels"),
        ("--labels=gone.txt", "gone.txt: No such file"),
        (f"--labels={DIGITS}/images/1.png", "not UTF-8 text"),
        (f"--model={DIGITS}/train.py", "not a TensorFlow Lite model"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(option, cause):
    assert cause in refusal(f"--model={MODEL}", option)
