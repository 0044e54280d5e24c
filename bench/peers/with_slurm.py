"""Slurm, without an accounting database."""

import math
import os
import subprocess
import time
from pathlib import Path

from gavel import GPUS_PER_MODEL, MODELS, Job
from system import CLAIMED_SLOTS, FOLDER, SLOTS, TRUE, GpuSystem, run, size_class, spawn, wait_until

CONFIGURATION = f"""
ClusterName=bench
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={FOLDER}/munge.sock
StateSaveLocation={FOLDER}/state
SlurmdSpoolDir={FOLDER}/spool-%n
SlurmctldPidFile={FOLDER}/slurmctld.pid
SlurmdPidFile={FOLDER}/slurmd-%n.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
GresTypes=card
"""

# Schedule at every chance, and log little. Backfill looks an hour ahead, so a job without a limit
# holds nothing up: whatever fits starts.
TUNING = """
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,\
default_queue_depth=1000,bf_interval=1,bf_continue,bf_window=60,bf_resolution=10,\
bf_max_job_test=1000,bf_max_time=30
PriorityType=priority/multifactor
SlurmctldDebug=error
SlurmdDebug=error
"""

SBATCH = ["sbatch", "--parsable", "--output=/dev/null"]


class Default(GpuSystem):
    array_tasks = 8
    tuning = ""
    claimed_slots = SLOTS
    model_number = "${SLURMD_NODENAME#n}"

    def start(self, nodes: list[str]) -> None:
        host = "NodeAddr=127.0.0.1 NodeHostname=localhost"
        lines = [f"NodeName=n{i} {host} Port={17000 + i} {node}" for i, node in enumerate(nodes)]
        lines.append("PartitionName=batch Nodes=ALL Default=YES State=UP\n")
        (FOLDER / "slurm.conf").write_text(CONFIGURATION + self.tuning + "\n".join(lines))
        (FOLDER / "gres.conf").write_text(f"Name=card Count={GPUS_PER_MODEL} Flags=CountOnly\n")
        (FOLDER / "munge.key").write_bytes(os.urandom(128))
        (FOLDER / "munge.key").chmod(0o600)
        os.environ["SLURM_CONF"] = str(FOLDER / "slurm.conf")

        files = [f"--{kind}-file={FOLDER}/munge.{kind}" for kind in ("key", "pid", "seed")]
        spawn("munged", "--foreground", "--force", f"--socket={FOLDER}/munge.sock", *files)
        wait_until((FOLDER / "munge.sock").exists, "munged")
        spawn("slurmctld", "-D")
        for number in range(len(nodes)):
            spawn("slurmd", "-D", "-N", f"n{number}")
        wait_until(lambda: subprocess.getoutput("sinfo -h -o %t") == "idle", "Slurm's nodes")

    def start_slots(self) -> None:
        self.start([f"CPUs={self.claimed_slots}"])

    def time_array(self, tasks: int) -> float:
        """Polls, because `sbatch --wait` looks only every few seconds."""
        start = time.perf_counter()
        job = run(*SBATCH, f"--array=1-{tasks}", f"--wrap=exec {TRUE}").strip()
        wait_until(lambda: not run("squeue", "-h", "-j", job), "the array", every_s=0.1)
        seconds = time.perf_counter() - start
        if run("squeue", "-h", "-tall", "-j", job, "-o%T").split() != ["COMPLETED"] * tasks:
            raise RuntimeError("a task failed")
        return seconds

    def new_client(self) -> list[str | Path]:
        return ["/usr/bin/srun", TRUE]

    def start_gpus(self, speed_up: float) -> None:
        """A `gpu` needs a device file, so they are counted as `card`. Low weights fill first."""
        node = f"CPUs={GPUS_PER_MODEL} Gres=card:{GPUS_PER_MODEL}"
        self.start([f"{node} Weight={1 + number}" for number in range(len(MODELS))])

    def hints(self, job: Job) -> list[str]:
        return []

    def submit(self, job: Job, command: list[str], environment: dict[str, str]) -> None:
        """The variables are inherited: naming any in --export costs each job a login shell."""
        flags = [f"--gres=card:{job.gpus}", *self.hints(job)]
        barred = [f"n{number}" for number, model in enumerate(MODELS) if model not in job.seconds]
        if barred:
            flags.append(f"--exclude={','.join(barred)}")
        os.environ.update(environment)
        run(*SBATCH, *flags, *command)


class Tuned(Default):
    array_tasks = 256
    tuning = TUNING
    claimed_slots = CLAIMED_SLOTS


class Hinted(Tuned):
    def hints(self, job: Job) -> list[str]:
        """A limit is whole minutes, which says little here, so the size sets the priority too."""
        minutes = math.ceil((max(job.seconds.values()) + 5) / 60)
        return [f"--time={minutes}", f"--priority={100 - size_class(job)}"]
