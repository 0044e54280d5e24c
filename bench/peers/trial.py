"""Starts one system and measures it, inside the namespaces of isolation.py.

Usage: trial.py BUILD_FOLDER MODULE.CLASS speed
       trial.py BUILD_FOLDER MODULE.CLASS live GAVEL_FOLDER TRACE MINUTES FIRST_JOBS

The last line of standard output is the result, as JSON. A live trial prints a line when its cluster
is ready, and begins when its input is closed.
"""

import contextlib
import json
import os
import pkgutil
import socket
import sys
from pathlib import Path
from typing import TextIO

from gavel import read_trace
from replay import Replay
from system import SLOTS, GpuSystem, System, sample, spawn_and_wait


def cpu_s() -> float:
    """Of every process in the namespace, and of those that they have waited for."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            ticks += sum(map(int, stat.read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def measure_speed(system: System) -> object:
    system.start_slots()
    system.time_array(SLOTS)  # Ray starts its workers on demand.
    client = system.new_client()
    new_client_s = sample(lambda: spawn_and_wait(*client))
    connected_s = system.time_connected()
    cpu_before_s = cpu_s()
    array_s = system.time_array(system.array_tasks)
    return {
        "tasks_per_s": [system.array_tasks / array_s],
        "cpu_per_task_s": [(cpu_s() - cpu_before_s) / system.array_tasks],
        "new_client_s": new_client_s,
        "connected_s": connected_s,
    }


def measure_live(system: GpuSystem, arguments: list[str], parent: TextIO) -> float:
    folder, trace, minutes, first_jobs = arguments
    jobs = read_trace(Path(folder), trace)[: int(first_jobs) or None]
    speed_up = jobs[-1].arrival_s / (60 * float(minutes))
    system.start_gpus(speed_up)
    print("ready", file=parent, flush=True)
    sys.stdin.read()
    return speed_up * Replay(system, [job.sped_up(speed_up) for job in jobs]).mean_completion_s()


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This has a network. Use `make bench-peers` or `make bench-live`.")
    build, name, kind, *arguments = sys.argv[1:]
    with open(os.dup(1), "w") as parent:
        os.dup2(2, 1)  # Whatever the system prints goes to the log.
        system = pkgutil.resolve_name(name)(Path(build))
        is_live = kind == "live"
        result = measure_live(system, arguments, parent) if is_live else measure_speed(system)
        print(json.dumps(result), file=parent)


if __name__ == "__main__":
    main()
