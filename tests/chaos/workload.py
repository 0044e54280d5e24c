"""The jobs of a chaos run, and users who submit them whatever happens to the cluster."""

import contextlib
import time
from dataclasses import dataclass

from harness import wait_until
from testbed import JOB_MARK, LEDGER
from wire import Peer

PATIENCE_S = 300
BACKLOG = 100  # unfinished jobs at most, so that faults meet work at every stage

# What each kind does once it has noted its run. Two leave processes to be killed.
SCRIPTS = {
    "quick": "",
    "talking": 'echo "$0"',
    "slow": "sleep 0.3",
    "long": "sleep 4",
    "failing": "exit 3",
    "stray": "setsid sleep 3000 &",
    "cancelled": "sleep 3000",
    "array": "",
    "dependant": "",
    # A disk may fill under its own write, and that failure would be the job's, not triga's.
    "staged": 'test -s "$0.in" && until cat "$0.in" "$0.in" > out; do sleep 0.1; done',
}
WEIGHTS = (550, 250, 50, 5, 30, 20, 15, 20, 30, 30)


@dataclass
class Job:
    name: str
    kind: str
    tasks: int = 1
    id: int = 0  # once it is acknowledged
    parent: "Job | None" = None


def plan(count, rng):
    jobs = []
    for number, kind in enumerate(rng.choices(list(SCRIPTS), WEIGHTS, k=count)):
        job = Job(f"chaos-{number}", kind, tasks=rng.randint(2, 30) if kind == "array" else 1)
        if kind == "dependant" and jobs:
            job.parent = rng.choice(jobs[-20:])
        jobs.append(job)
    return jobs


class User:
    """Most jobs go over the local socket, to be quick; those with files, by the CLI and TLS."""

    def __init__(self, testbed):
        self.testbed = testbed
        self.peer = None

    def call(self, **request):
        """Repeats the request until the daemon answers with anything but a lack of space."""

        def attempt():
            try:
                self.peer = self.peer or Peer(self.testbed)
                reply = self.peer.call(**request)
            except (OSError, AssertionError):
                self.hang_up()
                return None
            if reply.HasField("error"):
                assert reply.error.code == reply.error.NO_SPACE, reply.error.message
                return None
            return reply

        return wait_until(attempt, f"an answer to {list(request)}", PATIENCE_S)

    def hang_up(self):
        if self.peer:
            with contextlib.suppress(OSError):
                self.peer.close()
        self.peer = None

    def unfinished(self):
        return self.call(list_jobs={}).jobs.jobs

    def command(self, job):
        note = f'echo "$0 $TRIGA_INDEX" >> {LEDGER}'
        return ["sh", "-c", f"{note}; {SCRIPTS[job.kind]}", job.name]

    def submit(self, job):
        spec = {
            "name": job.name.encode(),
            "argv": [word.encode() for word in self.command(job)],
            "environment": [JOB_MARK.encode()],
            "array": [{"first": 0, "last": job.tasks - 1}] if job.tasks > 1 else [],
            "after": [job.parent.id] if job.parent and job.parent.id else [],
        }
        job.id = self.call(key=job.name.encode(), submit=spec).submitted.job

    def submit_with_files(self, job):
        """Tries again after a refusal, but not if the CLI cannot tell what became of the job."""
        (self.testbed.work / f"{job.name}.in").write_text(job.name * 5000)
        options = ["--name", job.name, "--input", f"{job.name}.in", "--collect", "out"]

        def attempt():
            run = self.testbed.triga(
                "submit", *options, "--env", JOB_MARK, "--", *self.command(job)
            )
            job.id = int(run.stdout) if run.returncode == 0 else 0
            return job.id or "may have been accepted" in run.stderr

        wait_until(attempt, f"{job.name} to be accepted", PATIENCE_S)

    def cancel(self, job):
        self.call(key=f"cancel {job.name}".encode(), cancel={"job": job.id})

    def work_through(self, jobs, pool, on_progress):
        """Calls on_progress(n) after each job. Returns once every submission is over."""
        doomed, with_files = [], []
        for number, job in enumerate(jobs):
            if job.kind == "staged":
                with_files.append(pool.submit(self.submit_with_files, job))
            else:
                self.submit(job)
            if job.kind == "cancelled":
                doomed.append((time.monotonic() + 1, job))
            if number % 20 == 0:
                wait_until(lambda: self.has_room(doomed), "the queue to move", PATIENCE_S)
            on_progress(number + 1)
        for _, job in doomed:
            self.cancel(job)
        for submission in with_files:
            submission.result()

    def has_room(self, doomed):
        while doomed and doomed[0][0] < time.monotonic():
            self.cancel(doomed.pop(0)[1])
        return len(self.unfinished()) < BACKLOG
