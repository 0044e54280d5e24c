"""Checks that includes point one way between components.

Usage: check_includes.py FILE...   (paths from the repository's root, which is the current folder)
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# What each component may include, besides itself and common.
ALLOWED: dict[str, set[str]] = {
    "agents/devices": set(),
    "agents/infer": {"agents/devices"},
    "agents/node": {"agents/devices", "proto"},
    "agents/rl": {"agents/devices"},
    "agents/worker": {"agents/infer", "agents/rl", "proto"},
    "cli": {"proto"},
    "common": set(),
    "daemon/core": {"policies"},
    "daemon/server": {"daemon/core", "db", "policies", "proto"},
    "dashboard": {"db"},
    "db": set(),
    "policies": set(),
    "proto": set(),
    "sim": {"daemon/core", "db", "policies"},
    "sim/board": {"agents/devices"},
}
UNRESTRICTED = {"bench", "examples", "tests"}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def component_of(path: str) -> str | None:
    """The innermost component that holds the path."""
    return next((str(f) for f in PurePosixPath(path).parents if str(f) in ALLOWED), None)


def objection(component: str, header: str, quoted: bool) -> str | None:
    if ".." in PurePosixPath(header).parts:
        return f"name {header} by its path from the repository's root"
    target = component_of(header)
    if target is None:
        is_ours = quoted or Path(header).exists()
        return f"{header} is not the path of a component's header" if is_ours else None
    if target not in {component, "common", *ALLOWED[component]}:
        return f"{component} may not include {header}, which belongs to {target}"
    return None


def problems_in(path: str) -> Iterator[str]:
    if PurePosixPath(path).parts[0] in UNRESTRICTED:
        return
    component = component_of(path)
    if component is None:
        yield f"{path}: belongs to no component; add one to the table in {sys.argv[0]}"
        return
    for number, line in enumerate(Path(path).read_text(encoding="utf-8").splitlines(), start=1):
        include = INCLUDE.match(line)
        if include and (problem := objection(component, include[2], include[1] == '"')):
            yield f"{path}:{number}: {problem}"


def main(paths: list[str]) -> int:
    if not paths:
        print(__doc__, file=sys.stderr)
        return 2
    problems = [problem for path in paths for problem in problems_in(path)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
