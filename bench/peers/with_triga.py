"""triga, with its defaults: every submission and result is synced before it is acknowledged."""

import json
import os
import time
from pathlib import Path

from gavel import GPUS_PER_MODEL, MODELS, Job
from system import FOLDER, MOST_SAMPLES, PAUSE_S, SLOTS, TRUE, GpuSystem, run, spawn, wait_until

CLUSTER = FOLDER / "cluster"
SOCKET = CLUSTER / "trigad.sock"
WAIT_BOUND_S = 14 * 24 * 3600  # in the trace's time, as in the simulator


class Triga(GpuSystem):
    policy = "rl"
    model_number = f"$((${{CUDA_VISIBLE_DEVICES%%,*}} / {GPUS_PER_MODEL}))"

    def triga(self, *arguments: str) -> str:
        return run(self.build / "bin/triga", *arguments)

    def start_slots(self) -> None:
        os.environ["TRIGA_DIR"] = str(CLUSTER)
        self.triga("up", "--cpus", str(SLOTS))

    def time_array(self, tasks: int) -> float:
        start = time.perf_counter()
        job = self.triga("submit", "--array", f"1-{tasks}", "--", TRUE).strip()
        self.triga("wait", job)
        return time.perf_counter() - start

    def new_client(self) -> list[str | Path]:
        return [self.build / "bin/triga", "run", "--", TRUE]

    def time_connected(self) -> list[float]:
        timer = self.build / "bench/time-connected"
        lines = run(timer, f"ipc://{SOCKET}", str(1 + MOST_SAMPLES), f"{PAUSE_S}s", TRUE).split()
        return [float(line) for line in lines[1:]]

    def start_gpus(self, speed_up: float) -> None:
        os.environ["TRIGA_SERVER"] = f"ipc://{SOCKET}"
        flags = [f"--policy={self.policy}", f"--wait-bound={WAIT_BOUND_S / speed_up:.3f}s"]
        spawn(self.build / "bin/trigad", f"--dir={CLUSTER}", *flags)
        wait_until(SOCKET.exists, "trigad")
        for number, model in enumerate(MODELS):
            self.add_node(number, model)

    def add_node(self, number: int, model: str) -> None:
        """Waits for it, because fifo prefers the nodes that joined first."""
        gpus = f"count={GPUS_PER_MODEL},index={number * GPUS_PER_MODEL}"
        flags = [f"--server=ipc://{SOCKET}", f"--dir={FOLDER / model}", f"--name={model}"]
        flags += [f"--cpus={GPUS_PER_MODEL}"]
        flags += [f"--device=gpu:model={model},speed={MODELS[model]},{gpus}"]
        spawn(self.build / "bin/triga-agent", *flags)
        wait_until(lambda: len(json.loads(self.triga("nodes", "--json"))) > number, model)

    def submit(self, job: Job, command: list[str], environment: dict[str, str]) -> None:
        flags = [f"--on=gpu={job.gpus},model={model}" for model in job.seconds]
        flags += [f"--env={name}={value}" for name, value in environment.items()]
        self.triga("submit", *flags, "--", *command)


class Fifo(Triga):
    policy = "fifo"
