"""What a cluster adds to inference, beside the bare worker on the same cores.

Exits 1 if a target is missed.

The inputs are copies of the folder's JPEGs of up to 128 KiB. Each has a slightly different
quantisation table, so that the store can share neither inputs nor outputs. Every run of many
inputs has a new cluster, and so starts cold.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from cluster import private_cluster, spawn_times

CORES = 2  # as private_cluster() offers
LARGEST_PHOTO_BYTES = 128 * 1024
LATENCY_ROUNDS = 8

Command = list[str | Path]


@dataclass
class Usage:
    wall_s: float
    cpu_s: dict[str, float] = field(default_factory=dict)  # by program
    peak_mib: dict[str, float] = field(default_factory=dict)
    job_s: float = 0  # from submission to the last result


@dataclass
class Bench:
    build: Path
    model: Path
    folder: Path

    @property
    def triga(self) -> Path:
        return self.build / "bin/triga"

    @property
    def worker(self) -> Path:
        return self.build / "bin/triga-worker"

    def out(self, wanted: bool) -> Command:
        return ["--out", tempfile.mkdtemp(dir=self.folder)] if wanted else []


def write_inputs(photos: Path, folder: Path, count: int) -> list[Path]:
    """Returns a folder for each core, with an equal share of the inputs."""
    originals = [path.read_bytes() for path in sorted(photos.glob("*.jpg"))]
    originals = [data for data in originals if len(data) <= LARGEST_PHOTO_BYTES]
    shares = [folder / f"{count}-{core}" for core in range(CORES)]
    for share in shares:
        share.mkdir()
    for number in range(count):
        data = bytearray(originals[number // CORES % len(originals)])
        table = data.rindex(b"\xff\xdb") + 5
        for place, digit in enumerate(f"{number:06}"[::-1]):
            data[table + place] += int(digit)
        (shares[number % CORES] / f"{number}.jpg").write_bytes(data)
    return shares


def run_together(*commands: Command) -> Usage:
    """GNU time reports, since a child of this process would inherit its peak memory."""
    os.sync()
    start = time.perf_counter()
    children = [
        subprocess.Popen(
            ["time", "--format=%U %S %M", *command],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        for command in commands
    ]
    reports = [child.communicate()[1] for child in children]
    wall_s = time.perf_counter() - start
    if any(child.returncode != 0 for child in children):
        sys.exit("".join(reports))
    figures = [[float(word) for word in report.split()[-3:]] for report in reports]
    name = Path(commands[0][0]).name
    cpu_s = sum(user_s + system_s for user_s, system_s, _ in figures)
    return Usage(wall_s, {name: cpu_s}, {name: max(kib for _, _, kib in figures) / 1024})


def add_process_tree(usage: Usage, pid: int) -> None:
    process = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    name = status["Name"].strip()
    ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:15]
    cpu_s = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    usage.cpu_s[name] = usage.cpu_s.get(name, 0) + cpu_s
    peak_mib = int(status.get("VmHWM", "0").split()[0]) / 1024
    usage.peak_mib[name] = max(usage.peak_mib.get(name, 0), peak_mib)
    for child in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split():
        add_process_tree(usage, int(child))


def run_bare(bench: Bench, shares: list[Path], with_out: bool) -> Usage:
    """The quicker of one worker on all the cores, and a worker for each."""
    command: Command = [bench.worker, "infer", bench.model]
    one = run_together([*command, *shares, f"--threads={CORES}", *bench.out(with_out)])
    each = run_together(*([*command, share, *bench.out(with_out)] for share in shares))
    return min(one, each, key=lambda usage: usage.wall_s)


def run_through_triga(bench: Bench, shares: list[Path], with_out: bool) -> Usage:
    with private_cluster(bench.triga, bench.folder) as cluster:
        usage = run_together([bench.triga, "infer", bench.model, *shares, *bench.out(with_out)])
        for service in ("trigad", "triga-agent"):
            add_process_tree(usage, int((cluster / f"{service}.pid").read_text()))
        (job,) = json.loads(subprocess.check_output([bench.triga, "jobs", "--all", "--json"]))
    usage.job_s = job["ended_at"] - job["submitted_at"]
    return usage


def report_rate(bench: Bench, shares: list[Path], count: int, with_out: bool) -> tuple[bool, Usage]:
    bare = run_bare(bench, shares, with_out)
    ours = run_through_triga(bench, shares, with_out)
    print(f"{count:,} JPEGs on {CORES} cores, {'with' if with_out else 'without'} --out")
    for name, usage in (("bare worker", bare), ("triga infer", ours)):
        parts = ", ".join(f"{key} {1e6 * cpu_s / count:.0f}" for key, cpu_s in usage.cpu_s.items())
        print(f"  {name}  {count / usage.wall_s:8.0f} a second; µs of CPU for each: {parts}")
    print(f"  ratio        {bare.wall_s / ours.wall_s:8.2f} (target: 0.90 or more)")
    outside_s = ours.wall_s - ours.job_s
    print(
        f"  job alone    {bare.wall_s / ours.job_s:8.2f} (less {outside_s:.1f} s to store inputs)"
    )
    print(f"  by CPU time  {sum(bare.cpu_s.values()) / sum(ours.cpu_s.values()):8.2f}")
    return bare.wall_s / ours.wall_s >= 0.90, ours


def report_throughput(bench: Bench, photos: Path, count: int) -> bool:
    shares = write_inputs(photos, bench.folder, count)
    met_without, _ = report_rate(bench, shares, count, False)
    met_with, many = report_rate(bench, shares, count, True)
    few = run_through_triga(bench, write_inputs(photos, bench.folder, count // 5), True)
    print(f"Peak memory in MiB, for {count // 5:,} and {count:,} inputs")
    for name, mib in many.peak_mib.items():
        print(f"  {name:15} {few.peak_mib[name]:6.1f} {mib:6.1f}")
    return met_without and met_with


def time_command(command: Command) -> float:
    """From spawn to exit, without the pipes and polling that subprocess would add."""
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    environment = dict(os.environ)
    start = time.perf_counter()
    pid = os.posix_spawn(command[0], tuple(command), environment, file_actions=silence)
    if os.waitpid(pid, 0)[1] != 0:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start


def report_latency(bench: Bench, photos: Path) -> bool:
    """Each job has a photo that the store has not seen."""
    timer = bench.build / "bench/time-spawns"
    shares = write_inputs(photos, bench.folder, 25 * LATENCY_ROUNDS)
    inputs = [path for share in shares for path in share.iterdir()]
    os.sync()
    in_cluster: list[float] = []
    in_command: list[float] = []
    kernel: list[float] = []
    with private_cluster(bench.triga, bench.folder):
        for number, path in enumerate(inputs, 1):
            command_s = time_command([bench.triga, "infer", bench.model, path])
            job = json.loads(subprocess.check_output([bench.triga, "show", "--json", str(number)]))
            in_command.append(command_s - job["runtime_s"])
            in_cluster.append(job["ended_at"] - job["submitted_at"] - job["runtime_s"])
            kernel.append(job["runtime_s"])
        empty = spawn_times(timer, bench.triga, "run", "--", "true")
    print(f"A warm job of one photo, over {len(inputs)} jobs: median and quickest, in ms")
    for name, times in [
        ("decoding and kernels", kernel),
        ("added, from submission to result (target: under 5)", in_cluster),
        ("added, from spawn to exit of triga", in_command),
        ("triga run -- true, for comparison", empty),
    ]:
        print(f"  {name:52} {1e3 * median(times):6.2f} {1e3 * min(times):6.2f}")
    return median(in_cluster) < 0.005


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["throughput", "latency"])
    parser.add_argument("build", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    build = arguments.build.resolve()
    with tempfile.TemporaryDirectory(dir=build) as folder:
        bench = Bench(build, arguments.model, Path(folder))
        if arguments.measure == "latency":
            return 0 if report_latency(bench, arguments.photos) else 1
        return 0 if report_throughput(bench, arguments.photos, arguments.count) else 1


if __name__ == "__main__":
    sys.exit(main())
