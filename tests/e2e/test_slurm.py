"""The real daemon and agents against tests/mock/slurm.sh. tests/slurm/ uses the real Slurm."""

import re
import socket
import subprocess

import pytest
from harness import DAEMON, REPOSITORY, TIMEOUT_S, read_proc, run_program, wait_until

POLL_S = 0.05


class Site:
    def __init__(self, cluster):
        self.cluster = cluster
        self.folder = cluster.root / "slurm"
        self.folder.mkdir()
        for name in ("sbatch", "squeue", "scancel"):
            (self.folder / name).symlink_to(REPOSITORY / "tests/mock/slurm.sh")
        cluster.env.update(MOCK_SLURM=str(self.folder), PATH=f"{self.folder}:{cluster.env['PATH']}")
        self.scripts = []

    def start_daemon(self, *flags):
        self.cluster.start_daemon("--slurm-poll", f"{POLL_S}s", *flags)

    def states(self):
        files = sorted(self.folder.glob("*.state"))
        return {int(file.stem): file.read_text().split("|")[0] for file in files}

    def set_state(self, job, state):
        (self.folder / "set").write_text(f"{state}|None\n")
        (self.folder / "set").replace(self.folder / f"{job}.state")

    def calls(self, name):
        path = self.folder / "calls"
        lines = path.read_text().splitlines() if path.exists() else []
        return [float(line.split()[1]) for line in lines if line.startswith(name)]

    def let_time_pass(self):
        """Long enough for the daemon to have done whatever it was going to."""
        before = len(self.calls("squeue"))
        wait_until(lambda: len(self.calls("squeue")) >= before + 4, "further listings")

    def run(self, job):
        wait_until(lambda: job in self.states(), f"allocation {job}")
        self.set_state(job, "RUNNING")
        env = {**self.cluster.env, "SLURM_JOB_ID": str(job), "TMPDIR": str(self.cluster.root)}
        env["SLURM_MEM_PER_CPU"] = "100"
        self.scripts.append(subprocess.Popen(["sh", self.folder / f"{job}.script"], env=env))
        return self.scripts[-1]

    def wait_for_why(self, job, text):
        wait_until(lambda: text in self.cluster.json("why", job)["text"], f"why to say {text}")


@pytest.fixture
def site(idle_cluster):
    site = Site(idle_cluster)
    yield site
    for script in site.scripts:
        script.kill()
        script.wait()


def test_waiting_jobs_get_an_allocation_that_ends_when_idle(site):
    cluster = site.cluster
    flags = ["--slurm-shape", "cpu=2,label=big", "--slurm-time", "90s", "--slurm-idle", "1s"]
    flags += ["--slurm-partition", "short", "--slurm-arg=--account=lab"]
    site.start_daemon("--slurm", 3, *flags, "--slurm-agent-arg=--label=it's $HOME")
    submitted = cluster.triga(
        "submit", "--name", "sesame", "--array", "1-2", "--", "echo", "sesame"
    )
    assert submitted.stderr == ""
    job = int(submitted.stdout)
    site.wait_for_why(job, "asked for 1 node; its job 101 is PENDING (Priority)")
    arguments = (site.folder / "101.args").read_text()
    asked = {"--cpus-per-task=2", "--time=2", "--partition=short", "--account=lab"}
    assert asked <= set(arguments.split())
    assert "sesame" not in arguments + (site.folder / "101.script").read_text()

    holder = cluster.submit("--after", job, "--", "sleep", 600)
    script = site.run(101)
    assert cluster.wait(job)["node"] == "slurm-101"
    (node,) = cluster.json("nodes")
    assert (node["cpus"], node["memory_bytes"]) == (2, 200 << 20)
    assert node["labels"] == ["slurm", "big", "it's $HOME"] and 0 < node["time_left_s"] <= 81

    cluster.triga("cancel", holder)
    assert script.wait(TIMEOUT_S) == 0
    assert cluster.json("nodes") == [] and not list(cluster.root.glob("triga-slurm.*"))


def test_limits_hold_across_a_restart_and_the_unneeded_are_cancelled(site):
    cluster = site.cluster
    site.start_daemon("--slurm", 2)
    many = cluster.submit("--array", "1-50", "--", "true")
    site.wait_for_why(many, "limit on Slurm allocations, 2, is reached")
    cluster.kill(DAEMON)
    site.start_daemon("--slurm", 2)
    site.wait_for_why(many, "asked for 2 nodes")
    one = cluster.submit("--", "true")
    cluster.triga("cancel", many)
    wait_until(lambda: site.states()[102] == "CANCELLED")
    site.let_time_pass()
    assert site.states() == {101: "PENDING", 102: "CANCELLED"}
    cluster.triga("cancel", one)
    wait_until(lambda: site.states()[101] == "CANCELLED")


