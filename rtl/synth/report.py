"""Prints the resources and the timing proxy from the log of xcup.ys, and holds them to budgets."""

import argparse
import re
import sys
from pathlib import Path

# The LUTs that a cell occupies, logic or not (UG574).
LUTS = {f"LUT{inputs}": 1 for inputs in range(1, 7)} | {
    "INV": 1,
    "SRL16E": 1,
    "SRLC32E": 1,
    "RAM64X1S": 1,
    "RAM64X1D": 2,
    "RAM128X1D": 4,
    "RAM32M": 4,
    "RAM64M": 4,
    "RAM32M16": 8,
    "RAM64M8": 8,
}
COSTS: dict[str, dict[str, float]] = {
    "dsp": {"DSP48E2": 1},
    "lut": {**LUTS},
    "ff": {"FDRE": 1, "FDSE": 1},
    "bram": {"RAMB36E2": 1, "RAMB18E2": 0.5},
}
FREE = {"BUFG", "IBUF", "OBUF", "CARRY4", "CARRY8", "MUXF7", "MUXF8", "MUXF9"}
NAMES = {"dsp": "DSP48E2", "lut": "LUT", "ff": "FF", "bram": "BRAM36", "ps": "timing proxy, ps"}


def measure(log: str) -> dict[str, float]:
    table = log.rpartition("Number of cells:")[2].partition("\n\n")[0]
    cells = {name: int(count) for name, count in re.findall(r"^ +(\S+) +(\d+)$", table, re.M)}
    latest = re.search(r"Latest arrival time in '.*' is (\d+)", log)
    if not cells or not latest:
        sys.exit("the log has no table of cells or no timing; did Yosys finish?")
    if unknown := cells.keys() - FREE.union(*COSTS.values()):
        sys.exit(f"add these cells to the tables in {sys.argv[0]}: {', '.join(sorted(unknown))}")

    used = {
        resource: sum(cost * cells.get(cell, 0) for cell, cost in costs.items())
        for resource, costs in COSTS.items()
    }
    return used | {"ps": int(latest[1])}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    for resource, name in NAMES.items():
        parser.add_argument(f"--{resource}", type=int, required=True, help=f"budget: {name}")
    arguments = vars(parser.parse_args())

    used = measure(arguments["log"].read_text(encoding="utf-8"))
    missed = [resource for resource in NAMES if used[resource] > arguments[resource]]
    for resource, name in NAMES.items():
        verdict = "MISSED" if resource in missed else "met"
        print(f"{name:46} {used[resource]:12g}  <= {arguments[resource]:<9} {verdict}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
