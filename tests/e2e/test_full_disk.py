"""A daemon whose disk really fills, and its backups, on a host with several accounts."""

import os

from harness import AGENT, DAEMON, wait_until
from hosts import FOLDERS, USERS


def test_on_a_full_disk_new_jobs_are_refused_and_running_ones_go_on(lab):
    head, node = lab.add("head", disk_bytes=32 << 20), lab.add("node")
    head.start_daemon("--reserve", "8M")
    node.join(head.invite())
    node.start_agent("--allow-root")
    script = "touch /tmp/began; until [ -e /tmp/go ]; do sleep 0.05; done; echo x >> /tmp/ended"
    job = int(head.triga("submit", "--", "sh", "-c", script).stdout)
    wait_until(node.path("/tmp/began").exists)

    head.fill_disk()
    assert "free some space" in head.triga("submit", "--", "true", status=1).stderr
    assert "new jobs are refused" in head.triga("doctor", status=1).stdout
    head.restart(DAEMON)
    node.path("/tmp/go").touch()
    wait_until(node.path("/tmp/ended").exists)

    head.free_disk()
    head.triga("wait", job)
    head.triga("run", "--", "true")
    assert node.path("/tmp/ended").read_text() == "x\n" and node.is_running(AGENT)
    assert "triga.db is sound" in head.triga("doctor", status=None).stdout


def test_a_node_with_a_full_disk_fails_no_job(lab):
    head, node = lab.add("head"), lab.add("node", disk_bytes=16 << 20)
    head.start_daemon()
    node.join(head.invite())
    node.start_agent("--allow-root")
    node.fill_disk()
    jobs = [int(head.triga("submit", "--no-rerun", "--", "true").stdout) for _ in range(3)]
    wait_until(lambda: "its disk is full" in head.triga("doctor", status=None).stdout)
    node.free_disk()
    head.triga("wait", *jobs)


def test_backups_are_for_admins_and_a_failed_one_leaves_nothing(lab):
    head = lab.add("head", disk_bytes=32 << 20)
    head.start_daemon("--reserve", "8M")
    folder = ("--dir", FOLDERS[DAEMON])
    assert "only root" in head.triga("backup", *folder, "copy", user="ada", status=1).stderr

    disk = FOLDERS[DAEMON].parent
    head.fill_disk(spare_bytes=8192)
    assert "full" in head.triga("backup", disk / "copy", status=1).stderr
    assert not list(head.path(disk).glob("copy*"))

    head.triga("backup", "/tmp/copy")
    head.triga("restore", "--dir", "/home/bob", "/tmp/copy")
    owners = {os.stat(path).st_uid for path in head.home("bob").rglob("*")}
    assert owners == {USERS["bob"]}
