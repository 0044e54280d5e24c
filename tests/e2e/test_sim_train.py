"""`triga sim train` and `triga sim tune`."""

import json
import random
from datetime import datetime, timedelta

import pytest
from harness import run_program
from simulator import TRACES

NODES = ["--nodes", "1:gpu=8"]
ALIKE = [("a", 20, 2), ("b", 100, 2), ("c", 500, 2)]
UNLIKE = [("a", 100, 4), ("b", 140, 1), ("c", 500, 2)]


def sim(*args, status=0):
    return run_program("triga-sim", *args, status=status)


def sim_json(*args):
    return json.loads(sim(*args, "--json").stdout)


def write_history(path, jobs, gap_s, teams=ALIKE, seed=1, later_factor=1):
    """A trace in Philly's format, in which each team has its usual run time and width."""
    rng = random.Random(seed)
    now = datetime(2020, 1, 1)
    lines = ["timestamp,duration,num_gpus,gpu_time,cluster"]
    for index in range(jobs):
        now += timedelta(seconds=round(gap_s * rng.uniform(0.5, 1.5)))
        team, usual_s, gpus = rng.choice(teams)
        run_s = round(usual_s * rng.uniform(0.9, 1.1)) * (
            later_factor if index >= 0.7 * jobs else 1
        )
        lines.append(f"{now},{run_s},{gpus},{run_s * gpus},{team}")
    path.write_text("\n".join(lines) + "\n")
    return path


def test_a_short_run_improves_on_the_rule_on_jobs_that_it_never_saw(tmp_path):
    trace = write_history(tmp_path / "t.csv", 100, gap_s=15, teams=UNLIKE)
    out = tmp_path / "trained"
    report = sim_json("train", trace, *NODES, "--traces-only", "--updates=30", "--out", out)
    assert report["against"] == "advantage" and report["ratios"][0]["completion"] < 0.98

    unseen = write_history(tmp_path / "unseen.csv", 300, gap_s=15, teams=UNLIKE, seed=2)
    rule, trained = sim_json("replay", unseen, *NODES, "--policy=advantage", "--policy", out)
    assert trained["mean_completion_s"] < 0.98 * rule["mean_completion_s"]


def test_the_shipped_policy_is_within_two_per_cent_of_its_rule_on_small_clusters():
    report = sim_json("train", "--updates=0", "--episodes=100", "--start=rl", "--against=advantage")
    assert [row["source"] for row in report["ratios"]] == ["one node", "CPU, GPU and FPGA"]
    assert all(row["completion"] <= 1.02 for row in report["ratios"]), report


def test_the_seed_decides_the_policy_and_replay_takes_it(tmp_path):
    trace = write_history(tmp_path / "t.csv", 60, gap_s=40)
    for name, seed in [("a", 5), ("b", 5), ("c", 6)]:
        sim("train", trace, "--updates=1", "--episodes=1", "--seed", seed, "--out", tmp_path / name)
    a, b, c = ((tmp_path / name).read_text() for name in "abc")
    assert a == b != c
    assert sim_json("replay", trace, *NODES, "--policy", tmp_path / "a")["jobs"] == 60


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        ([], 2, "--out"),
        (["--out", "/no/such/folder/p"], 1, "cannot write"),
        (["--out", "."], 2, "is a folder"),
        (["--traces-only"], 2, "name one"),
        (["--start", "fifo"], 2, "no weights"),
        (["--against", "best"], 2, "no policy 'best'"),
    ],
)
def test_mistakes_are_found_before_training(args, status, cause):
    assert cause in sim("train", "--updates", 1000000, *args, status=status).stderr


def test_tuning_writes_a_policy_that_wins_on_the_later_jobs(tmp_path):
    trace = write_history(tmp_path / "t.csv", 150, gap_s=20)
    out = tmp_path / "tuned"
    verdict = sim_json("tune", trace, *NODES, "--serving", "fifo", "--out", out)
    assert verdict["won"] and verdict["jobs"] == 45
    assert verdict["tuned_s"] < 0.98 * verdict["serving_s"]
    sim("replay", trace, *NODES, "--policy", out)


def test_tuning_writes_nothing_without_a_win(tmp_path):
    trace = write_history(tmp_path / "t.csv", 60, gap_s=5000)
    verdict = sim_json("tune", trace, *NODES, "--serving", "fifo", "--out", tmp_path / "tuned")
    assert not verdict["won"] and verdict["tuned_s"] == verdict["serving_s"]
    assert not (tmp_path / "tuned").exists()


def test_tuning_learns_nothing_from_the_later_jobs(tmp_path):
    verdicts = []
    for name, factor in [("a", 1), ("b", 2)]:
        trace = write_history(tmp_path / f"{name}.csv", 80, gap_s=10, later_factor=factor)
        verdicts.append(sim_json("tune", trace, *NODES, "--serving=fifo", "--out", tmp_path / name))
    assert verdicts[0]["tuned_s"] != verdicts[1]["tuned_s"]
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()


def test_tuning_refuses_a_short_history_and_the_wrong_nodes(tmp_path):
    out = ["--out", tmp_path / "tuned"]
    short = write_history(tmp_path / "short.csv", 10, gap_s=10)
    assert "the history has 10" in sim("tune", short, *NODES, *out, status=2).stderr
    trace = write_history(tmp_path / "t.csv", 60, gap_s=10)
    assert "fit these nodes" in sim("tune", trace, "--nodes=1:cpu=4", *out, status=2).stderr
    assert "cannot write" in sim("tune", trace, *NODES, "--out=/no/such/p", status=1).stderr
    gavel = [TRACES / "gavel.trace", "--speeds", tmp_path / "speeds.json"]
    assert f"cannot open {gavel[-1]}" in sim("tune", *gavel, *NODES, *out, status=2).stderr


def test_training_refuses_nodes_that_no_job_fits(tmp_path):
    trace = write_history(tmp_path / "t.csv", 60, gap_s=10)
    refusal = sim("train", trace, "--nodes=1:cpu=4", "--out", tmp_path / "trained", status=2)
    assert "fits these nodes" in refusal.stderr
    huge = write_history(tmp_path / "huge.csv", 60, gap_s=10, teams=[("a", 20, 5000)])
    assert "with --nodes" in sim("train", huge, "--updates=0", status=2).stderr


def test_training_says_what_it_leaves_out(tmp_path):
    trace = write_history(tmp_path / "t.csv", 60, gap_s=10, teams=UNLIKE)
    trace.write_text(trace.read_text() + "yesterday,1,1,1,a\n")
    said = sim("train", trace, "--nodes=1:gpu=2", "--updates=0", "--episodes=1").stderr
    assert "Dropped 1 row: timestamp" in said and "jobs: no node can run it" in said


def test_a_drawn_cluster_has_room_for_wide_jobs(tmp_path):
    teams = [("a", 1, 64), ("b", 5, 64), ("c", 25, 64)]
    trace = write_history(tmp_path / "t.csv", 200, gap_s=20, teams=teams)
    args = ["--traces-only", "--updates=0", "--episodes=5", "--against=fifo"]
    assert sim_json("train", trace, *args)["ratios"][0]["completion"] != 1
