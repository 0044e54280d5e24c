"""The node's programs before and after each task."""

from harness import AGENT, is_alive, wait_until
from models import DIGITS, MODEL
from tasks import await_numbers, processes_named, sh


def hook(cluster, name, script):
    path = cluster.root / name
    path.write_text(f"#!/bin/sh\ncd {cluster.cwd}\n{script}\n")
    path.chmod(0o755)
    return f"--{name}-job={path}"


def test_hooks_surround_the_task_and_get_its_facts_as_text(daemon):
    facts = "$TRIGA_JOB_ID|$TRIGA_JOB_NAME|$TRIGA_DEVICES|$CUDA_VISIBLE_DEVICES|$OWN"
    before = hook(daemon, "before", f'echo "{facts}" >> trail')
    after = hook(daemon, "after", 'echo "$TRIGA_REASON $TRIGA_EXIT_CODE" >> trail; exit 1')
    node = daemon.add_agent("node", before, after, "--device=gpu:index=3")
    name = "a'; $(touch b)"
    options = "--name", name, "--on=gpu", "--env=OWN=1"
    job = daemon.json("run", *options, *sh("echo task >> trail; exit 7"), status=7)
    trail = (daemon.cwd / "trail").read_text().splitlines()
    assert trail == [f"{job['id']}|{name}|gpu3|3|", "task", "nonzero_exit 7"]
    assert "exited with status 1" in daemon.log(AGENT, node)


def test_a_failing_hook_is_the_node_s_fault_and_spends_no_retry(daemon):
    daemon.add_agent("node", hook(daemon, "before", "[ -e tried ] || ! touch tried"))
    daemon.triga("run", *sh("echo ran >> trail"))
    assert (daemon.cwd / "trail").read_text() == "ran\n"

    hook(daemon, "before", "echo no disk; exit 3")
    job = daemon.json("run", *sh("echo ran >> trail"), status=125)
    assert job["reason"] == "hook_failed" and "status 3: no disk" in job["message"]
    assert (daemon.cwd / "trail").read_text() == "ran\n"


def test_a_slow_hook_is_killed_with_its_children(daemon):
    slow = hook(daemon, "after", "sleep 600 & echo $! > pid; wait")
    node = daemon.add_agent("node", slow, "--hook-timeout=1s")
    daemon.triga("run", "--", "true")
    assert "killed after" in daemon.log(AGENT, node)
    (pid,) = await_numbers(daemon.cwd / "pid")
    wait_until(lambda: not is_alive(pid), "the hook's child to die")


def test_hooks_leave_a_warm_worker_alone(daemon):
    daemon.add_agent("node", "--cpus=1", hook(daemon, "before", "echo $TRIGA_INDEX >> trail"))
    daemon.triga("infer", MODEL, DIGITS / "images")
    assert sorted(await_numbers(daemon.cwd / "trail", 10)) == list(range(10))
    assert len(processes_named(daemon, "triga-worker")) == 1
