"""Three hosts with an agent each, one of which also has the daemon.

Every service keeps its state on a small tmpfs, and reads its clock through libfaketime. Run it in
a mount namespace of its own, so that nothing outlasts it.
"""

import collections
import contextlib
import errno
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import AGENT, BIN, DAEMON, Cluster, kill_and_wait, read_proc, wait_until, words

HOSTS = ("head", "left", "right")
HEAD = HOSTS[0]
NODE_TIMEOUT_S = 3
PORT = 7447


def run(*command):
    subprocess.run(words(command), check=True, stdout=subprocess.DEVNULL)


def mount_tmpfs(folder, size):
    folder.mkdir(exist_ok=True)
    run("mount", "-t", "tmpfs", "-o", f"size={size},mode=755", "tmpfs", folder)


class Service:
    def __init__(self, testbed, host, program, size, *flags):
        self.testbed = testbed
        self.name = f"{program} on {host}"
        self.folder = testbed.root / f"{host}-{program}"
        self.command = testbed.on(host, BIN / program, "--dir", self.folder, *flags)
        self.clock = self.folder.with_suffix(".clock")
        self.process = None
        mount_tmpfs(self.folder, size)
        self.set_clock(0)

    def start(self):
        environment = self.testbed.env | {
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(self.clock),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
        }
        with self.folder.with_suffix(".log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def set_clock(self, offset_s):
        draft = self.clock.with_suffix(".draft")
        draft.write_text(f"{offset_s:+d}\n")
        draft.replace(self.clock)

    @contextlib.contextmanager
    def full_disk(self):
        filler = self.folder / "filler"
        with filler.open("wb") as file:
            while (free := shutil.disk_usage(self.folder).free) > 0:
                try:
                    os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, free)
                except OSError as error:
                    assert error.errno == errno.ENOSPC  # The service took some meanwhile.
        yield
        filler.unlink()


class Testbed(Cluster):
    def __init__(self, root):
        super().__init__(root)
        self.work = self.cwd
        self.ledger = self.root / "ledger"
        self.job_mark = f"CHAOS_JOB_OF={self.root}"
        self.holders = {}

    def __enter__(self):
        try:
            self.connect_hosts()
            self.start_services()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for holder in self.holders.values():
            holder.kill()
        while leftovers := self.processes() | self.job_processes():
            for pid in leftovers:
                kill_and_wait(pid)
        for folder in filter(Path.is_mount, self.root.iterdir()):
            run("umount", "--lazy", folder)

    def on(self, host, *command):
        return words(["nsenter", "-n", "-t", self.holders[host].pid, *command])

    def connect_hosts(self):
        mount_tmpfs(Path("/dev/shm"), "64M")
        run("ip", "link", "add", "switch", "up", "type", "bridge")
        for number, host in enumerate(HOSTS, 1):
            holder = subprocess.Popen(["unshare", "-n", "sleep", "7200"])
            self.holders[host] = holder
            wait_until(lambda: read_proc(holder.pid, "comm") == b"sleep\n")
            run(
                "ip",
                "link",
                "add",
                host,
                "up",
                "type",
                "veth",
                "peer",
                "name",
                "eth0",
                "netns",
                holder.pid,
            )
            run(*self.on(host, "ip", "address", "add", f"10.0.0.{number}/24", "dev", "eth0"))
            run(*self.on(host, "ip", "link", "set", "eth0", "up"))
            run(*self.on(host, "ip", "link", "set", "lo", "up"))
            self.set_reachable(host, True)

    def set_reachable(self, host, reachable):
        run("ip", "link", "set", host, *(["master", "switch"] if reachable else ["nomaster"]))

    def start_services(self):
        self.root.chmod(0o755)
        self.ledger.touch()
        self.ledger.chmod(0o666)
        flags = ("--listen", f"10.0.0.1:{PORT}", "--node-timeout", f"{NODE_TIMEOUT_S}s")
        self.daemon = Service(self, HEAD, DAEMON, "192M", *flags, "--reserve", "16M")
        self.socket = self.daemon.folder / "trigad.sock"
        self.env["TRIGA_DIR"] = str(self.daemon.folder)
        self.daemon.start()
        wait_until(self.socket.exists, "the daemon")

        line = super().triga("invite").stdout.strip()
        self.agents = {}
        for host in HOSTS:
            flags = ("--cpus", 8, "--no-shared-folders", "--run-as", "nobody")
            agent = self.agents[host] = Service(self, host, AGENT, "32M", *flags)
            run(*self.on(host, BIN / AGENT, "join", line, "--dir", agent.folder, "--name", host))
            agent.start()
        line = super().triga("invite", "--user", "nobody").stdout.strip()
        self.triga("login", line).check_returncode()

    def triga(self, *args):
        """As a user on the last host."""
        return subprocess.run(
            self.on(HOSTS[-1], BIN / "triga", *args),
            env={"HOME": self.root, "PATH": os.environ["PATH"], "TRIGA_TEST_ROOT": self.root},
            cwd=self.work,
            capture_output=True,
            text=True,
        )

    def note(self, text):
        with (self.root / "faults.log").open("a") as log:
            print(time.strftime("%F %T"), text, file=log)

    def runs(self):
        lines = map(str.split, self.ledger.read_text().splitlines())
        return collections.Counter((name, int(task)) for name, task in lines)

    def job_processes(self):
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        mark = self.job_mark.encode()
        return {pid for pid in pids if mark in read_proc(pid, "environ").split(b"\0")}

    def stop_services(self):
        """Yields a sentence for each that does not end in good order."""
        for service in (*self.agents.values(), self.daemon):
            service.signal(signal.SIGTERM)
            if status := service.process.wait(60):
                yield f"{service.name} ended with status {status}"

    def keep_database(self):
        for file in self.daemon.folder.glob("triga.db*"):
            shutil.copy(file, self.root)
        return self.root / "triga.db"
