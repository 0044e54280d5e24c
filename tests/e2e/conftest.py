"""The fixtures that every test of whole programs shares. harness.py has the helpers."""

import contextlib
import signal

import pytest
from harness import REPOSITORY, Cluster
from hosts import Lab, why_no_hosts

# A shell ignores these for a job in the background, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
for ignored in (signal.SIGQUIT, signal.SIGHUP):
    signal.signal(ignored, signal.SIG_DFL)


@pytest.fixture
def idle_cluster(tmp_path):
    """A private cluster with nothing started, for tests that start the services themselves."""
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(idle_cluster):
    """A private cluster after `triga up --cpus 2`."""
    idle_cluster.up()
    return idle_cluster


@pytest.fixture
def daemon(idle_cluster):
    """A private cluster with a daemon and no agent."""
    idle_cluster.start_daemon()
    return idle_cluster


@pytest.fixture
def lab(tmp_path):
    """A switch to which the test adds hosts."""
    if reason := why_no_hosts():
        pytest.skip(reason)
    with contextlib.closing(Lab(tmp_path)) as lab:
        yield lab


@pytest.fixture(scope="session")
def shared():
    """The folder of real models, photos and traces beside the checkout."""
    folder = REPOSITORY.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is missing")
    return folder
