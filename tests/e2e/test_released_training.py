"""What users trained with release 1 opens in this one.

The fixtures stand for their files, so never make them again. runs.json has each run's arguments,
and the mean returns that its policies had over two episodes.
"""

import json
import shutil

import pytest
from harness import worker
from training import RELEASED, build_plugin, evaluate, parameters, train

RUNS = json.loads((RELEASED / "runs.json").read_text())
DEPEND_ON_TIMING = ["ppo-async", "ppo-actors"]


@pytest.fixture(scope="module")
def plugin_folder(tmp_path_factory):
    return build_plugin(RELEASED / "walk.c", tmp_path_factory.mktemp("plug-in")).parent


@pytest.fixture(autouse=True)
def _work_beside_the_plugin(plugin_folder, monkeypatch):
    monkeypatch.chdir(plugin_folder)


@pytest.mark.parametrize("name", RUNS)
def test_a_policy_plays_as_it_did(name):
    for file, mean_return in RUNS[name]["returns"].items():
        score = evaluate(RELEASED / name / file, "--episodes", 2)
        assert score["mean_return"] == pytest.approx(mean_return, rel=1e-3)


@pytest.mark.parametrize("name", RUNS)
def test_a_checkpoint_gives_its_policy_back_and_goes_on(name, tmp_path):
    arguments, steps = RUNS[name]["arguments"].split(), RUNS[name]["steps"]
    shutil.copy(RELEASED / name / "checkpoint.triga", tmp_path)
    resume = [*arguments, "--checkpoint-dir", tmp_path, "--out", tmp_path]
    assert f"Resuming after {steps} steps" in worker("train", *resume, "--steps", steps).stdout
    assert parameters(tmp_path).tolist() == parameters(RELEASED / name).tolist()

    resumed = train(*resume, "--steps", steps + 160)
    assert resumed["steps"] == steps + 160
    assert parameters(tmp_path).tolist() != parameters(RELEASED / name).tolist()
    if name in DEPEND_ON_TIMING:
        return

    # Any field that was misread would show here. So would a hyperdimensional encoder that the seed
    # no longer gives: checkpoints leave it out.
    whole = train(*arguments, "--steps", steps + 160, "--out", tmp_path / "whole")
    assert resumed["episodes"] == whole["episodes"]
    assert parameters(tmp_path) == pytest.approx(parameters(tmp_path / "whole"), abs=1e-4)


@pytest.mark.parametrize(
    ("file", "version"),
    [
        ("checkpoint.triga", b"triga-checkpoint 1"),
        ("policy.triga", b"triga-policy 1"),
        ("policy.tflite", b'"triga_policy":1'),
    ],
)
def test_a_later_version_is_refused_and_left_alone(file, version, tmp_path):
    later = (RELEASED / "ppo" / file).read_bytes().replace(version, version[:-1] + b"9")
    (tmp_path / file).write_bytes(later)
    resume = ["train", *RUNS["ppo"]["arguments"].split(), "--checkpoint-dir", tmp_path]
    said = worker(*(resume if file == "checkpoint.triga" else ["eval", tmp_path / file]), status=2)
    assert file in said.stderr and "newer than this program; upgrade triga" in said.stderr
    assert (tmp_path / file).read_bytes() == later
