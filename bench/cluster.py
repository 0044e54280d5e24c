"""A private cluster of two slots, and ways to time what runs on it."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ARRAY_TASKS = 10_000
RUNS_PER_ROUND = 25


@contextlib.contextmanager
def private_cluster(triga: Path, parent: Path) -> Iterator[Path]:
    """The folder is under the build folder, since /tmp may be memory, where a sync is free."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        os.environ.pop("TRIGA_SERVER", None)
        os.environ["TRIGA_DIR"] = folder
        subprocess.run([triga, "up", "--cpus", "2"], check=True, capture_output=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run([triga, "down", "--cancel"], check=True, capture_output=True)


def array_rate(triga: Path) -> float:
    start = time.perf_counter()
    submit: list[str | Path] = [triga, "submit", "--array", f"1-{ARRAY_TASKS}", "--", "/bin/true"]
    job = subprocess.check_output(submit, text=True).strip()
    subprocess.run([triga, "wait", job], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    tasks = json.loads(subprocess.check_output([triga, "show", "--json", job]))["tasks"]
    return int(tasks["done"]) / seconds


def spawn_times(timer: Path, *command: str | Path) -> list[float]:
    output = subprocess.check_output(
        [timer, str(RUNS_PER_ROUND), *command], stdin=subprocess.DEVNULL
    )
    return [float(line) for line in output.split()]
