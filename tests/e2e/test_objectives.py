"""Deadlines and energy, in the daemon and in the simulator."""

from pytest import approx
from simulator import refusal, replay
from wire import ScriptedNode


def test_a_deadline_that_looks_unreachable_is_warned_of(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    node = ScriptedNode(cluster, "box")

    def warning(deadline):
        submitted = cluster.triga("submit", "--deadline", deadline, "--", "slow")
        (start,) = node.heard()
        node.finish(start, runtime_s=600)
        return submitted.stderr

    assert warning("1m") == ""  # Nothing like it has run.
    assert "looks unreachable: at best, the job should end in 10m" in warning("1m")
    assert "is at risk" in warning("601s")
    assert warning("2h") == ""
    node.close()


def test_energy_is_known_only_where_power_is_declared(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon("--energy-weight", 1)
    devices = [f"--device=npu:model={name}" for name in ("hog,watts=90", "miser,watts=2")]
    cluster.add_agent("box", "--cpus", 2, *devices, "--device=npu:model=mystery")

    def run(shape):
        shown = cluster.json("run", "--on", shape, "--", "true")
        return shown["device_model"], shown["energy_j"] and shown["energy_j"] / shown["runtime_s"]

    assert run("npu,model=mystery") == ("mystery", None)
    assert run("cpu")[1] is None
    job = cluster.json("run", "--on", "npu,model=hog", "--on", "npu,model=miser", "--", "sleep", 0)
    assert job["device_model"] == "miser"
    assert round(run("npu,model=hog")[1]) == 90


def write_trace(folder, *jobs):
    """Each job is its arrival, its run time and its GPUs."""
    path = folder / "trace.csv"
    rows = "".join(f"{at},{run_s},{gpus}\n" for at, run_s, gpus in jobs)
    path.write_text("timestamp,duration,num_gpus\n" + rows)
    return path


def test_a_replay_with_moves_worked_out_on_paper(tmp_path):
    # The long job is evicted at 1,000 and has saved by 1,050. The short one runs until 1,150, and
    # the long one resumes by 1,200 with 9,000 s to go.
    trace = write_trace(tmp_path, (0, 10_000, 1), (1000, 100, 1))
    flags = ["--nodes", "1:gpu=1,watts=1", "--estimates", "true"]
    moved = replay(trace, *flags, "--move-cost", "100s", policy="advantage")
    assert moved["mean_completion_s"] == approx((10_200 + 150) / 2)
    assert (moved["evictions_per_job"], moved["energy_j"]) == (0.5, approx(10_200))
    unmoved = replay(trace, *flags, policy="advantage")
    assert (unmoved["mean_completion_s"], unmoved["evictions_per_job"]) == (9550, None)


def test_deadlines_are_counted_whether_or_not_the_scheduler_knows_them(tmp_path):
    # When the first job ends, the second can still be in time, but not after the shorter third.
    trace = write_trace(tmp_path, (0, 190, 1), (1, 100, 1), (189, 90, 1))
    flags = ["--nodes", "1:gpu=1", "--estimates", "true", "--deadlines", 1]
    assert replay(trace, *flags, policy="spf")["missed_deadlines"] == 0
    ignored = replay(trace, *flags, "--ignore-deadlines", policy="spf")
    assert ignored["missed_deadlines"] == approx(1 / 3)


def test_the_energy_weight_moves_work_to_the_frugal_device(tmp_path):
    trace = write_trace(tmp_path, (0, 1, 1), (100, 1, 1))
    nodes = [
        "--nodes=1:gpu=1,model=fast,watts=100",
        "--nodes=1:gpu=1,model=lean,speed=0.5,watts=10",
    ]

    def outcome(weight):
        flags = ["--estimates", "true", "--run-time", "3s", "--energy-weight", weight]
        result = replay(trace, *nodes, *flags, policy="rl")
        return result["mean_completion_s"], result["energy_j"]

    # Twice the time for a fifth of the energy is even at a weight of ln 2 / ln 10.
    assert outcome(0) == outcome(0.29) == (3, 600)
    assert outcome(0.31) == outcome(1) == (6, 120)


def test_filling_turns_away_what_has_no_room(tmp_path):
    trace = write_trace(tmp_path, (0, 1, 3))
    result = replay(trace, "--nodes", "1:gpu=10", "--fill", "--placement", "Packed")
    assert (result["jobs"], result["dropped"], result["stranded"]) == (3, 2, approx(0.1))
    assert result["dropped_by_reason"] == {"it was not started in the replay": 2}
    assert "nodes with devices" in refusal(trace, "--nodes", "1:cpu=4", "--fill")
    assert "packed, best-fit or in-order" in refusal(trace, "--placement", "tight")
