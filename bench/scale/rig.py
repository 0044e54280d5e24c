"""A daemon with full durability, and swarms of nodes and users around it."""

import contextlib
import json
import os
import resource
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MIB = 1 << 20


def memory_bytes(pid: int, field: str) -> int:
    """`field` is VmRSS, or VmHWM for the most that it has been."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


class Rig:
    def __init__(self, build: Path, folder: Path, stack: contextlib.ExitStack) -> None:
        self.build = build
        self.folder = folder
        self.stack = stack
        self.environment = os.environ | {"TRIGA_SERVER": f"ipc://{folder}/trigad.sock"}
        self.daemon = self.start_daemon()

    def spawn(self, program: str, *arguments: object) -> subprocess.Popen[str]:
        command = [str(word) for word in (self.build / program, *arguments)]
        with (self.folder / "errors.log").open("a") as log:
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def fail(self, what: str) -> RuntimeError:
        return RuntimeError(f"{what}:\n{(self.folder / 'errors.log').read_text()[-1000:]}")

    def await_line(self, process: subprocess.Popen[str]) -> None:
        if not (process.stdout and process.stdout.readline()):
            raise self.fail(f"{process.args!r} ended")

    def start_daemon(self) -> subprocess.Popen[str]:
        options = ["--listen=127.0.0.1:0", "--node-timeout=10m", "--ready-fd=1"]
        daemon = self.spawn("bin/trigad", f"--dir={self.folder}", *options)
        self.await_line(daemon)
        return daemon

    def add_nodes(
        self, count: int, cpus: int, gpus: int, link: str = "tls"
    ) -> subprocess.Popen[str]:
        nodes = self.spawn("bench/swarm-nodes", self.folder, count, cpus, gpus, link)
        self.await_line(nodes)
        return nodes

    def start_users(self, jobs: int, kind: str) -> subprocess.Popen[str]:
        return self.spawn("bench/swarm-users", self.folder, "user", jobs, kind)

    def submit_all(self, jobs: int, kind: str) -> None:
        if self.start_users(jobs, kind).wait() != 0:
            raise self.fail("submitting failed")

    def triga(self, *arguments: object) -> str:
        command = [str(word) for word in (self.build / "bin/triga", *arguments)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=True
        ).stdout

    def show(self, job: int) -> Any:
        return json.loads(self.triga("show", "--json", job))

    def query(self, database: str, sql: str, *values: object) -> list[Any]:
        address = f"file:{self.folder / database}?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as db:
            return db.execute(sql, values).fetchall()

    def await_empty_queue(self) -> None:
        while self.query("triga.db", "SELECT 1 FROM jobs WHERE ended_at IS NULL LIMIT 1"):
            time.sleep(0.1)

    def daemon_cpu_s(self) -> float:
        """Of all its threads, but not of the children that refit the cost model."""
        fields = Path(f"/proc/{self.daemon.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def is_refitting(self) -> bool:
        pid = self.daemon.pid
        return bool(Path(f"/proc/{pid}/task/{pid}/children").read_text().strip())


@contextlib.contextmanager
def new_rig(build: Path) -> Iterator[Rig]:
    """The folder is under the build folder, since /tmp may be memory, where a sync is free."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory(dir=build) as folder, contextlib.ExitStack() as stack:
        yield Rig(build, Path(folder), stack)
