"""triga infer, through the daemon."""

import json
import shutil

import numpy as np
import pytest
from models import (
    GOLDEN_MODELS,
    IMAGES,
    MOBILENET,
    MODEL,
    SLOW_S,
    check_goldens,
    digit_in,
    write_identity,
)


def test_results_come_in_the_order_of_the_inputs(cluster):
    images = IMAGES[::-1]
    job = cluster.json("infer", "--top", 2, MODEL, *images)
    assert (job["state"], job["device"], job["tasks"]["done"]) == ("done", "cpu", len(images))
    assert job["seconds_per_input"] > 0
    assert [row["input"] for row in job["results"]] == [str(path) for path in images]
    assert [row["top"][0]["class"] for row in job["results"]] == [digit_in(p) for p in images]
    assert {len(row["top"]) for row in job["results"]} == {2}

    lines = cluster.triga("infer", MODEL, *images).stdout.splitlines()
    assert [line.split(": ")[0] for line in lines] == [str(path) for path in images]
    assert list(cluster.cwd.iterdir()) == []


def test_labels_travel_with_the_job_and_replace_those_of_a_warm_worker(cluster):
    for word in ("first", "second", "third"):  # more than there are workers
        (cluster.cwd / "names.txt").write_text("".join(f"{word}-{n}\r\n" for n in range(10)))
        done = cluster.triga("infer", MODEL, IMAGES[0], "--labels", "names.txt", "--top", 1)
        assert f": {word}-{digit_in(IMAGES[0])} (" in done.stdout


def test_a_model_without_scores_says_how_to_get_its_outputs(cluster, monkeypatch):
    monkeypatch.chdir(cluster.cwd)
    model = write_identity((1, 8, 8, 3))
    assert "'triga fetch 1'" in cluster.triga("infer", model, IMAGES[0]).stderr
    assert "fetch" not in cluster.triga("infer", model, IMAGES[0], "--out", "out").stderr
    assert "fetch" not in cluster.triga("infer", MODEL, IMAGES[0]).stderr


def test_out_keeps_the_structure_and_a_bad_input_fails_alone(cluster):
    folder = cluster.cwd / "in"
    (folder / "sub").mkdir(parents=True)
    for name in ("a.png", "sub/a.png"):
        shutil.copy(IMAGES[0], folder / name)
    (folder / "broken.jpg").write_bytes(b"not an image")
    (folder / "dangling.png").symlink_to("nowhere")
    (folder / "notes.txt").write_text("skipped")

    done = cluster.triga("infer", "--json", MODEL, "in", "--out", "out", status=1)
    job = json.loads(done.stdout)
    assert [row["state"] for row in job["results"]] == ["done", "failed", "failed", "done"]
    assert job["state"] == "failed"
    assert "in/broken.jpg" in done.stderr and "in/dangling.png: No such file" in done.stderr
    log = cluster.triga("logs", job["id"]).stderr
    assert "in/broken.jpg" in log and "a.png" not in log and "triga show" in log
    out = cluster.cwd / "out"
    assert sorted(out.rglob("*.npy")) == [out / "a.png.npy", out / "sub/a.png.npy"]
    assert np.load(out / "a.png.npy").argmax() == digit_in(IMAGES[0])


def test_outputs_that_cannot_be_written_are_a_failure_and_no_refusal(cluster):
    (cluster.cwd / "out").symlink_to("absent/folder")
    assert "triga fetch 1" in cluster.triga("infer", MODEL, IMAGES[0], "--out=out", status=1).stderr


def test_a_detached_jobs_results_are_shown_and_fetched_later(cluster):
    job = int(cluster.triga("infer", "--detach", MODEL, *IMAGES[:2]).stdout)
    assert [row["input"] for row in cluster.wait(job)["results"]] == [str(p) for p in IMAGES[:2]]
    assert [row["input"] for row in cluster.show(f"{job}.1")["results"]] == [str(IMAGES[1])]
    cluster.triga("fetch", job)
    assert len(list((cluster.cwd / f"infer-{job}").iterdir())) == 2


def test_what_cannot_run_is_refused_before_submission(cluster):
    (cluster.cwd / "cut.tflite").write_bytes(MODEL.read_bytes()[:1000])
    for args, cause in [
        (["cut.tflite", IMAGES[0]], "cut.tflite"),
        (["absent.tflite", IMAGES[0]], "absent.tflite"),
        ([MODEL, "absent.png"], "absent.png"),
        ([MODEL, IMAGES[0], "--resize", "squash"], "squash"),
        ([MODEL, IMAGES[0], "--on", "npu"], "--on npu"),
        ([MODEL, IMAGES[0], "--collect", "x"], "--collect"),
        ([MODEL, IMAGES[0], "--gang", "2"], "--gang"),
        ([MODEL], "inputs"),
    ]:
        assert cause in cluster.triga("infer", *args, status=2).stderr
    assert cluster.json("jobs", "--all") == []


def test_an_alternative_that_cannot_run_it_is_left_out(cluster):
    job = cluster.json("infer", MODEL, IMAGES[0], "--on", "npu", "--on", "cpu")
    assert (job["on"], job["state"]) == (["cpu"], "done")


def test_mobilenet_names_the_photos(cluster, shared):
    model = shared / f"models/{MOBILENET}.tflite"
    labels = ["--labels", shared / "models/imagenet_labels.txt"]
    job = cluster.json("infer", model, shared / "images", *labels, timeout_s=SLOW_S)
    best = {row["input"].split("/")[-1]: row["top"][0] for row in job["results"]}
    assert len(best) == 14
    for name, index, word in [
        ("cat.png", 286, "cat"),
        ("coffee.png", 968, "espresso"),
        ("grace_hopper.bmp", 653, "uniform"),
    ]:
        assert best[name]["class"] == index and word in best[name]["label"]


@pytest.mark.parametrize("kind", ["output", "logits"])
@pytest.mark.parametrize("name", GOLDEN_MODELS)
def test_golden_inputs_give_their_golden_bytes(cluster, shared, name, kind):
    check_goldens(cluster, shared, name, kind)


def test_unsupported_models_are_refused_with_the_cause(cluster, shared):
    causes = {"kws_ref_model_float32": "float", "keras_lstm_mnist_ptq_edgetpu": "edge"}
    for name, cause in causes.items():
        model = shared / f"models/refuse/{name}.tflite"
        error = cluster.triga("infer", model, shared / "images", status=2).stderr
        assert cause in error.replace(name, "").lower()
