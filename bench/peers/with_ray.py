"""Ray, on one node. As a program, this is a new driver that has one task run."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import ray
from gavel import GPUS_PER_MODEL, MODELS, Job
from system import (
    FOLDER,
    SLOTS,
    TRUE,
    GpuSystem,
    sample,
    spawn,
    spawn_and_wait,
    timed,
    wait_until,
)

PORT = 6380
REDIS_PORT = 6379
WARM_WORKERS = 64  # about as many jobs as run at once
HEAD_START_S = 0.25  # for each model over the next slower one, lest the two race

# Spend nothing on what only the dashboard shows, and keep workers once they have started.
TUNING = {
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_timeline": "0",
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_idle_worker_killing_time_threshold_ms": "3600000",
    "PYTHONPATH": str(Path(__file__).parent),
}


def run_once(claim: Path, command: list[str], environment: dict[str, str]) -> None:
    try:
        claim.mkdir()
    except FileExistsError:
        return
    subprocess.run(command, env=os.environ | environment, check=True)


def meet_other_workers() -> None:
    (FOLDER / f"worker{os.getpid()}").touch()
    wait_until(lambda: len(list(FOLDER.glob("worker*"))) >= WARM_WORKERS, "Ray's workers", 1, 900)


remote_meeting = ray.remote(meet_other_workers)
remote_command = ray.remote(spawn_and_wait)
remote_claim = ray.remote(run_once)


def connect() -> None:
    ray.init(address=f"127.0.0.1:{PORT}", _node_ip_address="127.0.0.1", log_to_driver=False)


def run_tasks(count: int) -> None:
    ray.get([remote_command.remote(TRUE) for _ in range(count)])


class Ray(GpuSystem):
    array_tasks = 3000
    model_number = "$MODEL_NUMBER"

    def start(self, *flags: str) -> None:
        os.environ.update(TUNING)
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--head", f"--port={PORT}"]
        command += ["--node-ip-address=127.0.0.1", "--include-dashboard=false"]
        command += [f"--num-cpus={SLOTS}", "--num-gpus=0", "--object-store-memory=100000000"]
        subprocess.run([*command, *flags], stdin=subprocess.DEVNULL, check=True)
        connect()

    def start_slots(self) -> None:
        self.start()

    def time_array(self, tasks: int) -> float:
        return timed(lambda: run_tasks(tasks))

    def new_client(self) -> list[str | Path]:
        return [sys.executable, __file__]

    def time_connected(self) -> list[float]:
        return sample(lambda: run_tasks(1))

    def start_gpus(self, speed_up: float) -> None:
        self.start(f"--resources={json.dumps(dict.fromkeys(MODELS, GPUS_PER_MODEL))}")
        ray.get([remote_meeting.options(num_cpus=0).remote() for _ in range(WARM_WORKERS)])

    def submit(self, job: Job, command: list[str], environment: dict[str, str]) -> None:
        """A task cannot ask for one resource or another. So the job queues for every model, the
        fastest first, and runs where it is served first; the other tasks return at once."""
        claim = FOLDER / f"claim{environment['JOB_NUMBER']}"

        def queue_for(model: str) -> None:
            if not claim.exists():
                number = {"MODEL_NUMBER": str(list(MODELS).index(model))}
                task = remote_claim.options(num_cpus=0, resources={model: job.gpus})
                task.remote(claim, command, environment | number)

        for place, model in enumerate(job.seconds):
            threading.Timer(place * HEAD_START_S, queue_for, [model]).start()


class WithRedis(Ray):
    def start_slots(self) -> None:
        flags = ["--bind", "127.0.0.1", "--port", str(REDIS_PORT)]
        spawn("redis-server", *flags, "--appendonly", "yes", "--appendfsync", "always")
        wait_until(
            lambda: subprocess.getoutput(f"redis-cli -p {REDIS_PORT} ping") == "PONG", "Redis"
        )
        os.environ["RAY_REDIS_ADDRESS"] = f"127.0.0.1:{REDIS_PORT}"
        self.start()


if __name__ == "__main__":
    connect()
    run_tasks(1)
