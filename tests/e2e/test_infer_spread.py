"""One infer job over many slots and nodes: packs, pages, faults and races."""

import contextlib
import json
import os
import shutil
import signal
import struct
import subprocess
import zlib

import numpy as np
import pytest
from databases import select
from harness import AGENT, BIN, kill_and_wait, state_and_parent, wait_until
from models import IMAGES, MODEL, digit_in, write_identity
from remote import Site
from tasks import processes_named


def write_digits(folder, count):
    folder.mkdir()
    for number in range(count):
        shutil.copy(IMAGES[number * 7 % 10], folder / f"{number:04}.png")
    return [digit_in(IMAGES[number * 7 % 10]) for number in range(count)]


def best_classes(job):
    return [row["top"][0]["class"] for row in job["results"]]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_many_inputs_give_what_the_bare_worker_gives_and_share_stored_files(cluster):
    digits = write_digits(cluster.cwd / "in", 600)
    job = cluster.json("infer", MODEL, "in", "--out", "out", "--on", "cpu=2")
    assert best_classes(job) == digits
    assert cluster.show(job["id"])["results"] == job["results"]
    bare = [BIN / "triga-worker", "infer", MODEL, "in", "--out", "bare"]
    subprocess.run(bare, cwd=cluster.cwd, check=True, capture_output=True)
    assert contents(cluster.cwd / "out") == contents(cluster.cwd / "bare")
    assert len(list(cluster.folder.glob("files/*/*"))) < 300
    assert cluster.json("fetch", job["id"])["identical"] == 600


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize(("size", "count"), [(5000, 300), (400_000, 5), (1_200_000, 2)])
def test_files_of_any_size_come_back_whole(idle_cluster, monkeypatch, is_remote, size, count):
    triga = idle_cluster.triga
    if is_remote:
        Site(idle_cluster).start_node("far")
    else:
        idle_cluster.up()
    monkeypatch.chdir(idle_cluster.cwd)
    (idle_cluster.cwd / "in").mkdir()
    random = np.random.default_rng(size)
    for number in range(count):
        np.save(f"in/{number}.npy", random.integers(-128, 128, (1, size), np.int8))
    triga("infer", write_identity((1, size)), "in", "--out", "out")
    for number in range(count):
        assert (np.load(f"out/{number}.npy") == np.load(f"in/{number}.npy")).all()


