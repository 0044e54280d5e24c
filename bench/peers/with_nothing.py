"""The floor: a loop of posix_spawn and waitpid for each slot, and no scheduler."""

import subprocess
import time
from pathlib import Path

from system import SLOTS, TRUE, System


class Floor(System):
    def start_slots(self) -> None:
        """There is nothing to start."""

    def time_array(self, tasks: int) -> float:
        command: list[str | Path] = [self.build / "bench/time-spawns", str(tasks // SLOTS), TRUE]
        start = time.perf_counter()
        loops = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(SLOTS)]
        if any(loop.wait() != 0 for loop in loops):
            raise RuntimeError("a loop failed")
        return time.perf_counter() - start

    def new_client(self) -> list[str | Path]:
        return [TRUE]
