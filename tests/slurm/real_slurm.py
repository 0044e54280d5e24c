"""triga under a real Slurm, which this starts. run.sh gives it the namespaces that it needs."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import DAEMON, Cluster, wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=n1 NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=4 RealMemory=2048
PartitionName=batch Nodes=n1 Default=YES MaxTime=60 State=UP
"""


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def allocations():
    lines = ask("squeue", "--noheader", "--states=all", "--format=%i %T").splitlines()
    return dict(line.split() for line in lines)


@pytest.fixture(scope="module", autouse=True)
def slurm():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "use `make test-slurm`"
    with tempfile.TemporaryDirectory() as name, open(f"{name}/log", "w+") as log:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
        services = []

        def start(program, *flags):
            command = [f"/usr/sbin/{program}", *flags]
            services.append(subprocess.Popen(command, stdout=log, stderr=log))

        try:
            files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
            start("munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files)
            wait_until((folder / "munge.sock").exists, "munged")
            start("slurmctld", "-D")
            start("slurmd", "-D", "-N", "n1")
            wait_until(lambda: ask("sinfo", "-h", "-o", "%t").strip() == "idle", "Slurm's node")
            yield
        finally:
            for service in services:
                service.kill()
                service.wait()
            print((folder / "log").read_text())


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    print(cluster.log(DAEMON))
    cluster.close()


def test_200_jobs_finish_through_allocations_that_then_end(cluster):
    # Slurm's node has room for two of the three, so one stays pending until it is cancelled.
    flags = ["--listen", "127.0.0.1:7465", "--slurm", 3, "--slurm-shape", "cpu=2,mem=512M"]
    flags += ["--slurm-time", "10m", "--slurm-idle", "8s", "--slurm-poll", "500ms"]
    earlier = allocations()

    def states():
        return sorted(state for job, state in allocations().items() if job not in earlier)

    cluster.start_daemon()
    script = "while [ ! -e go ]; do sleep 0.1; done; echo $TRIGA_JOB_ID >>ran"
    jobs = [cluster.submit("--", "sh", "-c", script) for _ in range(200)]
    assert cluster.json("nodes") == []
    cluster.kill(DAEMON)
    cluster.start_daemon(*flags)
    wait_until(lambda: len(cluster.json("nodes")) == 2, "two nodes")
    wait_until(lambda: "PENDING (Resources)" in cluster.json("why", jobs[-1])["text"])
    assert {(n["cpus"], n["memory_bytes"]) for n in cluster.json("nodes")} == {(2, 512 << 20)}

    cluster.kill(DAEMON)
    cluster.start_daemon(*flags)
    (cluster.cwd / "go").touch()
    cluster.triga("wait", *jobs)
    assert sorted(map(int, (cluster.cwd / "ran").read_text().split())) == jobs
    assert len({job["node"] for job in cluster.json("jobs", "--all")}) == 2

    wait_until(lambda: states() == ["CANCELLED", "COMPLETED", "COMPLETED"], "the allocations' ends")
    assert cluster.json("nodes") == []
    wait_until(lambda: cluster.json("tokens", "--all") == [], "their tokens to be deleted")


def test_an_allocation_ends_by_itself_when_the_daemon_is_gone(cluster):
    flags = ["--slurm-shape", "mem=256M", "--slurm-idle", "3s", "--slurm-poll", "500ms"]
    cluster.start_daemon("--slurm", 1, *flags)
    job = cluster.wait(cluster.submit("--", "true"))
    cluster.kill(DAEMON)
    assert job["state"] == "done"
    allocation = job["node"].removeprefix("slurm-")
    wait_until(lambda: allocations()[allocation] == "COMPLETED", "the allocation to end")


def test_why_repeats_what_sbatch_says(cluster):
    cluster.start_daemon("--slurm", 1, "--slurm-partition", "nowhere", "--slurm-poll", "500ms")
    job = cluster.submit("--", "true")
    wait_until(lambda: "invalid partition specified: nowhere" in cluster.json("why", job)["text"])


def test_work_that_slurm_kills_runs_again(cluster):
    flags = ["--slurm-shape", "cpu=4,mem=256M", "--slurm-idle", "3s", "--slurm-poll", "500ms"]
    cluster.start_daemon("--slurm", 1, *flags)
    script = "mkdir began$TRIGA_INDEX && exec sleep 600; true"
    job = cluster.submit("--array", "1-4", "--", "sh", "-c", script)
    wait_until(lambda: len(list(cluster.cwd.glob("began*"))) == 4, "the tasks to begin")
    ask("scancel", cluster.show(job)["node"].removeprefix("slurm-"))
    ended = cluster.wait(job)
    assert (ended["state"], ended["reason"]) == ("done", None)