def test_only_work_that_would_fit_is_asked_for(site):
    cluster = site.cluster
    site.start_daemon("--slurm", 9, "--slurm-shape", "cpu=8,mem=8G,gpu=2,gpumem=16G,model=a100")
    for shape in ("cpu=9", "mem=9G", "gpu=3", "gpumem=17G", "model=v100", "label=x", "fpga"):
        site.wait_for_why(cluster.submit("--on", shape, "--", "true"), "known to have only")
    site.wait_for_why(cluster.submit("--time", "2h", "--", "true"), "it may take 2h")
    cluster.submit("--on", "gpumem=8G", "--array", "1-5", "--", "true")
    wait_until(lambda: len(site.states()) == 2)
    site.let_time_pass()
    assert len(site.states()) == 2
    assert {"--gres=gpu:2", "--mem=8192M"} <= set((site.folder / "101.args").read_text().split())


def test_failures_are_explained_and_backed_off_from(site):
    cluster = site.cluster
    (site.folder / "squeue.fails").write_text("Unable to contact slurm controller\n")
    (site.folder / "sbatch.fails").write_text("QOSMaxSubmitJobPerUserLimit\nsubmission failed\n")
    site.start_daemon("--slurm", 1)
    job = cluster.submit("--", "true")
    site.wait_for_why(job, "Unable to contact slurm controller")
    site.let_time_pass()
    assert site.calls("sbatch") == []

    (site.folder / "squeue.fails").unlink()
    site.wait_for_why(job, "QOSMaxSubmitJobPerUserLimit submission failed. The next is in")
    wait_until(lambda: len(site.calls("sbatch")) >= 5)
    times = site.calls("sbatch")
    assert times[4] - times[3] >= 8 * POLL_S

    (site.folder / "sbatch.fails").unlink()
    wait_until(site.states)
    (site.folder / "sbatch.fails").write_text("again\n")
    site.set_state(101, "FAILED")
    wait_until(lambda: "101 ended (FAILED) before its agent joined" in cluster.log(DAEMON))


def test_the_work_of_an_allocation_that_ends_early_runs_in_the_next(site):
    cluster = site.cluster
    site.start_daemon("--slurm", 1)
    job = cluster.submit("--", "sh", "-c", "mkdir once && exec sleep 600; true")
    site.run(101)
    wait_until((cluster.cwd / "once").exists)
    site.set_state(101, "PREEMPTED")
    site.run(102)
    ended = cluster.wait(job)
    assert (ended["state"], ended["node"]) == ("done", "slurm-102")


def test_an_allocation_ends_by_itself_without_a_daemon(site):
    site.start_daemon("--slurm", 1, "--slurm-idle", "200ms")
    site.cluster.submit("--", "true")
    wait_until(site.states)
    site.cluster.kill(DAEMON)
    assert site.run(101).wait(TIMEOUT_S) == 0


def test_over_tls_each_allocation_has_an_invitation_of_its_own(site):
    cluster = site.cluster
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site.start_daemon("--slurm", 1, "--listen", f"127.0.0.1:{port}")
    job = cluster.submit("--", "sleep", 600)
    site.wait_for_why(job, "its job 101")
    invitation = re.search(r"triga://\S+", (site.folder / "101.script").read_text())[0]
    join = ["join", "-", "--dir", cluster.root / "other", "--name", "other"]
    assert "slurm-101" in run_program("triga-agent", *join, input=invitation, status=1).stderr

    site.run(101)
    cluster.wait_for_state(job, "running")
    secret = invitation.rpartition("/")[2]
    assert secret not in (site.folder / "101.args").read_text() + cluster.log(DAEMON)
    assert not any(secret.encode() in read_proc(pid, "cmdline") for pid in cluster.processes())
    assert len(cluster.json("tokens")) == 2
    cluster.triga("cancel", job)
    site.set_state(101, "TIMEOUT")
    wait_until(lambda: cluster.json("tokens", "--all") == [], "the tokens to be deleted")


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [
        ("--slurm-shape=gpu=0.5", "whole"),
        ("--slurm-shape=fpga", "only cpu"),
        ("--slurm-arg=lab", "one word"),
        ("--slurm-arg=--array=1-3", "--array"),
        ("--slurm-time=90", "90"),
        ("--slurm-partition=gpu", "without --slurm N"),
    ],
)
def test_bad_settings_are_refused(tmp_path, flag, complaint):
    assert complaint in run_program(DAEMON, "--dir", tmp_path, "--check", flag, status=2).stderr
