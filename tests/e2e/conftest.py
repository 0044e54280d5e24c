"""The fixtures that every test of whole programs shares. harness.py has the helpers."""

import pytest
from harness import REPOSITORY, Cluster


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


@pytest.fixture(scope="session")
def shared():
    """The folder of real models, photos and traces beside the checkout."""
    folder = REPOSITORY.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is missing")
    return folder