def test_an_input_that_kills_the_worker_fails_alone(cluster):
    def chunk(kind, data):
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    side = 11000
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(side * (1 + side // 8)), 1))
    cluster.triga("infer", MODEL, *IMAGES)  # Once its speed is known, ranges hold many tasks.
    write_digits(cluster.cwd / "in", 20)
    (cluster.cwd / "in/0005.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")
    )
    job = cluster.json("infer", MODEL, "in", "--on", "cpu=2,mem=100M", status=1)
    reasons = [row["reason"] for row in job["results"]]
    assert reasons == [None] * 5 + ["out_of_memory"] + [None] * 14


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


class Stalled:
    """A job on two agents, of which `doomed` has stalled in the middle of its share."""

    def __init__(self, cluster, *daemon_flags):
        self.cluster = cluster
        self.digits = write_digits(cluster.cwd / "in", 300)
        self.calls, self.gate = cluster.root / "calls", cluster.root / "gate"
        hook = cluster.root / "hook"
        hook.write_text(
            f"#!/bin/sh\necho >>{self.calls}\n"
            f"until [ $(wc -l <{self.calls}) -lt 5 -o -e {self.gate} ]; do sleep 0.05; done\n"
        )
        hook.chmod(0o755)
        cluster.start_daemon(*daemon_flags)
        cluster.add_agent("sound", "--name", "sound", "--cpus", 1)
        cluster.triga("drain", "sound")
        self.flags = ["--name", "doomed", "--cpus", 1, "--before-job", hook]
        self.folder = cluster.add_agent("doomed", *self.flags)
        self.client = cluster.spawn("infer", "--json", MODEL, "in", "--out", "out")
        wait_until(lambda: self.calls.exists() and len(self.calls.read_text()) == 5, "the stall")
        wait_until(lambda: cluster.show(1)["tasks"]["done"] == 4, "the results before it")

    def check_every_result_once(self):
        stdout, stderr = self.client.communicate(timeout=60)
        assert self.client.returncode == 0, stderr
        job = json.loads(stdout)
        assert best_classes(job) == self.digits
        assert {row["node"] for row in job["results"]} == {"sound", "doomed"}
        saved = sorted((self.cluster.cwd / "out").iterdir())
        assert [np.load(path).argmax() for path in saved] == self.digits
        self.check_database()
        return job

    def check_database(self):
        state = self.cluster.folder / "triga.db"
        assert select(state, "SELECT done, failed FROM jobs") == [(300, 0)]
        rows = select(state, "SELECT task, count FROM results ORDER BY task")
        assert rows == [(task, 1) for task in range(300)]


def test_a_killed_node_loses_no_result(idle_cluster):
    stalled = Stalled(idle_cluster, "--node-timeout", "2s")
    agent = idle_cluster.pid(AGENT, stalled.folder)
    shepherds = processes_named(idle_cluster, "triga-shepherd")
    for pid in [agent, *(pid for pid in shepherds if state_and_parent(pid)[1] == agent)]:
        kill_and_wait(pid)
    wait_until(lambda: "node doomed is lost" in idle_cluster.log("trigad"))
    idle_cluster.triga("resume", "sound")
    stalled.check_every_result_once()


def test_results_of_a_killed_agent_that_comes_back_count_once(idle_cluster):
    stalled = Stalled(idle_cluster, "--node-timeout", "1h")
    idle_cluster.kill(AGENT, stalled.folder)
    stalled.gate.touch()  # Its shepherd runs on, so these tasks run twice.
    idle_cluster.triga("resume", "sound")
    job = stalled.check_every_result_once()

    idle_cluster.add_agent("doomed", *stalled.flags)
    wait_until(lambda: all(attempt["end"] for attempt in idle_cluster.show(1)["attempts"]))
    assert idle_cluster.show(1)["results"] == job["results"]
    stalled.check_database()


def test_a_frozen_node_does_not_hold_up_the_end(idle_cluster):
    stalled = Stalled(idle_cluster, "--node-timeout", "1h")
    with frozen(idle_cluster.pid(AGENT, stalled.folder)):
        idle_cluster.triga("resume", "sound")
        stalled.check_every_result_once()
    stalled.gate.touch()


def test_compare_has_a_row_for_each_shape(cluster):
    shapes = ["--on", "cpu", "--on", "cpu=2", "--on", "cpu=64"]
    done = cluster.triga("infer", "--compare", "--json", MODEL, *IMAGES, *shapes)
    assert "leaving out --on cpu=64" in done.stderr
    result = json.loads(done.stdout)
    assert result["bytes_agree"]
    assert [row["shape"] for row in result["devices"]] == ["cpu", "cpu=2"]
    for row in result["devices"]:
        assert (row["compared_inputs"], row["differing_inputs"]) == (len(IMAGES), 0)
        assert row["latency_s"] > 0 and row["inputs_per_s"] > 0
    heading, row = cluster.triga("infer", "--compare", MODEL, IMAGES[0]).stdout.splitlines()
    assert heading.startswith("DEVICE") and row.startswith("cpu") and row.endswith("baseline")
    assert "cpu (cpu=2)" in cluster.triga("infer", "--compare", MODEL, IMAGES[0], *shapes).stdout
    hurried = cluster.json("infer", "--compare", MODEL, *IMAGES, "--deadline", "1ms")
    assert [row["state"] for row in hurried["devices"]] == ["done"]  # whatever the warning
    assert "--out" in cluster.triga("infer", "--compare", MODEL, ".", "--out=x", status=2).stderr


def test_compare_notices_a_node_that_gives_other_bytes(cluster, monkeypatch):
    """The node's hook swaps the model that it has staged for another."""
    monkeypatch.chdir(cluster.cwd)
    shutil.move(write_identity((1, 8, 8, 3), normalisation=([0], [999])), cluster.root / "twisted")
    model = write_identity((1, 8, 8, 3))
    hook = cluster.root / "hook"
    staged = f"$(find {cluster.root}/odd -name model.tflite)"
    hook.write_text(
        f"#!/bin/sh\nfor m in {staged}; do ln -f {cluster.root}/twisted $m; done\ntrue\n"
    )
    hook.chmod(0o755)
    (good,) = [node["name"] for node in cluster.json("nodes")]
    cluster.add_agent("odd", "--name", "odd", "--cpus", 1, "--before-job", hook)
    shapes = ["--on", f"node={good}", "--on", "node=odd"]
    table = cluster.triga("infer", "--compare", model, *IMAGES, *shapes, status=1).stdout
    assert table.splitlines()[2].endswith("differ for 10 of 10")


def test_a_remembered_model_is_not_taken_for_another(cluster):
    other = next((MODEL.parents[2] / "tests/fixtures/models").glob("*.tflite"))
    link = cluster.cwd / "model.tflite"
    link.symlink_to(MODEL)
    for _ in range(2):
        assert best_classes(cluster.json("infer", link, IMAGES[3])) == [3]
    assert list((cluster.root / "cache/triga/memos").iterdir())
    link.unlink()
    link.symlink_to(other)
    swapped = cluster.triga("infer", link, IMAGES[3], status=None)
    named = cluster.triga("infer", other, IMAGES[3], status=None)
    assert swapped.stdout == named.stdout and "three" not in swapped.stdout
