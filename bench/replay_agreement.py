"""Runs a mixed workload on a live cluster, replays its triga.db, and compares the two.

Usage: replay_agreement.py BUILD_FOLDER. The jobs only sleep, and the GPUs are declared and not
real, so any machine will do. Exits 1 if the mean completion times differ by more than the target.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

from cluster import private_cluster

JOBS = 80
MEAN_GAP_S = 0.2
TARGET = 0.15
NODES = ["1:cpu=2", "1:cpu=2,gpu=2,model=quick"]

EITHER = ["--on", "cpu", "--on", "gpu"]
FASTER_ON_A_GPU = 'test "$TRIGA_DEVICE" = gpu && exec sleep 0.3; exec sleep 1.2'
KINDS = [
    ["--name", "short", "--", "sleep", "0.1"],
    ["--name", "wide", "--on", "cpu=2", "--", "sleep", "0.6"],
    ["--name", "train", "--on", "gpu", "--", "sleep", "1.1"],
    ["--name", "either", *EITHER, "--", "sh", "-c", FASTER_ON_A_GPU],
    ["--name", "sweep", "--array", "1-6", "--", "sleep", "0.{index}"],
]


def run_workload(triga: Path) -> float:
    """Returns the mean completion time."""
    rng = random.Random(1)
    jobs: list[str] = []
    for _ in range(JOBS):
        after = ["--after", jobs[-1]] if jobs and rng.random() < 0.1 else []
        submit: list[str | Path] = [triga, "submit", *after, *rng.choice(KINDS)]
        jobs.append(subprocess.check_output(submit, text=True).strip())
        time.sleep(rng.expovariate(1 / MEAN_GAP_S))
    subprocess.run([triga, "wait", *jobs], check=True, capture_output=True)
    shown = [json.loads(subprocess.check_output([triga, "show", "--json", job])) for job in jobs]
    return float(mean(job["ended_at"] - job["submitted_at"] for job in shown))


def start_gpu_node(build: Path, folder: Path) -> subprocess.Popen[bytes]:
    ready, signaller = os.pipe()
    flags = ["--server", f"ipc://{folder}/trigad.sock", "--dir", str(folder / "gpus")]
    flags += ["--name", "gpus", "--cpus", "2", "--device", "gpu:model=quick,count=2"]
    agent = subprocess.Popen(
        [build / "bin/triga-agent", *flags, "--ready-fd", str(signaller)],
        pass_fds=[signaller],
        stderr=subprocess.DEVNULL,
    )
    os.close(signaller)
    with open(ready, "rb") as pipe:
        if not pipe.read(1):
            sys.exit("the second agent did not start")
    return agent


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    triga = build / "bin/triga"
    with private_cluster(triga, build) as folder, start_gpu_node(build, folder) as agent:
        try:
            live_s = run_workload(triga)
        finally:
            agent.terminate()
        policy = json.loads(subprocess.check_output([triga, "policy", "show", "--json"]))["name"]
        flags = ["--policy", policy, "--json", "--nodes", *NODES]
        replay = json.loads(
            subprocess.check_output([triga, "sim", "replay", folder / "triga.db", *flags])
        )

    error = replay["mean_completion_s"] / live_s - 1
    print(f"Mean completion time of {replay['jobs']} mixed jobs under {policy}")
    print(f"  live        {live_s:7.3f} s")
    print(f"  replayed    {replay['mean_completion_s']:7.3f} s")
    print(f"  difference  {error:+8.1%} (target: within {TARGET:.0%})")
    return 0 if abs(error) <= TARGET and replay["jobs"] == JOBS else 1


if __name__ == "__main__":
    sys.exit(main())
