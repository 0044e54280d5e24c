"""Runs a trial where it can reach nothing: a network with only loopback, a scratch folder in place
of /run, and a process tree that dies with it."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from system import FOLDER

UNSHARE = ["unshare", "--net", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"]

# Slurm's name look-ups fail unless some address other than 127.0.0.1 is configured. The shell stays
# as process 1, to reap orphans.
PREPARE = f"""
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo
    hostname localhost
    mount --no-mtab --bind . {FOLDER}
    cd {FOLDER}
    "$@"
    exit
"""

# Without these and the file, Ray asks cloud metadata services even with statistics off.
RAY_BOOTSTRAP_CONFIG = "provider: {type: local}\n"
RAY_OFFLINE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "TPU_ACCELERATOR_TYPE": "none",
    "TPU_NAME": "none",
    "TPU_WORKER_ID": "0",
}

ENVIRONMENT = RAY_OFFLINE | {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": str(FOLDER),
    "TMPDIR": str(FOLDER),
    "PYTHONDONTWRITEBYTECODE": "1",
}


class Trial:
    """The other end of trial.py."""

    def __init__(self, process: subprocess.Popen[str], log: Path) -> None:
        self.process = process
        self.log = log

    def read_line(self) -> str:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            ending = self.log.read_text(errors="replace")[-3000:]
            raise RuntimeError(f"{self.process.args!r} failed:\n{ending}")
        return line

    def begin(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()


@contextlib.contextmanager
def isolated_trial(build: Path, *arguments: object) -> Iterator[Trial]:
    """The folder is under the build folder, since /tmp may be memory, where a sync is free."""
    if os.geteuid() != 0:
        sys.exit("Slurm and the namespaces need root. Run this with sudo.")
    trial = [sys.executable, Path(__file__).resolve().with_name("trial.py"), build, *arguments]
    with tempfile.TemporaryDirectory(dir=build) as name, open(f"{name}/log", "a") as log:
        Path(name, "ray_bootstrap_config.yaml").write_text(RAY_BOOTSTRAP_CONFIG)
        with subprocess.Popen(
            [*UNSHARE, "sh", "-ec", PREPARE, "sh", *map(str, trial)],
            cwd=name,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process:
            try:
                yield Trial(process, Path(log.name))
            finally:
                end_namespace(process)


def end_namespace(unshare: subprocess.Popen[str]) -> None:
    """Killing process 1, and not unshare, makes that wait until the whole tree is dead."""
    children = Path(f"/proc/{unshare.pid}/task/{unshare.pid}/children")
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for child in children.read_text().split():
            os.kill(int(child), signal.SIGKILL)
