"""triga-agent and its shepherds: starting, devices, workers, and being killed."""

import hashlib
import os
import random
import resource
import shutil
import signal
import subprocess
import threading
import time

import pytest
from harness import AGENT, DAEMON, is_alive, kill_and_wait, run_program, wait_until
from models import DIGITS, MODEL
from tasks import AWAIT_RELEASE, SCATTER, await_numbers, leftovers, parent_of, processes_named, sh
from wire import Peer

INFER = ("infer", MODEL, DIGITS / "images")
ENDLESS_TRAINING = ("train", "MountainCar-v0", "--algo", "ppo", "--steps", 10**9)


def complaint_of_agent(cluster, *flags, status):
    flags = ["--server", cluster.address, *flags]
    return run_program(AGENT, *flags, env=cluster.env, status=status).stderr


def workers(cluster):
    return processes_named(cluster, "triga-worker")


# Starting and leaving


def test_it_offers_the_cpus_that_it_may_use(daemon):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        daemon.add_agent("found")
    finally:
        os.sched_setaffinity(0, allowed)
    daemon.add_agent("x" * 200, "--name=told", "--cpus=7", "--memory=3G", "--label=a", "--label=b")

    found, told = daemon.json("nodes")
    assert (found["name"], found["cpus"]) == (os.uname().nodename, 1)
    assert found["memory_bytes"] > 0
    assert (told["cpus"], told["memory_bytes"], told["labels"]) == (7, 3 << 30, ["a", "b"])
    assert daemon.json("run", "--on", "label=b", "--", "true")["node"] == "told"


def test_what_it_cannot_do_is_said_and_ends_it(daemon):
    first = daemon.add_agent("first", "--name", "a")
    other = ["--dir", daemon.root / "other"]
    (daemon.cwd / "node/logs").mkdir(parents=True)
    for flags, status, cause in [
        (["--dir", first], 1, "running already"),
        (["--dir", daemon.cwd], 1, "not an agent's"),
        ([*other, "--name", "a"], 1, "another agent is connected"),
        ([*other, "--name", "two words"], 2, "cannot name a node"),
        ([*other, "--server", "tcp://nowhere"], 2, "not an address"),
        ([*other, "--allow-root"], 2, "add --system"),
        ([*other, "--device-file", "npu0=/dev/zero"], 2, "without --cgroup"),
        ([*other, "--lifetime", "0s"], 2, "more than zero"),
        ([*other, "--memory", "2048"], 2, "--memory"),
        ([*other, "--device", "gpu:colour=red"], 2, "no such key"),
        ([], 2, "--dir"),
    ]:
        assert cause in complaint_of_agent(daemon, *flags, status=status)
    assert (daemon.cwd / "node/logs").exists()


def test_a_newer_version_s_state_is_refused_untouched(daemon):
    node = daemon.add_agent("node")
    daemon.kill(AGENT, node)
    assert (node / "node/version").read_text() == "1\n"
    (node / "node/version").write_text("2\n")
    (node / "node/epoch").write_text("an-earlier-boot")
    (node / "node/cache/kept").touch()
    assert "newer version" in complaint_of_agent(daemon, "--dir", node, status=1)
    assert (node / "node/cache/kept").exists()


def test_shepherds_are_reused_and_a_quiet_task_leaves_no_file(cluster):
    parents = {cluster.triga("run", *sh("echo $PPID")).stdout for _ in range(5)}
    assert len(parents) == 1
    wait_until(lambda: not leftovers(cluster.folder), "the logs to be removed")
    cluster.submit(*sh("echo $$ > pid; exec sleep 600"))
    await_numbers(cluster.cwd / "pid")
    assert not leftovers(cluster.folder)


def test_a_long_log_is_set_aside_at_the_next_start(cluster):
    older = cluster.folder / f"{AGENT}.log.1"
    cluster.restart(AGENT)
    assert not older.exists()
    with open(cluster.folder / f"{AGENT}.log", "a") as log:
        log.write("old\n" * 300_000)
    cluster.restart(AGENT)
    assert older.read_text().endswith("old\n") and "old\n" not in cluster.log(AGENT)


