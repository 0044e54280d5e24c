"""HDQL on the simulated board, and how the board is shared with the CNN core."""

import json
import os
import re
import time

import pytest
from harness import AGENT, wait_until, worker
from models import IMAGES, MODEL

SMALL = ["--algo", "hdql", "--dimensions", 32, "--replays", 2]
TRAIN = ["train", "CartPole-v1", *SMALL, "--steps", 20]
INFER = ["infer", MODEL, IMAGES[0]]


def train_alone(*arguments, board="sim", status=0):
    env = os.environ | {"TRIGA_FPGA": board}
    done = worker("train", *arguments, "--json", status=status, env=env)
    return json.loads(done.stdout) if status == 0 else done.stderr


def policy_in(folder):
    return (folder / "policy.triga").read_bytes()


def test_the_board_solves_cartpole_with_the_cpus_bits(idle_cluster):
    cluster = idle_cluster
    cluster.up("--fpga", "sim")
    run = ["CartPole-v1", "--algo", "hdql", "--dimensions", 64, "--replays", 4, "--steps", 2500]
    run += ["--trial-every", 500, "--explore", 2000]
    # So small a model, which the RTL simulates quickly, solves it for about one seed in three.
    seed = next(s for s in range(30) if train_alone(*run, "--integer", 1, "--seed", s)["solved"])
    run += ["--seed", seed]
    on_cpu = cluster.json("train", *run, "--integer", 1, "--out", "cpu")
    assert (on_cpu["device"], on_cpu["solved"], on_cpu["cycles_per_update"]) == ("cpu", True, None)

    told = cluster.triga("train", *run, "--on", "fpga", "--out", "fpga", "--json")
    job = json.loads(told.stdout)
    assert (job["device"], job["simulated"], job["solved"]) == ("fpga", True, True)
    assert policy_in(cluster.cwd / "fpga") == policy_in(cluster.cwd / "cpu")
    assert job["cycles_per_update"] > 4 * 4 + 22  # four chunks' passes, and the pipeline
    assert f"{job['cycles_per_update']:.1f} cycles" in cluster.triga("logs", job["id"]).stdout


def test_a_run_moves_between_the_board_and_the_cpu_at_a_checkpoint(tmp_path):
    run = ["Acrobot-v1", *SMALL, "--integer", 1, "--explore", 100, "--target-every", 30]
    run += ["--trial-every", 50]
    train_alone(*run, "--steps", 200, "--checkpoint-dir", tmp_path / "whole")
    for steps, device in [(50, "cpu"), (100, "fpga"), (150, "cpu"), (200, "fpga")]:
        options = ["--steps", steps, "--on", device, "--checkpoint-dir", tmp_path / "moved"]
        train_alone(*run, *options, board="sim:stalls=0.2")

    def readouts(name):
        saved = (tmp_path / name / "checkpoint.triga").read_bytes()
        return saved[saved.index(b"q.current") :][: 2 * 3 * 64 * 4]

    assert readouts("moved") == readouts("whole")


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--integer", 0], "only integers"), (["--sigma", 11], "--sigma of at most 10")],
)
def test_what_the_core_cannot_run_is_refused(options, cause):
    assert cause in train_alone(*TRAIN[1:], *options, "--on", "fpga", status=2)


def test_a_bus_error_costs_the_board_and_not_the_job(idle_cluster):
    cluster, trigger = idle_cluster, idle_cluster.root / "fault"
    cluster.up("--fpga", f"sim:fault=write-error,while={trigger}")
    trigger.touch()
    job = queue(cluster, TRAIN)
    fault = wait_until(lambda: cluster.json("nodes")[0]["devices"][0]["fault"], "the blame")
    assert "bus error while writing" in fault
    trigger.unlink()
    assert cluster.wait(job)["state"] == "done"


def queue(cluster, command):
    return int(cluster.triga(*command, "--on", "fpga", "--detach").stdout)


def serve_backlog(cluster, commands, waiting_s=0):
    """Queues them behind a job that has the board. Returns the loads, and the order of starts."""
    blocker = cluster.submit("--on", "fpga", "--", "sleep", 600)
    cluster.wait_for_state(blocker, "running")
    jobs = [queue(cluster, commands[0])]
    time.sleep(waiting_s)
    jobs += [queue(cluster, command) for command in commands[1:]]
    before = len(cluster.log(AGENT))
    cluster.triga("cancel", blocker)
    cluster.triga("wait", *jobs)
    starts = [cluster.show(job)["started_at"] for job in jobs]
    loads = re.findall(r"loaded (\w+) into", cluster.log(AGENT)[before:])
    return loads, sorted(range(len(jobs)), key=starts.__getitem__)


def test_interleaved_designs_are_loaded_at_most_half_as_often_as_under_fifo(idle_cluster):
    cluster = idle_cluster
    cluster.up("--fpga", "sim:bus=ideal")
    cluster.triga("policy", "use", "fifo")
    in_order, _ = serve_backlog(cluster, [TRAIN, INFER] * 4)
    assert in_order == ["hdql", "peakshift"] * 4

    cluster.triga("policy", "use", "rl")
    grouped, _ = serve_backlog(cluster, [TRAIN, INFER] * 4)
    assert 1 <= len(grouped) <= len(in_order) / 2


@pytest.mark.parametrize(("bound", "waiting_s", "first"), [("1h", 0, 1), ("0.5s", 0.5, 0)])
def test_a_job_waits_for_the_loaded_design_only_until_its_bound(
    idle_cluster, bound, waiting_s, first
):
    idle_cluster.start_daemon("--wait-bound", bound)
    idle_cluster.up("--fpga", "sim:bus=ideal")
    _, order = serve_backlog(idle_cluster, [TRAIN, INFER], waiting_s)
    assert order[0] == first
