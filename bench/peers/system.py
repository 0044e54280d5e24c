"""What the benchmarks ask of a scheduler.

A system lives in namespaces of its own (isolation.py) and dies with them, so nothing here stops it.
"""

import math
import os
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gavel import Job

FOLDER = Path("/run")  # the system's scratch folder, and its current one
TRUE = "/bin/true"
SLOTS = 2
CLAIMED_SLOTS = 64  # on the same two cores, by a tuned peer whose slots would idle between passes

PAUSE_S = 0.1  # before each timed job, so that it meets an idle cluster
MOST_SAMPLES = 15
SAMPLING_S = 2

services: list[subprocess.Popen[bytes]] = []


@dataclass
class System(ABC):
    build: Path

    array_tasks = 10_000  # or fewer, where that would take long

    @abstractmethod
    def start_slots(self) -> None:
        """Returns once SLOTS are ready for work."""

    @abstractmethod
    def time_array(self, tasks: int) -> float:
        """From submission until the client knows that every task has succeeded."""

    @abstractmethod
    def new_client(self) -> list[str | Path]:
        """A command that has TRUE run, and exits with its status."""

    def time_connected(self) -> list[float]:
        """Submission to result for a client that is connected already, if there is such a one."""
        return []


class GpuSystem(System):
    model_number: str  # expands, in a job's bash, to the place in MODELS of the GPUs that it got

    @abstractmethod
    def start_gpus(self, speed_up: float) -> None:
        """Returns once GPUS_PER_MODEL of each of MODELS are ready for work."""

    @abstractmethod
    def submit(self, job: Job, command: list[str], environment: dict[str, str]) -> None:
        """Queues the job. Only a system that is given hints may look at its times."""


def size_class(job: Job) -> int:
    """From 0, rising by one as the job's true GPU time doubles. Small jobs should go first."""
    return max(0, round(math.log2(min(job.seconds.values()) * job.gpus * 100)))


def spawn(*command: str | Path, **environment: str) -> None:
    """For a service, which should never end."""
    env = os.environ | environment
    services.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, env=env))


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)


def spawn_and_wait(*command: str | Path) -> None:
    """As run(), for what is timed: subprocess would add a good part of a millisecond."""
    _, status = os.waitpid(os.posix_spawn(command[0], command, os.environb), 0)
    if status != 0:
        raise RuntimeError(f"{command[0]} failed")


def wait_until(
    condition: Callable[[], object], what: str, every_s: float = 0.2, patience_s: float = 300
) -> None:
    deadline = time.monotonic() + patience_s
    while not condition():
        if any(service.poll() is not None for service in services):
            raise RuntimeError(f"a service ended during the wait for {what}")
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(every_s)


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def sample(action: Callable[[], object]) -> list[float]:
    """Leaves out the first run, which fills caches."""
    action()
    seconds: list[float] = []
    while len(seconds) < MOST_SAMPLES and sum(seconds) < SAMPLING_S:
        time.sleep(PAUSE_S)
        seconds.append(timed(action))
    return seconds
