"""The simulator's results, on cases worked out on paper and on real traces, and its options."""

import json
from xml.etree import ElementTree

import pytest
from pytest import approx
from simulator import TRACES, refusal, replay, run_replay

PHILLY = TRACES / "philly.csv"


@pytest.fixture
def trace(tmp_path):
    """trace((arrival, run time, GPUs), ...) writes a file."""

    def write(*jobs):
        path = tmp_path / "trace.csv"
        rows = "".join(f"{at},{run_s},{gpus}\n" for at, run_s, gpus in jobs)
        path.write_text("timestamp,duration,num_gpus\n" + rows)
        return path

    return write


def test_every_metric_of_a_worked_case(trace):
    # Node 1 runs the first job from 0 to 100. The second takes both nodes from 100 to 150, and the
    # third may not pass it, so it runs from 150 to 155.
    jobs = trace((0, 100, 2), (10, 50, 4), (120, 5, 1))
    result = replay(jobs, "--nodes", "2:gpu=2,watts=100")
    expected = {
        "jobs": 3,
        "dropped": 0,
        "mean_completion_s": (100 + 140 + 35) / 3,
        "mean_bounded_slowdown": (1 + 140 / 50 + 35 / 10) / 3,
        "p99_wait_s": 30 + 0.98 * 60,
        "makespan_s": 155,
        "jobs_per_hour": 3 * 3600 / 155,
        "utilisation": (120 + 20) / 240,
        "imbalance": (120 - 20) / 240,
        "energy_j": 100 * (200 + 200 + 5),
    }
    assert {key: result[key] for key in expected} == approx(expected)
    assert result["simulated"] is True


def test_an_end_makes_room_for_an_arrival_at_the_same_instant(trace):
    jobs = trace((0, 10, 1), (10, 10, 1), (10, 0, 1))
    result = replay(jobs, "--nodes", "1:gpu=1", "--nodes", "1:gpu=1,model=slow,speed=0.1")
    assert result["makespan_s"] == 20


def test_speed_and_power_are_nominal_unless_given(trace):
    jobs = trace((0, 100, 1), (0, 100, 1))
    nominal = replay(jobs, "--nodes", "1:gpu=1,model=v100", "1:gpu=1,model=k80")
    assert (nominal["makespan_s"], nominal["energy_j"]) == (400, 100 * 300 + 400 * 150)
    given = replay(jobs, "--nodes", "1:gpu=1,model=v100", "1:gpu=1,model=k80,speed=0.5,watts=10")
    assert (given["makespan_s"], given["energy_j"]) == (200, 100 * 300 + 200 * 10)


def test_a_trace_without_models_ran_on_the_first(trace):
    assert replay(trace((0, 100, 1)), "--nodes", "1:gpu=1,model=a100")["makespan_s"] == 100


def test_a_given_run_time_is_at_speed_1_whatever_the_first_model(trace):
    result = replay(trace((0, 1, 1)), "--nodes", "1:gpu=1,model=k80", "--run-time", "10s")
    assert result["makespan_s"] == 40


def test_unknown_power_is_unknown(trace):
    assert replay(trace((0, 100, 1)), "--nodes", "1:gpu=1")["energy_j"] is None


def test_a_job_that_never_fits_is_dropped_and_holds_nobody_up(trace):
    result = replay(trace((0, 10, 4), (1, 10, 1)), "--nodes", "1:gpu=2", "1:gpu=2,model=other")
    assert (result["jobs"], result["dropped"], result["mean_completion_s"]) == (1, 1, 10)
    assert result["dropped_by_reason"] == {"no node can run it": 1}


def test_cpu_jobs_keep_to_nodes_that_state_their_cpus(trace):
    jobs = trace((0, 10, 0), (0, 10, 0))
    assert replay(jobs, "--nodes", "1:gpu=1")["makespan_s"] == 10
    assert replay(jobs, "--nodes", "1:gpu=1", "1:cpu=1")["makespan_s"] == 20


def test_nothing_fits(tmp_path):
    result = replay(PHILLY, "--nodes", "1:cpu=4", "--plot", tmp_path / "plot.svg")
    assert (result["jobs"], result["dropped"], result["mean_completion_s"]) == (0, 3, None)
    assert "nan" not in (tmp_path / "plot.svg").read_text()


def test_only_true_estimates_know_the_shorter_of_two_new_jobs(trace):
    jobs = trace((0, 100, 1), (1, 1000, 1), (2, 10, 1))
    total_s = {
        kind: 3
        * replay(jobs, "--nodes", "1:gpu=1", "--estimates", kind, policy="spf")["mean_completion_s"]
        for kind in ("true", "learned", "limit")
    }
    in_order = 100 + 1099 + 1108
    assert total_s == approx({"true": 100 + 108 + 1109, "learned": in_order, "limit": in_order})


def test_the_wait_bound_ends_a_long_jobs_wait(trace):
    jobs = trace((0, 10, 1), (1, 500, 1), *[(at, 10, 1) for at in range(5, 400, 10)])
    args = ["--nodes", "1:gpu=1", "--estimates", "true", "--wait-bound"]
    unbounded = replay(jobs, *args, "none", policy="spf")
    bounded = replay(jobs, *args, "1m", policy="spf")
    # Once it has started, at 70, the 34 short jobs that are left wait for it.
    extra_s = (bounded["mean_completion_s"] - unbounded["mean_completion_s"]) * 42
    assert extra_s == approx(34 * 500 - 34 * 10)


