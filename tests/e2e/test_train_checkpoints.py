"""A run that is killed, evicted or moved ends as one that never was."""

import os

import pytest
from harness import AGENT, kill_and_wait, wait_until, worker
from tasks import processes_named
from training import (
    EXAMPLES,
    SMALL,
    add_far_node,
    build_braked_plugin,
    build_plugin,
    check_resuming,
    outcome,
    train,
)

SHORT = ["Pendulum-v1", *SMALL, "--steps", 1500]


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1", "plug-in"])
def test_a_run_that_is_killed_and_resumed_ends_bit_identical(env, tmp_path):
    env = build_plugin(EXAMPLES / "hover.c", tmp_path) if env == "plug-in" else env
    check_resuming([env, *SMALL], tmp_path)


def test_the_checkpoint_of_another_run_is_left_alone(tmp_path):
    train(*SHORT, "--checkpoint-dir", tmp_path)
    saved = (tmp_path / "checkpoint.triga").read_bytes()
    for change in "--seed=2", "--lr=0.1":
        said = worker("train", *SHORT, change, "--checkpoint-dir", tmp_path, status=2).stderr
        assert "belongs to the run" in said and change.replace("=", " ") in said
    assert (tmp_path / "checkpoint.triga").read_bytes() == saved


def test_a_damaged_checkpoint_is_noticed(tmp_path):
    train(*SHORT, "--checkpoint-dir", tmp_path)
    path = tmp_path / "checkpoint.triga"
    path.write_bytes(path.read_bytes()[:-1])
    said = worker("train", *SHORT, "--checkpoint-dir", tmp_path, status=2).stderr
    assert "checkpoint.triga" in said and "damaged" in said


def test_a_checkpoint_stands_until_the_next_is_on_the_disk(tmp_path):
    train(*SHORT, "--checkpoint-dir", tmp_path)
    saved = (tmp_path / "checkpoint.triga").read_bytes()
    (tmp_path / "unsyncable.c").write_text("int fsync(int fd) { return -1; }")
    broken = os.environ | {
        "LD_PRELOAD": str(build_plugin(tmp_path / "unsyncable.c", tmp_path)),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
    longer = [*SHORT, "--steps", 1600, "--checkpoint-dir", tmp_path]
    assert "cannot sync" in worker("train", *longer, env=broken, status=1).stderr
    assert (tmp_path / "checkpoint.triga").read_bytes() == saved


@pytest.mark.parametrize("blow", ["drain", "loss"])
def test_a_job_goes_on_from_its_checkpoint_on_another_node(idle_cluster, blow):
    cluster = idle_cluster
    cluster.start_daemon("--node-timeout", "3s")
    first = add_far_node(cluster, "a")
    library, brake = build_braked_plugin(cluster)
    run = [library, *SMALL, "--goal", "none", "--steps", 30000]
    options = ["--checkpoint-every", "50ms", "--out", "moved", "--detach"]
    job = int(cluster.triga("train", *run, *options).stdout)
    wait_until(lambda: cluster.show(job)["checkpoint_at"], "a checkpoint to reach the daemon")

    add_far_node(cluster, "b")
    if blow == "drain":
        cluster.triga("drain", "a")
    else:
        victims = processes_named(cluster, "triga-shepherd")
        victims |= processes_named(cluster, "triga-worker")
        cluster.kill(AGENT, first)
        for pid in victims:
            kill_and_wait(pid)
    wait_until(lambda: cluster.show(job)["node"] == "b", "the job to move")
    brake.unlink()

    assert cluster.wait(job)["state"] == "done"
    assert "Resuming after" in cluster.triga("logs", job).stdout
    train(*run, "--out", cluster.cwd / "unmoved")
    assert outcome(cluster.cwd / "moved") == outcome(cluster.cwd / "unmoved")
