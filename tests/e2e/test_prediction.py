"""What a running daemon learns about run times, and what `triga why` says of it.

Most nodes here are scripted: they report the times that a test makes up, so load cannot matter.
"""

import random

import pytest
from harness import DAEMON, wait_until
from wire import Peer, ScriptedNode

GPU = {"name": "gpu0", "type": "gpu", "model": "Big", "speed": 10, "watts": 100}
EITHER = ("cpu", "gpu,cpu=1")


class Bench:
    """A daemon with one node, which has two CPUs and a GPU that is nominally much faster."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.connect()

    def connect(self):
        self.cluster.start_daemon()
        self.node = ScriptedNode(self.cluster, "box", cpus=2, devices=[GPU])
        self.user = Peer(self.cluster)

    def restart(self):
        self.close()
        self.cluster.kill(DAEMON)
        self.connect()

    def close(self):
        self.node.close()
        self.user.close()

    def submit(self, command, on=("cpu",)):
        return self.user.submit(argv=[word.encode() for word in command.split()], on=on)

    def start(self, command, on=("cpu",)):
        self.submit(command, on)
        (start,) = self.node.heard()
        return start

    def run(self, command, seconds):
        start = self.start(command)
        self.node.finish(start, runtime_s=seconds)
        return start.job

    def run_on_either(self, command, **seconds):
        start = self.start(command, on=EITHER)
        device = self.user.status(start.job).device
        self.node.finish(start, runtime_s=seconds[device])
        return start.job, device

    def cost_model(self):
        return self.cluster.json("policy", "show")["cost_model"]


@pytest.fixture
def bench(idle_cluster):
    bench = Bench(idle_cluster)
    yield bench
    bench.close()


@pytest.mark.parametrize(("fast", "slow"), [("cpu", "gpu"), ("gpu", "cpu")])
def test_jobs_move_to_the_faster_device_without_a_hint(bench, fast, slow):
    seconds = {fast: 1, slow: 3}
    runs = [bench.run_on_either(f"render --frame {i}", **seconds) for i in range(20)]
    devices = [device for _, device in runs]
    assert slow in devices
    assert set(devices[8:]) == {fast}

    texts = [bench.cluster.json("why", job)["text"] for job, _ in runs]
    assert "Nothing like it had run" in texts[0]
    assert any("This was a trial" in text for text in texts)
    assert "predicted to be fastest there: 1.00 s, against 3.00 s" in texts[-1]


def test_ten_times_the_steps_is_predicted_after_a_restart(bench):
    rng = random.Random(1)
    for seed in range(12):
        steps = rng.randrange(100, 1001)
        seconds = (0.5 + steps / 1000) * rng.uniform(0.95, 1.05)
        bench.run(f"python3 train.py --seed {seed} --steps {steps}", seconds)
    bench.restart()
    job = bench.submit("python3 train.py --seed 777 --steps 10000")
    assert 10.5 / 1.5 < bench.cluster.show(job)["predicted_s"] < 10.5 * 1.5


def test_real_runs_of_sleep_predict_a_longer_one(cluster):
    for job in [cluster.submit("sleep", seconds) for seconds in (1, 2)]:
        assert cluster.wait(job)["state"] == "done"
    job = cluster.submit("sleep", 100)
    assert 100 / 1.5 < cluster.show(job)["predicted_s"] < 100 * 1.5


def test_why_explains_a_choice_before_during_and_after(bench):
    for _ in range(8):
        bench.run_on_either("solve", cpu=11, gpu=10)
    first = bench.start("solve", on=EITHER)
    second = bench.start("solve", on=EITHER)
    waiting = bench.submit("solve", on=("cpu=2", "gpu,cpu=1"))

    options = bench.cluster.json("why", waiting)["options"]
    assert [option["reason"] for option in options] == ["resources"] * 2
    assert sum(option["chosen"] for option in options) == 1
    energies = {option["device_model"]: option["energy_j"] for option in options}
    assert energies["Big"] == pytest.approx(1000, rel=0.01)

    running = bench.cluster.json("why", second.job)
    taken, passed_over = running["options"]
    assert "would have been faster on Big, but that meant waiting about" in running["text"]
    assert taken["chosen"] and not passed_over["chosen"]
    assert taken["predicted_s"] == pytest.approx(11, rel=0.01) and taken["p90_s"] > 11
    assert taken["history"] == "8 runs of the same command, 2 on this device"
    assert passed_over["blocked_by"] == [first.job]
    assert 0 < passed_over["expected_start_s"] < 10.1

    bench.node.finish(second, runtime_s=500)
    bench.restart()
    assert bench.cluster.json("why", second.job)["options"] == running["options"]
    assert "<- chosen" in bench.cluster.triga("why", second.job).stdout


def test_trees_are_fitted_kept_and_refused_if_damaged(bench):
    # Short and long runs take turns, which an average cannot follow.
    for i in range(400):
        bench.run("cycle", 100 if i % 2 else 1)
    wait_until(lambda: bench.cost_model()["kind"] == "boosted", "the trees to serve")
    assert "The new trees serve" in bench.cost_model()["last_refit"]
    assert bench.cost_model()["features"]

    bench.restart()
    assert bench.cost_model()["kind"] == "boosted"
    predicted = [bench.cluster.show(bench.run("cycle", s))["predicted_s"] for s in (1, 100)]
    assert predicted == pytest.approx([1, 100], rel=0.5)

    bench.cluster.kill(DAEMON)
    path = bench.cluster.folder / "cost-model"
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    bench.close()
    bench.connect()
    assert bench.cost_model()["kind"] == "history"
    assert "cost-model is damaged" in bench.cluster.log(DAEMON)


def test_trees_that_are_no_better_do_not_serve(bench):
    for _ in range(210):
        bench.run("steady", 5)
    wait_until(lambda: bench.cost_model()["last_refit"], "a refit")
    assert "History alone serves" in bench.cost_model()["last_refit"]
    assert bench.cost_model()["kind"] == "history"
    assert not list(bench.cluster.folder.glob("cost-model*"))
