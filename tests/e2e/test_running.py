"""What a command sees on its node, and how it ends."""

import os
import pwd
import random
import shutil
import signal
import subprocess
import sys
import venv

import pytest
from harness import is_alive, wait_until
from tasks import AWAIT_RELEASE, SCATTER, await_numbers, sh

MIB = 1 << 20


def python(code):
    return "--", sys.executable, "-S", "-c", code


def environment(cluster, *options, **keywords):
    lines = cluster.triga("run", *options, "--", "env", **keywords).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines)


def test_arguments_arrive_unchanged(cluster):
    arguments = [b"", b"two words", b"'\"$HOME*", b"\xff\xfe", b"{index}", b"a\nb"]
    result = cluster.triga("run", "--", "printf", r"%s\0", *arguments, text=False)
    assert result.stdout.split(b"\0")[:-1] == arguments


def test_the_environment_is_only_what_is_promised(idle_cluster):
    idle_cluster.env["AGENTS_SECRET"] = "1"
    idle_cluster.up()
    idle_cluster.env = {k: v for k, v in idle_cluster.env.items() if k.startswith("TRIGA_")}
    account = pwd.getpwuid(os.getuid())
    submitters = {"PATH": "/usr/bin:/bin", "USERS_SECRET": "1", "HOME": "/elsewhere"}
    seen = environment(idle_cluster, "--on", "cpu=2", env=submitters)
    assert seen.pop("TRIGA_PROGRESS").startswith(f"{idle_cluster.folder}/node/progress/")
    assert seen == {
        "PATH": "/usr/bin:/bin",
        "HOME": account.pw_dir,
        "USER": account.pw_name,
        "PYTHONUNBUFFERED": "1",
        "OMP_NUM_THREADS": "2",
        "TRIGA_JOB_ID": "1",
        "TRIGA_INDEX": "0",
        "TRIGA_DEVICE": "cpu",
        "CUDA_VISIBLE_DEVICES": "",
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
    }


def test_env_overrides_the_defaults_but_not_the_grant(cluster):
    options = ["--env=OMP_NUM_THREADS=7", "--env=CUDA_VISIBLE_DEVICES=0", "--env=RATE=x{lr}"]
    of_an_outer_job = ["--env=TRIGA_DEVICES=gpu0", "--env=TRIGA_CHECKPOINT_DIR=/outer"]
    seen = environment(cluster, *options, *of_an_outer_job, "--sweep", "lr=0.1")
    assert not {"TRIGA_DEVICES", "TRIGA_CHECKPOINT_DIR"} & set(seen)
    assert (seen["OMP_NUM_THREADS"], seen["CUDA_VISIBLE_DEVICES"]) == ("7", "")
    assert seen["RATE"] == "x0.1"


