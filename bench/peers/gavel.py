"""Gavel's traces and their cluster, for replaying with real processes."""

import gzip
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

MODELS = {"v100": 1.0, "p100": 0.8, "k80": 0.25}  # with their nominal speeds
GPUS_PER_MODEL = 40


@dataclass(frozen=True)
class Job:
    program: str  # a file name for the network, its batch size and the number of GPUs
    steps: int
    gpus: int
    arrival_s: float
    seconds: dict[str, float]  # on each model that can run it

    def sped_up(self, factor: float) -> "Job":
        seconds = {model: time / factor for model, time in self.seconds.items()}
        return replace(self, arrival_s=self.arrival_s / factor, seconds=seconds)


def read_trace(folder: Path, name: str) -> list[Job]:
    """Leaves out the jobs that the speed table lacks, as the simulator does."""
    table = json.loads(gzip.decompress((folder / "simulation_throughputs.json.gz").read_bytes()))
    jobs = []
    with gzip.open(folder / f"msr/{name}.trace.gz", "rt") as lines:
        for line in lines:
            kind, _, _, _, steps, arrival, gpus = line.split("\t")
            key = repr((kind, int(gpus)))
            speeds = {model: table[model].get(key, {}).get("null") for model in MODELS}
            seconds = {model: int(steps) / speed for model, speed in speeds.items() if speed}
            if seconds:
                program = "-".join(re.findall(r"\w+", f"{kind} on {gpus}"))
                jobs.append(Job(program, int(steps), int(gpus), float(arrival), seconds))
    return sorted(jobs, key=lambda job: job.arrival_s)