def test_nothing_lingers_after_down(cluster):
    cluster.triga(*INFER)
    cluster.triga("run", "--array", "1-4", "--", "true")
    cluster.triga("down")
    wait_until(lambda: not cluster.processes(), "every process to end")


@pytest.mark.parametrize("agent_lives", [True, False])
def test_nothing_lingers_once_its_folder_is_deleted(daemon, agent_lives):
    node = daemon.add_agent("node")
    daemon.submit(*sh(f"{SCATTER} wait"))
    await_numbers(daemon.cwd / "pids", 3)
    if not agent_lives:
        daemon.kill(AGENT, node)
    shutil.rmtree(node, ignore_errors=True)
    wait_until(lambda: daemon.processes() == {daemon.pid(DAEMON)}, "the node's processes to end")


# Devices


def test_each_task_sees_only_its_own_gpus(daemon):
    daemon.add_agent(
        "node", "--cpus=2", "--device=gpu:model=v100,mem=16G,index=2,count=2,simulated"
    )
    script = f"echo $CUDA_VISIBLE_DEVICES >> cards; {AWAIT_RELEASE}"
    daemon.submit("--on", "gpu", "--array", "1-2", *sh(script))
    assert sorted(await_numbers(daemon.cwd / "cards", 2)) == [2, 3]
    (daemon.cwd / "release").touch()
    both = daemon.triga("run", "--on", "gpu=2", *sh("echo $TRIGA_DEVICE $CUDA_VISIBLE_DEVICES"))
    assert both.stdout == "gpu 2,3\n"


def add_checked_gpu(daemon, script, settings):
    check = daemon.root / "check"
    check.write_text(f"#!/bin/sh\ncd {daemon.cwd}\n{script}\n")
    check.chmod(0o755)
    daemon.add_agent("node", "--device", f"gpu:simulated,check={check},{settings}")
    return lambda: daemon.json("nodes")[0]["devices"][0]["fault"]


def test_a_device_is_unhealthy_with_a_reason_until_its_check_passes(daemon):
    script = '[ -e hang ] && sleep 600; [ -e fixed ] || { echo "$1 is too hot"; exit 1; }'
    fault = add_checked_gpu(daemon, script, "every=1s,timeout=1s")
    assert fault() == "gpu0 is too hot"
    job = daemon.submit("--on", "gpu", "--", "true")

    (daemon.cwd / "hang").touch()
    wait_until(lambda: "did not finish within" in fault())
    assert daemon.show(job)["state"] == "queued"

    (daemon.cwd / "fixed").touch()
    (daemon.cwd / "hang").unlink()
    assert daemon.wait(job)["state"] == "done"
    assert fault() is None and not processes_named(daemon, "sleep")


def test_a_failure_on_a_device_has_it_checked_at_once(daemon):
    fault = add_checked_gpu(daemon, "[ ! -e broken ]", "every=1h")
    daemon.triga("run", "--on", "gpu", *sh("touch broken; exit 1"), status=1)
    assert "status 1" in wait_until(fault)


# Being killed


