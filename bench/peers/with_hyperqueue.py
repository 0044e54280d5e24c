"""HyperQueue, as its Python package has it: no `hq` program, no journal, no resources but cores.

As a program, this is a node if given FOLDER and CORES. Otherwise it is a client with one task.
"""

import signal
import sys
from pathlib import Path

from gavel import GPUS_PER_MODEL, MODELS, Job
from hyperqueue.cluster import LocalCluster, WorkerConfig
from hyperqueue.ffi.client import ClientConnection
from hyperqueue.ffi.protocol import JobDescription, ResourceRequest, TaskDescription
from system import (
    CLAIMED_SLOTS,
    FOLDER,
    SLOTS,
    TRUE,
    GpuSystem,
    sample,
    size_class,
    spawn,
    timed,
    wait_until,
)

SERVER = FOLDER / "node0"
CURRENT = "hq-current"  # the link by which workers and clients find a server


class Unfinished(Exception):
    pass


def describe(
    command: list[str],
    tasks: int = 1,
    cores: int = 1,
    priority: int = 0,
    environment: dict[str, str] | None = None,
) -> JobDescription:
    """Output is dropped, which spares HyperQueue two files for each task."""
    descriptions = [
        TaskDescription(
            id=number,
            args=command,
            cwd=None,
            stdout=None,
            stderr=None,
            stdin=None,
            env=environment or {},
            dependencies=[],
            task_dir=False,
            priority=priority,
            resource_request=[ResourceRequest(cpus=cores)],
            crash_limit=None,
        )
        for number in range(tasks)
    ]
    return JobDescription(name=None, tasks=descriptions, max_fails=0)


def has_succeeded(client: ClientConnection, job: int) -> bool:
    """The package's wait sleeps for a second between looks, so this leaves it after the first."""

    def look(jobs: dict[int, dict[str, int]]) -> None:
        if not jobs[job]["completed"]:
            raise Unfinished

    try:
        if client.wait_for_jobs([job], look):
            raise RuntimeError(client.get_failed_tasks([job]))
    except Unfinished:
        return False
    return True


def run_job(client: ClientConnection, description: JobDescription, every_s: float = 1e-4) -> None:
    job = client.submit_job(description)
    wait_until(lambda: has_succeeded(client, job), "the job", every_s)


class HyperQueue(GpuSystem):
    array_tasks = 3000
    model_number = "$NODE_NUMBER"
    client: ClientConnection

    def start(self, nodes: int, cores: int) -> None:
        for number in range(nodes):
            folder = FOLDER / f"node{number}"
            spawn(sys.executable, __file__, folder, str(cores), NODE_NUMBER=str(number))
            wait_until((folder / "ready").exists, "a worker")
        self.client = ClientConnection(str(SERVER))

    def start_slots(self) -> None:
        self.start(1, SLOTS)

    def time_array(self, tasks: int) -> float:
        description = describe([TRUE], tasks)
        return timed(lambda: run_job(self.client, description, every_s=0.02))

    def new_client(self) -> list[str | Path]:
        return [sys.executable, __file__]

    def time_connected(self) -> list[float]:
        description = describe([TRUE])
        return sample(lambda: run_job(self.client, description))

    def start_gpus(self, speed_up: float) -> None:
        """A core stands for a GPU."""
        self.start(len(MODELS), GPUS_PER_MODEL)

    def priority(self, job: Job) -> int:
        return 0

    def submit(self, job: Job, command: list[str], environment: dict[str, str]) -> None:
        self.client.submit_job(describe(command, 1, job.gpus, self.priority(job), environment))


class Tuned(HyperQueue):
    """A worker spawns from one thread, and gets work once in each pass of the scheduler."""

    def start_slots(self) -> None:
        self.start(SLOTS, CLAIMED_SLOTS // SLOTS)


class Hinted(HyperQueue):
    def priority(self, job: Job) -> int:
        return -size_class(job)


def be_node(folder: Path, cores: int) -> None:
    """Each worker has a process, so that its tasks inherit the node's number. The package starts a
    server beside it; all but the first stay unused."""
    folder.mkdir()
    cluster = LocalCluster(str(folder))
    if folder != SERVER:
        (folder / CURRENT).unlink()
        (folder / CURRENT).symlink_to((SERVER / CURRENT).resolve())
    cluster.start_worker(WorkerConfig(cores))
    (folder / "ready").touch()
    signal.pause()


if __name__ == "__main__":
    if sys.argv[1:]:
        be_node(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        run_job(ClientConnection(str(SERVER)), describe([TRUE]))
