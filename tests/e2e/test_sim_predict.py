"""triga sim predict."""

import csv
import json
import random
from datetime import datetime, timedelta

import pytest

START = datetime(2024, 1, 1)


def made_up_jobs(count):
    """(arrival, run time, team): each team alternates between two lengths, with some noise."""
    rng = random.Random(1)
    return [
        (40 * i, round((20 if i // 3 % 2 else 90) * (1 + i % 3) * rng.uniform(0.9, 1.1)), i % 3)
        for i in range(count)
    ]


def write_trace(path, jobs):
    rows = [f"{START + timedelta(seconds=at)},{run_s},1,t{team}" for at, run_s, team in jobs]
    path.write_text("\n".join(["timestamp,duration,num_gpus,cluster", *rows, ""]))
    return path


def predict(cluster, *args):
    return json.loads(cluster.triga("sim", "predict", "--json", *args, timeout_s=600).stdout)


def predictions(cluster, jobs):
    out = cluster.cwd / "predictions.csv"
    predict(cluster, write_trace(cluster.cwd / "trace.csv", jobs), "--predictions", out)
    with out.open() as file:
        return [(row["likely_s"], row["order_s"], row["p90_s"]) for row in csv.DictReader(file)]


def test_a_run_time_changes_no_prediction_made_before_the_job_ended(idle_cluster):
    jobs = made_up_jobs(1000)
    changed = 500
    at, _, team = jobs[changed]
    jobs[changed] = (at, 40 * 200 + 1, team)  # it runs across a refit
    before = predictions(idle_cluster, jobs)
    jobs[changed] = (at, 40 * 300, team)
    after = predictions(idle_cluster, jobs)
    assert before[: changed + 201] == after[: changed + 201]
    assert before[changed + 201 :] != after[changed + 201 :]


def test_several_files_are_one_history_and_trees_beat_averages(idle_cluster):
    jobs = made_up_jobs(1000)
    whole = write_trace(idle_cluster.cwd / "whole.csv", jobs)
    first = write_trace(idle_cluster.cwd / "first.csv", jobs[:400])
    second = write_trace(idle_cluster.cwd / "second.csv", jobs[400:])
    boosted = predict(idle_cluster, whole)
    assert boosted["jobs"] == 800
    assert predict(idle_cluster, first, second) == boosted
    history = predict(idle_cluster, whole, "--model", "history")
    assert boosted["median_abs_log2_error"] < history["median_abs_log2_error"] / 2


def test_mistakes_are_named(idle_cluster):
    assert "name a trace" in idle_cluster.triga("sim", "predict", status=2).stderr
    refusal = idle_cluster.triga("sim", "predict", "--model", "oracle", "x", status=2)
    assert "use boosted or history" in refusal.stderr


@pytest.mark.parametrize(
    ("trace", "error", "spearman"),
    [("helios-venus/cluster_log.csv.gz", 0.98, 0.53), ("philly/philly.csv.gz", 0.59, 0.60)],
)
def test_real_traces_are_predicted_as_well_as_by_the_best_simpler_model(
    idle_cluster, shared, trace, error, spearman
):
    score = predict(idle_cluster, shared / "traces" / trace)
    assert score["median_abs_log2_error"] <= error
    assert score["spearman"] >= spearman
    assert 0.86 <= score["p90_coverage"] <= 0.94
