"""A private cluster of the real programs, and ways to wait for it without fixed sleeps."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TRIGA_BIN", REPOSITORY / "build/bin")).resolve()
DAEMON = "trigad"
AGENT = "triga-agent"
TIMEOUT_S = 60

SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|runtime error: ")


def wait_until(condition, what="the condition", timeout_s=TIMEOUT_S):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_s} s in vain for {what}"
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 0.05)
    return value


def read_proc(pid, name):
    """Empty if the process has gone or is somebody else's."""
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def state_and_parent(pid):
    fields = read_proc(pid, "stat").rpartition(b")")[2].split()
    return (fields[0], int(fields[1])) if fields else (b"X", 0)


def is_alive(pid):
    """A zombie is dead once its last thread has gone, and with it its files and locks."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return False
    return len(threads) > 1 or state_and_parent(pid)[0] not in (b"Z", b"X")


def kill_and_wait(pid, signum=signal.SIGKILL):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signum)
    wait_until(lambda: not is_alive(pid), f"process {pid} to end")


def words(args):
    return [arg if isinstance(arg, bytes) else str(arg) for arg in args]


def run_program(name, *args, status=0, **options):
    """Runs one of triga's programs to its end, and checks its exit status."""
    defaults = dict(capture_output=True, text=True, timeout=5 * TIMEOUT_S)
    done = subprocess.run(words([BIN / name, *args]), **(defaults | options))
    assert done.returncode == status, f"{name} exited with {done.returncode}:\n{done.stderr}"
    return done


def worker(*args, **options):
    return run_program("triga-worker", *args, **options)


class Cluster:
    """Everything lives under `root`: the cluster in `folder`, the user's directory in `cwd`."""

    def __init__(self, root):
        self.root = Path(root)
        self.folder = self.root / "cluster"
        self.cwd = self.root / "work"
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.socket = self.folder / "trigad.sock"
        self.address = f"ipc://{self.socket}"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("TRIGA_")}
        self.env.update(TRIGA_DIR=str(self.folder), TRIGA_TEST_ROOT=str(self.root))
        self.env.update(XDG_CACHE_HOME=str(self.root / "cache"))
        self._children = []
        self._logs = {self.folder / f"{DAEMON}.log", self.folder / f"{AGENT}.log"}

    # The command line

    def spawn(self, *args, env=None, **options):
        """Starts triga and returns its Popen. In `env`, a value of None removes the variable."""
        merged = {k: str(v) for k, v in {**self.env, **(env or {})}.items() if v is not None}
        pipe = subprocess.PIPE
        defaults = dict(cwd=self.cwd, text=True, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe)
        child = subprocess.Popen(words([BIN / "triga", *args]), env=merged, **(defaults | options))
        self._children.append(child)
        return child

    def triga(self, *args, status=0, input=None, timeout_s=TIMEOUT_S, **options):
        """Runs triga to its end and checks its exit status, unless `status` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        child = self.spawn(*args, **options)
        stdout, stderr = child.communicate(input, timeout_s)
        self._children.remove(child)
        assert status in (None, child.returncode), (
            f"triga {words(args)} exited with {child.returncode}, not {status}:\n{stderr}"
        )
        return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)

    def json(self, command, *args, **options):
        return json.loads(self.triga(command, "--json", *args, **options).stdout)

    def submit(self, *args, **options):
        """submit("--on", "gpu", "--", "sleep", 1) returns the job's id."""
        return int(self.triga("submit", *args, **options).stdout)

    def show(self, job):
        return self.json("show", job)

    def wait(self, job):
        """Waits for the job to end, however it does, and returns what `show` says."""
        assert self.triga("wait", job, status=None).returncode in (0, 1)
        return self.show(job)

    def wait_for_state(self, job, state):
        wait_until(lambda: self.show(job)["state"] == state, f"job {job} to be {state}")

    # The services

    def up(self, *flags):
        """Starts whichever of the daemon and the first agent is not running."""
        self.triga("up", *(flags or ("--cpus", 2)))

    def pid(self, service, folder=None):
        return int((Path(folder or self.folder) / f"{service}.pid").read_text())

    def kill(self, service, folder=None, signum=signal.SIGKILL):
        """Returns once the service is dead. `folder` picks an agent that add_agent() made."""
        kill_and_wait(self.pid(service, folder), signum)

    def restart(self, service):
        """SIGKILL, then a plain `triga up`. A daemon comes back without its extra flags."""
        self.kill(service)
        self.triga("up")

    def start_daemon(self, *flags):
        """Starts trigad alone, as in start_daemon("--node-timeout", "2s")."""
        self._start_service(DAEMON, self.folder, flags)

    def add_agent(self, folder_name, *flags):
        """Starts an agent in root/folder_name, again if it was there before; returns the folder."""
        folder = self.root / folder_name
        self._start_service(AGENT, folder, ["--server", self.address, *flags])
        return folder

    def log(self, service, folder=None):
        return (Path(folder or self.folder) / f"{service}.log").read_text(errors="replace")

    def _start_service(self, service, folder, flags):
        folder.mkdir(mode=0o700, exist_ok=True)
        log_path = folder / f"{service}.log"
        self._logs.add(log_path)
        ready, signaller = os.pipe()
        with open(log_path, "ab") as log:
            child = subprocess.Popen(
                words([BIN / service, "--dir", folder, "--ready-fd", signaller, *flags]),
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[signaller],
                start_new_session=True,
            )
        self._children.append(child)
        os.close(signaller)
        with open(ready, "rb") as pipe:
            assert pipe.read(1), f"{service} did not start:\n{self.log(service, folder)}"

    # The end

    def processes(self):
        """The live processes that this cluster started, and their descendants."""
        mark = os.fsencode(f"TRIGA_TEST_ROOT={self.root}")
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        parents = {pid: state_and_parent(pid)[1] for pid in pids}
        found = {pid for pid in pids if mark in read_proc(pid, "environ").split(b"\0")}
        while children := {pid for pid in pids if parents[pid] in found} - found:
            found |= children
        return {pid for pid in found if is_alive(pid)}

    def close(self):
        """Stops everything, and fails if a sanitizer complained in a service's log."""
        try:
            self.triga("down", "--cancel", status=None)
            for child in self._children:
                child.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(5)
        finally:
            while leftovers := self.processes():
                for pid in leftovers:
                    kill_and_wait(pid)
            for child in self._children:
                with child:  # closes its pipes and reaps it
                    pass
        for path in filter(Path.exists, self._logs):
            text = path.read_text(errors="replace")
            assert not SANITIZER_REPORT.search(text), f"{path}:\n{text}"