def test_a_task_inherits_no_signals_or_descriptors(idle_cluster):
    def spoil():
        signal.signal(signal.SIGQUIT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    with open(os.devnull) as stray:
        idle_cluster.triga("up", preexec_fn=spoil, pass_fds=[stray.fileno()])
    status = idle_cluster.triga("run", "--", "cat", "/proc/self/status").stdout
    assert f"SigBlk:\t{0:016}\nSigIgn:\t{0:016}\n" in status
    assert idle_cluster.triga("run", *sh("ls /proc/$$/fd; :")).stdout.split() == ["0", "1", "2"]


def test_a_sweep_uses_the_activated_venv_and_never_another(cluster):
    home = cluster.root / "venv"
    venv.create(home, symlinks=True)
    active = {"VIRTUAL_ENV": home, "PATH": f"{home}/bin:{os.environ['PATH']}"}
    (cluster.cwd / "fit.py").write_text(
        "import sys\nopen(f'fit-{sys.argv[1]}', 'w').write(sys.prefix)"
    )
    command = ["--sweep", "lr=1,2", "--collect", "fit-{lr}", "--", "python3", "fit.py", "{lr}"]
    cluster.triga("run", "--out", "out", *command, env=active)
    collected = {path.name: path.read_text() for path in cluster.cwd.glob("out/*/*")}
    assert collected == {"fit-1": str(home), "fit-2": str(home)}

    def lose_interpreter():
        (home / "bin/python").unlink()
        (home / "bin/python").symlink_to("/no/such/python")

    for damage in (lose_interpreter, lambda: shutil.rmtree(home)):
        damage()
        job = cluster.wait(cluster.submit("--", "python3", "-c", "", env=active))
        assert job["reason"] == "missing_environment" and str(home) in job["message"]


@pytest.mark.parametrize(
    ("program", "content", "mode", "status", "cause"),
    [
        ("no-such-program", None, 0, 127, "not found"),
        ("./missing", None, 0, 127, "No such file"),
        ("./plain", "#!/bin/sh\n", 0o644, 126, "Permission denied"),
        ("./windows", "#!/bin/sh\r\n", 0o755, 126, "Windows line ending"),
        ("./bare", "echo hello\n", 0o755, 126, "needs a #! line"),
    ],
)
def test_a_program_that_cannot_start_says_why(cluster, program, content, mode, status, cause):
    if content:
        (cluster.cwd / program).write_bytes(content.encode())
        (cluster.cwd / program).chmod(mode)
    stderr = cluster.triga("run", "--", program, status=status).stderr
    assert program in stderr and cause in stderr
    assert cluster.show(1)["reason"] == "cannot_start"


def test_an_exit_status_and_a_signal_are_told_apart(cluster):
    exited = cluster.json("run", *sh("exit 139"), status=139)
    killed = cluster.json("run", *sh("kill -SEGV 0"), status=139)
    assert (exited["reason"], killed["reason"]) == ("nonzero_exit", "signal")


def test_a_cancel_ends_the_whole_tree_after_a_warning(cluster):
    job = cluster.submit(*sh(f"trap 'echo warned; exit' TERM; {SCATTER} wait"))
    pids = await_numbers(cluster.cwd / "pids", 3)
    cluster.triga("cancel", job)
    assert cluster.wait(job)["state"] == "cancelled"
    assert not any(map(is_alive, pids))
    assert cluster.triga("logs", job).stdout == "warned\n"


def test_strays_die_with_the_main_process(cluster):
    cluster.triga("run", *sh(SCATTER))
    assert not any(map(is_alive, await_numbers(cluster.cwd / "pids", 3)))


def test_a_time_limit_is_named_even_if_the_task_exits_cleanly(cluster):
    job = cluster.wait(cluster.submit("--time", "300ms", *sh("trap 'exit 0' TERM; sleep 600")))
    assert (job["state"], job["reason"]) == ("failed", "timeout")


def test_cancelling_one_task_spares_the_rest_of_its_range(cluster):
    script = (
        f"if [ {{index}} = 150 ]; then echo $$ > pid; {AWAIT_RELEASE}; fi; echo {{index}} >> ran"
    )
    job = cluster.submit("--array", "1-200", *sh(script))
    await_numbers(cluster.cwd / "pid")
    cluster.triga("cancel", f"{job}.150")
    tasks = cluster.wait(job)["tasks"]
    assert (tasks["done"], tasks["cancelled"]) == (199, 1)
    assert sorted(await_numbers(cluster.cwd / "ran")) == [n for n in range(1, 201) if n != 150]


def test_the_memory_limit_is_on_the_whole_tree(cluster):
    each_takes_60 = "import os, time; os.fork(); data = b'x' * (60 << 20); time.sleep(600)"
    job = cluster.wait(cluster.submit("--on", "mem=100M", *python(each_takes_60)))
    assert job["reason"] == "out_of_memory"
    assert "limit of 100 MiB" in job["message"] and "peak of" in job["message"]
    assert job["peak_memory_bytes"] > 100 * MIB


def test_pages_shared_by_forks_count_once(cluster):
    share_60 = "import os, time; data = b'x' * (60 << 20); os.fork(); os.fork(); time.sleep(0.4)"
    job = cluster.wait(cluster.submit("--on", "mem=100M", *python(share_60)))
    assert job["state"] == "done"
    assert 60 * MIB < job["peak_memory_bytes"] < 100 * MIB


def test_cpu_time_is_recorded(cluster):
    spin = "import time\nwhile time.process_time() < 0.2: pass\ntime.sleep(0.3)"
    job = cluster.wait(cluster.submit(*python(spin)))
    assert 0.2 <= job["cpu_s"] < job["runtime_s"]


def test_output_streams_while_the_task_runs(cluster):
    child = cluster.spawn("run", *sh(f"echo out; echo err >&2; {AWAIT_RELEASE}; printf end"))
    assert (child.stdout.readline(), child.stderr.readline()) == ("out\n", "err\n")
    (cluster.cwd / "release").touch()
    assert child.communicate(timeout=60) == ("end", "")


def test_output_past_the_cap_is_dropped_and_the_loss_stated(cluster):
    result = cluster.triga("run", "--log-limit", "1K", *sh("yes | head -c 1049600; touch ended"))
    assert result.stdout == "y\n" * 512
    assert "1 MiB of output was dropped" in result.stderr
    assert (cluster.cwd / "ended").exists()


def test_large_binary_input_comes_back_whole(cluster):
    data = random.Random(1).randbytes(5 * MIB + 1)
    assert cluster.triga("run", "--", "cat", input=data, text=False).stdout == data


def test_a_task_need_not_read_its_input(cluster):
    child = cluster.spawn("run", "--", "head", "-n1", stdin=subprocess.PIPE)
    child.stdin.write("first\nsecond\n")
    child.stdin.flush()
    wait_until(lambda: child.poll() is not None, "the job to end with its input still open")
    assert (child.returncode, child.stdout.read()) == (0, "first\n")
    assert cluster.wait(cluster.submit("--", "cat"))["state"] == "done"