@pytest.mark.parametrize("signum", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_job_outlives_its_agent_and_keeps_its_status(cluster, signum):
    job = cluster.submit(*sh(f"echo before; echo $$ >> pid; {AWAIT_RELEASE}; echo after; exit 7"))
    (pid,) = await_numbers(cluster.cwd / "pid")
    cluster.kill(AGENT, signum=signum)
    assert is_alive(pid)
    (cluster.cwd / "release").touch()
    wait_until(lambda: not processes_named(cluster, "triga-shepherd"), "the shepherds to leave")

    cluster.up()
    assert cluster.wait(job)["exit_code"] == 7
    assert cluster.triga("logs", job).stdout == "before\nafter\n"
    assert await_numbers(cluster.cwd / "pid") == [pid]


def test_a_cancel_reaches_an_adopted_job(cluster):
    job = cluster.submit(*sh("echo $$ > pid; exec sleep 600"))
    (pid,) = await_numbers(cluster.cwd / "pid")
    cluster.kill(AGENT)
    cluster.triga("cancel", job)
    cluster.up()
    wait_until(lambda: not is_alive(pid), "the task to be stopped")


@pytest.mark.parametrize("agent_lives", [True, False])
def test_a_killed_shepherd_leaves_no_orphans_and_its_attempt_is_lost(cluster, agent_lives):
    bystander = cluster.submit(*sh(AWAIT_RELEASE))
    job = cluster.submit("--no-rerun", *sh(f"echo said; {SCATTER} echo $PPID > shepherd; wait"))
    (shepherd,) = await_numbers(cluster.cwd / "shepherd")
    wait_until(lambda: cluster.triga("logs", job).stdout == "said\n")
    if not agent_lives:
        cluster.kill(AGENT)
    kill_and_wait(shepherd)
    cluster.up()

    assert cluster.wait(job)["reason"] == "node_lost"
    assert not any(map(is_alive, await_numbers(cluster.cwd / "pids", 3)))
    (cluster.cwd / "release").touch()
    assert cluster.wait(bystander)["attempt_count"] == 1


def kill_agent_until(cluster, is_over):
    rng, kills = random.Random(3), 0
    while not is_over():
        time.sleep(rng.uniform(0, 0.08))
        cluster.restart(AGENT)
        kills += 1
    return kills


def test_kills_at_any_instant_repeat_and_lose_no_task_line_or_file(cluster):
    (cluster.cwd / "seed").write_text("seed")
    ran = cluster.root / "ran"
    script = f"echo {{index}} | tee -a {ran} seed; sleep 0.01"
    options = ["--array", "1-150", "--input", "seed", "--collect", "seed", "--out", "out/{index}"]
    child = cluster.spawn("run", "--no-rerun", *options, *sh(script))
    assert kill_agent_until(cluster, lambda: child.poll() is not None) >= 3

    stdout, stderr = child.communicate()
    assert child.returncode == 0, stderr
    everything = list(range(1, 151))
    assert sorted(await_numbers(ran)) == everything
    assert sorted(int(line.split()[-1]) for line in stdout.splitlines()) == everything
    assert all((cluster.cwd / f"out/{n}/seed").read_text() == f"seed{n}\n" for n in everything)
    wait_until(lambda: not leftovers(cluster.folder), "the node to clear up")


def test_kills_at_any_instant_repeat_and_lose_no_byte_of_input(cluster):
    rng, sent = random.Random(4), hashlib.sha256()
    with open(cluster.cwd / "copy", "wb") as copy:
        child = cluster.spawn("run", "--", "cat", stdin=subprocess.PIPE, stdout=copy, text=False)

    def write():
        with child.stdin:
            for _ in range(150):
                data = rng.randbytes(rng.randint(1, 40_000))
                sent.update(data)
                child.stdin.write(data)
                time.sleep(0.005)

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    assert kill_agent_until(cluster, lambda: child.poll() is not None) >= 3
    assert child.returncode == 0
    assert hashlib.sha256((cluster.cwd / "copy").read_bytes()).digest() == sent.digest()


def test_silence_kills_nothing(idle_cluster):
    idle_cluster.start_daemon("--node-timeout", "1s")
    node = idle_cluster.add_agent("node")
    job = idle_cluster.submit(*sh(f"echo $$ >> pid; {AWAIT_RELEASE}"))
    (pid,) = await_numbers(idle_cluster.cwd / "pid")
    os.kill(idle_cluster.pid(DAEMON), signal.SIGSTOP)
    wait_until(lambda: "fallen silent" in idle_cluster.log(AGENT, node))
    assert is_alive(pid)
    idle_cluster.kill(DAEMON)
    idle_cluster.start_daemon()
    (idle_cluster.cwd / "release").touch()
    assert idle_cluster.wait(job)["state"] == "done"
    assert await_numbers(idle_cluster.cwd / "pid") == [pid]


def test_on_a_full_disk_a_task_runs_on_and_its_result_waits(cluster):
    padding = "--env=PADDING=" + "x" * 2000  # The limit must leave room for the agent's own log.
    script = f"echo $PPID > shepherd; {AWAIT_RELEASE}; seq 100000; exit 5"
    job = cluster.submit(padding, *sh(script))
    (shepherd,) = await_numbers(cluster.cwd / "shepherd")
    limits = resource.prlimit(shepherd, resource.RLIMIT_FSIZE)
    journal_bytes = max(path.stat().st_size for path in cluster.folder.glob("node/journals/*"))
    resource.prlimit(shepherd, resource.RLIMIT_FSIZE, (journal_bytes, limits[1]))
    (cluster.cwd / "release").touch()
    wait_until(lambda: "trying until it works" in cluster.log(AGENT))
    assert cluster.show(job)["state"] == "running"

    resource.prlimit(shepherd, resource.RLIMIT_FSIZE, limits)
    assert cluster.wait(job)["exit_code"] == 5
    assert "the node's disk would not take it" in cluster.triga("logs", job).stderr


def test_after_a_reboot_it_forgets_its_attempts(cluster):
    job = cluster.submit("--no-rerun", *sh("echo $$ > pid; exec sleep 600"))
    (pid,) = await_numbers(cluster.cwd / "pid")
    cluster.kill(AGENT)
    kill_and_wait(parent_of(pid))
    (cluster.folder / "node/epoch").write_text("an-earlier-boot")
    cluster.up()
    assert cluster.wait(job)["reason"] == "node_lost"
    assert "adopted" not in cluster.log(AGENT)


# Workers


def test_a_worker_stays_warm_until_its_memory_is_needed(daemon):
    daemon.add_agent("node", "--cpus", 1, "--memory", "1G")
    first = daemon.json(*INFER, "--out", "out")
    assert first["tasks"]["done"] == len(list((daemon.cwd / "out").iterdir())) == 10
    (worker,) = workers(daemon)

    daemon.triga("run", "--", "true")
    second = daemon.json(*INFER)
    assert workers(daemon) == {worker}
    assert not any(attempt["load_s"] for attempt in second["attempts"])

    daemon.triga("run", "--on", "mem=1G", "--", "true")
    # After a minute it would leave anyway, for being idle.
    wait_until(lambda: not is_alive(worker), "the worker to be evicted", timeout_s=30)


def test_a_worker_that_dies_between_tasks_costs_none(idle_cluster):
    idle_cluster.up("--cpus", 1)
    idle_cluster.triga(*INFER)
    kill_and_wait(*workers(idle_cluster))
    assert idle_cluster.json(*INFER)["tasks"]["done"] == 10


def test_a_crash_of_the_worker_costs_one_task(idle_cluster):
    idle_cluster.up("--cpus", 1)
    job = int(idle_cluster.triga(*ENDLESS_TRAINING, "--detach").stdout)
    wait_until(lambda: idle_cluster.triga("logs", job).stdout, "the training to begin")
    kill_and_wait(*workers(idle_cluster))
    assert idle_cluster.wait(job)["reason"] == "worker_crashed"
    idle_cluster.triga(*INFER)


def test_training_reports_progress_and_can_be_cancelled(cluster):
    job = int(cluster.triga(*ENDLESS_TRAINING, "--detach").stdout)
    client = Peer(cluster)
    wait_until(lambda: client.status(job).progress.done > 0, "progress")
    cluster.triga("cancel", job)
    assert cluster.wait(job)["state"] == "cancelled"
    assert not workers(cluster)