def test_a_seed_repeats_its_noise():
    def noisy(seed):
        return replay(PHILLY, "--nodes", "1:gpu=2", "--noise", 0.2, "--seed", seed, policy="rl")

    assert noisy(1) == noisy(1) != noisy(2)


def test_several_values_of_one_option_keep_their_order():
    def run(*args):
        return json.loads(run_replay(*args, PHILLY, "--json").stdout)

    a, b, c = (f"1:gpu=2,model={model}" for model in ("v100", "p100", "k80"))
    listed = run("--nodes", a, b, "--nodes", c, "--policy", "fifo", "easy")
    assert listed == run("--nodes", a, "--nodes", b, "--nodes", c, "--policy", "fifo,easy")
    assert listed == run(f"--nodes={a}", b, "--nodes", c, "--policy=fifo", "easy")
    assert listed != run("--nodes", a, c, b, "--policy", "fifo,easy")


def test_policies_side_by_side(tmp_path):
    args = [PHILLY, "--nodes", "1:gpu=3", "--policy", "fifo,spf", "--policy", "rl"]
    results = json.loads(run_replay(*args, "--json").stdout)
    assert results == [
        replay(PHILLY, "--nodes", "1:gpu=3", policy=p) for p in ("fifo", "spf", "rl")
    ]
    assert results[1]["mean_completion_s"] < results[0]["mean_completion_s"]

    table = run_replay(*args, "--plot", tmp_path / "plot.svg").stdout
    assert table.splitlines()[2].split() == ["fifo", "spf", "rl"]
    plot = ElementTree.parse(tmp_path / "plot.svg")
    lines = [line.get("points").split() for line in plot.findall("{*}polyline")]
    assert sum(len(points) > 2 for points in lines) == 2 * 3
    assert any(text.text.startswith("spf: mean") for text in plot.findall("{*}text"))


def test_a_plot_does_not_replace_a_link(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "elsewhere")
    assert "name a plain file" in refusal(PHILLY, "--nodes", "1:gpu=3", "--plot", link)
    assert link.is_symlink()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "--nodes 3:gpu=4"),
        (["--nodes", "gpu=4"], "COUNT:SHAPE"),
        (["--nodes", "0:gpu=4"], "the count"),
        (["--nodes", "1:gpu=0.5"], "whole devices"),
        (["--nodes", "1:gpus=4"], "write gpu"),
        (["--nodes", "1:mem=4G"], "cpu=32"),
        (["--nodes", "missing.csv"], "cannot open missing.csv"),
        (["--nodes", "1:gpu=1,speed=2", "1:gpu=1"], "model=NAME"),
        (["--nodes", "1:gpu=1", "--policy", "best"], "fifo"),
        (["--nodes", "1:gpu=1", "--estimates", "exact"], "limit, true or learned"),
        (["--nodes", "1:gpu=1", "--wait-bound", "14"], "--wait-bound"),
        (["--nodes", "1:gpu=1", "--due-within", "2"], "--deadlines"),
        (["--nodes", "1:gpu=1", "--fill", "--run-time", "1s"], "leave out --run-time"),
    ],
)
def test_bad_options_are_refused(args, cause):
    assert cause in refusal(PHILLY, *args)


# Jobs and mean completion times from two independent simulators.
@pytest.mark.parametrize(
    ("name", "group", "jobs", "completion_s"),
    [
        ("0e4a51", "9:gpu=4", 678, 736_406),
        ("103959", "1:gpu=8", 564, 314_135),
        ("11cb48", "1:gpu=8", 1276, 728_108),
        ("6c71a0", "6:gpu=8", 1273, 579_702),
        ("7f04ca", "5:gpu=8", 552, 2_002_713),
        ("2869ce", "1:gpu=8", 239, 155_927),
        ("6214e9", "5:gpu=8", 1318, 3_565_542),
        ("b436b2", "5:gpu=8", 1207, 363_429),
        ("e13805", "1:gpu=8", 330, 1_557_965),
        ("ed69ec", "2:gpu=8", 634, 355_892),
        ("ee9e8c", "5:gpu=8", 1095, 551_818),
        ("helios-venus/cluster_log.csv.gz", "72:gpu=8", 29_785, 21_853),
        ("philly/philly.csv.gz", "80:gpu=8", 52_849, 61_050),
    ],
)
def test_fifo_on_real_traces(shared, name, group, jobs, completion_s):
    nodes = [group]
    if "/" not in name:
        name = f"gavel/msr/{name}.trace.gz"
        nodes = [f"{group},model={model}" for model in ("v100", "p100", "k80")]
    # fifo reads no estimates, and these cost least.
    result = replay(shared / "traces" / name, "--nodes", *nodes, "--estimates", "limit")
    assert result["jobs"] == jobs
    assert result["mean_completion_s"] == approx(completion_s, rel=0.01)
