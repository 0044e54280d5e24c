"""install-packages.sh, with stand-ins for the tools that would change this machine.

tests/fresh-machine.sh runs it with the real ones.
"""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "packaging/install-packages.sh"
LIST = "# build comment\nbuild gcc\nbuild libz-dev\n\ntest pytest\nlint tidy\n"


@pytest.fixture
def install(tmp_path):
    def run(*, statuses, uid=0, sudo=False, apt="true"):
        tools = {
            "id": f"echo {uid}",
            "dpkg-query": f"printf '{statuses}'",
            "apt-get": apt and f'echo "apt-get $*"; {apt}',
            "sudo": sudo and 'printf "sudo "; exec "$@"',
        }
        for name, body in tools.items():
            if body:
                (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
                (tmp_path / name).chmod(0o755)
        for name in ["awk", "dirname", "env", "grep", "sed", "sort"]:
            (tmp_path / name).symlink_to(shutil.which(name))
        (tmp_path / "debian-packages.txt").write_text(LIST)
        command = [shutil.copy(SCRIPT, tmp_path), "build", "test"]
        return subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)

    return run


def test_nothing_happens_when_all_is_there(install):
    result = install(statuses=r"installed gcc\ninstalled libz-dev\ninstalled pytest\n", uid=1000)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("uid, prefix", [(0, "apt-get"), (1000, "sudo apt-get")])
def test_only_missing_packages_are_named_and_installed(install, uid, prefix):
    statuses = r"installed gcc-12\nconfig-files pytest\ninstalled libz-dev\n"
    result = install(statuses=statuses, uid=uid, sudo=True)
    said, update, installation = result.stdout.splitlines()
    assert result.returncode == 0
    assert said.endswith(": gcc pytest")
    assert update.startswith(prefix) and update.endswith("update")
    assert installation.startswith(prefix) and installation.endswith("recommends gcc pytest")


def test_a_failed_installation_fails(install):
    assert install(statuses=r"installed gcc\n", apt="exit 100").returncode == 100


def test_without_sudo_the_command_is_given(install):
    result = install(statuses=r"installed gcc\n", uid=1000)
    assert result.returncode == 1
    assert "apt-get install libz-dev pytest" in result.stderr


def test_another_system_is_told_what_it_needs(install):
    result = install(statuses="", apt=None)
    assert result.returncode == 0
    assert "not Debian or Ubuntu" in result.stderr and "gcc libz-dev pytest" in result.stderr
