"""Runs libFuzzer targets from their seeds. `make fuzz` and `make fuzz-long` call it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import REPOSITORY, seeds_for


def fuzz(target, options):
    """Returns whether it found nothing."""
    corpus = options.build / ("corpus" if options.keep else "scratch") / target
    findings = options.build / "findings"
    if not options.keep:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds_for(target)):
        (corpus / f"seed-{number}").write_bytes(seed)

    flags = {
        "seed": options.seed,
        "runs": options.runs,
        "max_total_time": options.seconds,
        "timeout": 60,
        "rss_limit_mb": 3072,  # The largest image that is allowed takes about a gigabyte.
        "artifact_prefix": f"{findings}/{target}-",
    }
    command = [options.build / "fuzzers" / target, *(f"-{k}={v}" for k, v in flags.items()), corpus]
    run = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, errors="replace")
    done = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", run.stderr, re.MULTILINE)
    if run.returncode == 0 and done:
        print(f"{target:16} {done[1]:>9} inputs, {done[2]:>5} edges", flush=True)
        return True
    report = [line for line in run.stderr.splitlines() if not re.match(r"#\d+\t|INFO", line)]
    print(f"{target} FAILED:", *report, sep="\n", flush=True)
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, required=True, help="for each target, at most")
    parser.add_argument("--runs", type=int, default=-1, help="likewise")
    parser.add_argument("--seed", type=int, default=0, help="0 picks one")
    parser.add_argument("--keep", action="store_true", help="grow the corpus of earlier runs")
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("targets", nargs="+")
    options = parser.parse_args()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda name: fuzz(name, options), options.targets))) else 1


if __name__ == "__main__":
    sys.exit(main())
