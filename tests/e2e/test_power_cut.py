"""The real daemon loses nothing that it acknowledged when its unsynced writes are dropped."""

import random

import pytest
from harness import BIN, DAEMON
from wire import Peer

SECTOR_BYTES = 512


def cut_power(cluster, rng, survival):
    """Each sector that was written but not synced reaches the disk with that probability."""
    cluster.kill(DAEMON)
    (cluster.folder / "triga.db-shm").unlink()
    for name in ("triga.db", "triga.db-wal"):
        file, synced = cluster.folder / name, cluster.folder / f"{name}.synced"
        written = file.read_bytes()
        disk = bytearray(synced.read_bytes() if synced.exists() else b"")
        for at in range(0, len(written), SECTOR_BYTES):
            if rng.random() < survival:
                disk += bytes(max(at - len(disk), 0))
                disk[at : at + SECTOR_BYTES] = written[at : at + SECTOR_BYTES]
        file.write_bytes(disk)
        synced.write_bytes(disk)


def start(cluster, **variables):
    plain = cluster.env
    cluster.env = plain | {"LD_PRELOAD": str(BIN.parent / "lib/power-cut.so"), **variables}
    cluster.start_daemon()
    cluster.env = plain


def submit_until_cut(cluster, rng, round_number, survival):
    """Cuts the power with requests in flight. Returns the acknowledged jobs' names, by id."""
    peer = Peer(cluster)
    acknowledged = {}

    def send():
        name = f"{round_number}.{peer.last_id + 1}".encode()
        peer.send(submit={"argv": [b"true", b"x" * 100_000], "name": name})

    for _ in range(4):
        send()
    for _ in range(rng.randint(5, 20)):
        reply = peer.receive()
        acknowledged[reply.submitted.job] = f"{round_number}.{reply.id}"
        send()
    cut_power(cluster, rng, survival)
    peer.close()
    return acknowledged


def lost(cluster, acknowledged):
    names = {job["id"]: job["name"] for job in cluster.json("jobs", "--all")}
    return {job for job, name in acknowledged.items() if names.get(job) != name}


def test_no_acknowledged_job_is_lost(idle_cluster):
    cluster, rng, acknowledged = idle_cluster, random.Random(1), {}
    start(cluster)
    for round_number in range(6):
        batch = submit_until_cut(cluster, rng, round_number, survival=round_number % 2 / 2)
        assert not batch.keys() & acknowledged.keys()
        acknowledged |= batch
        start(cluster)
        assert not lost(cluster, acknowledged)
    assert (cluster.folder / "triga.db").stat().st_size > 1 << 20, "no checkpoint was exercised"
    findings = cluster.json("doctor", status=None)["findings"]
    assert [f["status"] for f in findings if f["check"] == "database"] == ["ok"]
    cluster.kill(DAEMON)


@pytest.mark.parametrize("level", ["OFF", "NORMAL"])
def test_with_less_syncing_the_same_check_fails(idle_cluster, level):
    start(idle_cluster, POWER_CUT_SYNCHRONOUS=level)
    acknowledged = submit_until_cut(idle_cluster, random.Random(1), 0, survival=0)
    start(idle_cluster)
    assert lost(idle_cluster, acknowledged) == acknowledged.keys()
