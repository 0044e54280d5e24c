import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("check_includes.py")


def check(root, path, line):
    (root / path).parent.mkdir(parents=True)
    (root / path).write_text(f"#include <sys/stat.h>\n{line}\n")
    return subprocess.run([sys.executable, SCRIPT, path], cwd=root, capture_output=True, text=True)


@pytest.mark.parametrize(
    "path, header",
    [
        ("cli/main.c", "proto/job.pb-c.h"),
        ("db/store.c", "common/error.h"),
        ("agents/rl/envs/a.c", "agents/rl/env.h"),
        ("sim/board/a.c", "agents/devices/board.h"),
        ("tests/unit/a.c", "daemon/server/a.h"),
        ("bench/a.c", "cli/a.h"),
    ],
)
def test_allowed(tmp_path, path, header):
    result = check(tmp_path, path, f'#include "{header}"')
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "path, line, complaint",
    [
        ("policies/a.c", '#include "daemon/core/a.h"', ":2: policies may not include"),
        ("daemon/core/a.h", "  #  include <db/store.h>", ":2: daemon/core may not include"),
        ("common/a.c", '#include "proto/job.pb-c.h"', ":2: common may not include"),
        ("sim/a.c", '#include "agents/devices/a.h"', ":2: sim may not include"),
        ("sim/board/a.c", '#include "db/store.h"', ":2: sim/board may not include"),
        ("cli/a.c", '#include "cli/../db/store.h"', "from the repository's root"),
        ("cli/a.c", '#include "tests/unit/a.h"', "not the path of a component's header"),
        ("misc/a.c", "", "belongs to no component"),
    ],
)
def test_refused(tmp_path, path, line, complaint):
    result = check(tmp_path, path, line)
    assert result.returncode == 1
    assert result.stderr.startswith(path) and complaint in result.stderr
