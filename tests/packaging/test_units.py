"""The units and configuration files, as install-service.sh writes them for a package."""

import os
import shutil
import subprocess

import pytest
from harness import BIN, REPOSITORY

SERVICES = ["trigad", "triga-agent", "triga-dashboard"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def install_service(root, service):
    script = root / "usr/share/triga/systemd/install-service.sh"
    result = run(script, service, env=os.environ | {"DESTDIR": str(root)})
    assert result.returncode == 0, result.stderr


@pytest.fixture
def root(tmp_path):
    shutil.copytree(REPOSITORY / "packaging/systemd", tmp_path / "usr/share/triga/systemd")
    (tmp_path / "usr/bin").mkdir()
    for service in SERVICES:
        (tmp_path / "usr/bin" / service).symlink_to(BIN / service)
        install_service(tmp_path, service)
    return tmp_path


def test_systemd_finds_no_fault_in_the_units(root):
    units = sorted((root / "lib/systemd/system").iterdir())
    assert len(units) == 4
    for unit in units:  # The programs must exist.
        unit.write_text(unit.read_text().replace("=/usr/bin/triga", f"={root}/usr/bin/triga"))
    result = run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", *units)
    assert result.returncode == 0, result.stderr
    assert "triga" not in result.stderr


@pytest.mark.parametrize("service", ["trigad", "triga-dashboard"])
def test_the_unprivileged_services_are_well_confined(root, service):
    unit = root / f"lib/systemd/system/{service}.service"
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("service", SERVICES)
def test_the_shipped_file_is_valid_and_whole(root, service):
    """test_config.py checks that what a service prints has every option."""
    path = root / f"etc/triga/{service}.yaml"
    assert run(BIN / service, "--config", path, "--print-config").stdout == path.read_text()
    check = run(BIN / service, "--config", path, "--check")
    assert check.returncode == 0, check.stderr


def test_an_edited_file_is_kept(root):
    path = root / "etc/triga/trigad.yaml"
    path.write_text("dir: /srv/triga\n")
    install_service(root, "trigad")
    assert path.read_text() == "dir: /srv/triga\n"
