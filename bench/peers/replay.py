"""Submits a trace's jobs as they fall due, and reads what the jobs themselves wrote down."""

import math
import time
from dataclasses import dataclass
from statistics import mean

from gavel import GPUS_PER_MODEL, MODELS, Job
from system import FOLDER, GpuSystem, wait_until

EVENTS = FOLDER / "events"
LATE_S = 60  # A job that is this late to start on an idle cluster, or to end, has been lost.

# The times travel in the environment, from which no scheduler learns.
PROGRAM = """#!/bin/bash
times=($JOB_SECONDS)
model={model_number}
echo "$JOB_NUMBER $model $EPOCHREALTIME" >>{events}
sleep "${{times[model]}}" && echo "$JOB_NUMBER $model $EPOCHREALTIME" >>{events}
"""


@dataclass
class Run:
    job: Job
    model: int
    started_at: float
    ended_at: float  # as foreseen, until it has ended
    has_ended: bool = False


def times_by_model(job: Job) -> list[float]:
    """A system that cannot keep a job off a model is let off with the job's longest other time."""
    return [job.seconds.get(model, max(job.seconds.values())) for model in MODELS]


def check_runs(runs: list[Run]) -> None:
    if any(not run.has_ended and run.ended_at + LATE_S < time.time() for run in runs):
        raise RuntimeError("a job was killed")
    for run in runs:
        beside = (
            other.job.gpus
            for other in runs
            if other.model == run.model
            and other.started_at <= run.started_at
            and (run.started_at < other.ended_at or not other.has_ended)
        )
        if sum(beside) > GPUS_PER_MODEL:
            raise RuntimeError("more GPUs were in use than were declared")


class Replay:
    def __init__(self, system: GpuSystem, jobs: list[Job]) -> None:
        self.system = system
        self.jobs = jobs
        self.submitted_at = 0.0  # of the latest job
        EVENTS.touch()
        for name in {job.program for job in jobs}:
            program = FOLDER / name
            program.write_text(PROGRAM.format(model_number=system.model_number, events=EVENTS))
            program.chmod(0o755)

    def submit_all(self, began_at: float) -> None:
        for number, job in enumerate(self.jobs):
            time.sleep(max(0, began_at + job.arrival_s - time.time()))
            times = " ".join(f"{seconds:.4f}" for seconds in times_by_model(job))
            command = [str(FOLDER / job.program), "--steps", str(job.steps)]
            self.system.submit(job, command, {"JOB_NUMBER": str(number), "JOB_SECONDS": times})
            self.submitted_at = time.time()

    def read_runs(self) -> list[Run]:
        runs: dict[str, Run] = {}
        for line in EVENTS.read_text().splitlines():
            number, model, at = line.split()
            if number not in runs:
                job = self.jobs[int(number)]
                end = float(at) + times_by_model(job)[int(model)]
                runs[number] = Run(job, int(model), float(at), end)
            elif runs[number].has_ended:
                raise RuntimeError("a job ran twice")
            else:
                runs[number].ended_at = float(at)
                runs[number].has_ended = True
        return list(runs.values())

    def have_all_started(self) -> bool:
        runs = self.read_runs()
        if len(runs) == len(self.jobs):
            return True
        if time.time() > max([self.submitted_at, *(run.ended_at for run in runs)]) + LATE_S:
            raise RuntimeError(f"the cluster is idle, but only {len(runs)} jobs have started")
        return False

    def mean_completion_s(self) -> float:
        """Returns when the last job has started: the scheduler has no say in what follows."""
        began_at = time.time()
        self.submit_all(began_at)
        wait_until(self.have_all_started, "the last job to start", every_s=2, patience_s=math.inf)
        runs = self.read_runs()
        check_runs(runs)
        return mean(run.ended_at - began_at - run.job.arrival_s for run in runs)
