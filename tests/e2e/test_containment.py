"""Tasks in cgroups. Controllers cannot be counted on, so their files are tested in a mock."""

import os
import tempfile
from pathlib import Path

import harness
import pytest
from gpus import Machine, card
from harness import AGENT, BIN, is_alive, kill_and_wait, wait_until
from models import DIGITS, MODEL
from tasks import AWAIT_RELEASE, SCATTER, await_numbers, parent_of, sh


def own_cgroup():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    root = next((mount[1] for mount in mounts if mount[2] == "cgroup2"), "/nowhere")
    return Path(root + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip())


@pytest.fixture
def subtree():
    if os.geteuid() != 0 or not os.access(own_cgroup(), os.W_OK):
        pytest.skip("needs root and a writable cgroup v2")
    folder = Path(tempfile.mkdtemp(prefix="triga-test-", dir=own_cgroup()))
    yield folder
    (folder / "cgroup.kill").write_text("1")
    wait_until(lambda: "populated 0" in (folder / "cgroup.events").read_text())
    for path, _, _ in os.walk(folder, topdown=False):
        os.rmdir(path)


@pytest.fixture
def contained(subtree, idle_cluster):
    idle_cluster.start_daemon()
    files = ["--device-file=fpga0=/dev/zero", "--device-file=fpga1=/dev/full"]
    idle_cluster.add_agent("node", "--cgroup", subtree, "--device=fpga:count=2", *files)
    return idle_cluster


def pens(subtree):
    return list(subtree.glob("task-*"))


def test_a_task_has_a_cgroup_for_as_long_as_it_runs(contained, subtree):
    assert {"processes", "devices"} <= set(contained.json("nodes")[0]["enforced"])
    assert "devices" in contained.triga("nodes").stdout
    job = contained.submit(*sh(f"{SCATTER}\n{AWAIT_RELEASE}"))
    pids = await_numbers(contained.cwd / "pids", 3)
    (pen,) = pens(subtree)
    assert set(pids) <= set(map(int, (pen / "cgroup.procs").read_text().split()))
    contained.triga("cancel", job)
    assert not any(map(is_alive, pids)) and not pens(subtree)


def test_a_process_that_drops_its_mark_still_dies_after_its_shepherd(contained, subtree):
    script = "setsid prlimit --locks=unlimited sh -c 'echo $$ $PPID > pids; exec sleep 600' & wait"
    job = contained.submit("--no-rerun", *sh(script))
    stray, main = await_numbers(contained.cwd / "pids")
    kill_and_wait(parent_of(main))
    assert contained.wait(job)["reason"] == "node_lost"
    assert not is_alive(stray) and not pens(subtree)


def test_cpu_time_counts_children_that_nobody_waits_for(contained):
    program = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
read, write = os.pipe()
if os.fork() == 0:
    while time.process_time() < 0.3: pass
    os._exit(0)
os.close(write)
os.read(read, 1)
"""
    assert contained.json("run", "--", "/usr/bin/python3", "-Sc", program)["cpu_s"] >= 0.3


def test_a_task_opens_only_the_devices_that_it_was_granted(contained):
    script = "for d in zero full null; do head -c0 /dev/$d && echo $d; done"
    none = contained.triga("run", *sh(script))
    assert none.stdout.split() == ["null"] and "Operation not permitted" in none.stderr
    assert len(contained.triga("run", "--on=fpga", *sh(script)).stdout.split()) == 2
    assert len(contained.triga("run", "--on=fpga=2", *sh(script)).stdout.split()) == 3


def test_cards_that_were_not_granted_are_closed_and_not_counted(subtree, idle_cluster, monkeypatch):
    """The agent gets a /dev of its own, in which harmless devices stand in for three cards."""
    machine = Machine(idle_cluster)
    wrapper = idle_cluster.root / AGENT
    wrapper.write_text(f"""#!/bin/sh
        exec unshare --mount sh -ec '
            mount -t tmpfs none /dev
            mknod /dev/null c 1 3
            mknod /dev/nvidia0 c 1 5; mknod /dev/nvidia1 c 1 7; mknod /dev/nvidia2 c 1 9
            exec "$0" "$@"' {BIN / AGENT} "$@"
    """)
    wrapper.chmod(0o755)
    cards = [card("a", 1, minor=2), card("h", 2, minor=0), card("a", 3, minor=1, uuid="GPU-c")]
    with monkeypatch.context() as patch:
        patch.setattr(harness, "BIN", idle_cluster.root)
        machine.start("--cgroup", subtree, cards=cards)
    assert "devices" in machine.node()["enforced"]

    script = (
        "for n in 0 1 2; do head -c0 /dev/nvidia$n && echo $n; done; echo =$CUDA_VISIBLE_DEVICES"
    )
    for shape, seen in ("cpu", "="), ("gpu=1,model=h100", "0 =0"), ("gpu=2", "1 2 =0,1"):
        assert idle_cluster.triga("run", "--on", shape, *sh(script)).stdout.split() == seen.split()


def test_a_visitor_joins_the_task_s_cgroup(contained, subtree):
    job = contained.submit(*sh(f"echo $$ > pid; {AWAIT_RELEASE}"))
    await_numbers(contained.cwd / "pid")
    done = contained.triga("exec", job, *sh("cat /proc/self/cgroup; head -c0 /dev/full"), status=1)
    assert pens(subtree)[0].name in done.stdout and "Operation not permitted" in done.stderr


def test_a_warm_worker_keeps_its_cgroup(contained, subtree):
    seen = []
    for _ in range(2):
        contained.triga("infer", MODEL, DIGITS / "images/3.png")
        seen += [(pen / "cgroup.procs").read_text() for pen in pens(subtree)]
    assert seen[0] and seen == [seen[0]] * 2


def test_without_a_usable_cgroup_tasks_are_watched(idle_cluster):
    idle_cluster.start_daemon()
    node = idle_cluster.add_agent("node", "--cgroup", idle_cluster.cwd)
    assert "not contained" in idle_cluster.log(AGENT, node)
    assert idle_cluster.json("nodes")[0]["enforced"] == []
    idle_cluster.triga("run", "--", "true")


# Against a mock, in which the task itself writes what the kernel would


@pytest.fixture
def mocked(idle_cluster):
    subtree = idle_cluster.cwd / "jobs"
    subtree.mkdir()
    for folder in subtree, subtree.parent:
        (folder / "cgroup.controllers").write_text("cpuset cpu io memory pids\n")
    (subtree / "cgroup.procs").write_text("12345678\n")
    idle_cluster.start_daemon()
    idle_cluster.add_agent("node", "--cgroup", subtree, "--cpus=2")
    return idle_cluster


def test_limits_are_written_and_usage_is_read(mocked):
    assert mocked.json("nodes")[0]["enforced"] == ["processes", "memory", "cpu"]
    assert (mocked.cwd / "jobs/keepers/cgroup.procs").read_text() == "12345678"
    script = "cd jobs/task-*; echo 'usage_usec 2500000' > cpu.stat; echo 12345 > memory.peak"
    job = mocked.json("run", "--on=cpu=2,mem=64M", *sh(script))
    assert (job["cpu_s"], job["peak_memory_bytes"]) == (2.5, 12345)
    (pen,) = pens(mocked.cwd / "jobs")
    names = "memory.max", "memory.swap.max", "memory.oom.group", "cpu.max"
    assert [(pen / name).read_text() for name in names] == ["67108864", "0", "1", "200000 100000"]


@pytest.mark.parametrize(
    "events, reason, said",
    [
        (r"oom 1\noom_kill 1", "out_of_memory", "limit of 64 MiB, with a peak of 64 MiB"),
        (r"oom 0\noom_kill 1", "out_of_memory", "the kernel killed it"),
        (r"oom 0\noom_kill 0", "signal", "signal 9"),
    ],
)
def test_the_kernel_s_kills_are_named(mocked, events, reason, said):
    script = f"cd jobs/task-*; printf '{events}' > memory.events; echo {64 << 20} > memory.peak"
    job = mocked.json("run", "--on=mem=64M", *sh(f"{script}; kill -9 $$"), status=137)
    assert job["reason"] == reason and said in job["message"]
