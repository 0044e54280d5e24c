"""`triga doctor` finds what is wrong, and says what to do."""

import shutil
import subprocess

from harness import AGENT, BIN, DAEMON, wait_until
from wire import ScriptedNode


def troubles(cluster, status):
    report = cluster.json("doctor", status=status)
    assert report["ok"] == (status == 0)
    return [f for f in report["findings"] if f["status"] in ("warning", "problem")]


def said(findings, check):
    return " ".join(f"{f['text']} {f['fix']}" for f in findings if f["check"] == check)


def test_a_healthy_cluster_passes_every_check(cluster):
    passed = {f["check"] for f in cluster.json("doctor")["findings"] if f["status"] == "ok"}
    assert passed > {"programs", "daemon", "disk", "folder", "permissions", "database"}
    assert passed > {"nodes", "devices", "jobs"}
    assert "0 problems" in cluster.triga("doctor").stdout


def test_it_names_sick_devices_absent_nodes_and_stuck_jobs(cluster):
    gpu = {"name": "gpu0", "type": "gpu", "fault": "it fell off the bus"}
    node = ScriptedNode(cluster, "sick", devices=[gpu], version="0.0.1")
    job = cluster.submit("--on", "cpu=999", "--", "true")
    cluster.kill(AGENT)
    wait_until(lambda: "triga-agent runs there" in said(troubles(cluster, 1), "nodes"))
    found = troubles(cluster, 1)
    node.close()
    assert "gpu0 of node sick is unhealthy: it fell off the bus" in said(found, "devices")
    assert "0.0.1" in said(found, "nodes")
    assert f"too big for every node, such as job {job}" in said(found, "jobs")


def test_it_names_a_full_disk(idle_cluster):
    idle_cluster.start_daemon("--reserve", "100000T")
    assert "new jobs are refused" in said(troubles(idle_cluster, 1), "disk")


def test_without_a_daemon_it_still_checks_the_folder_and_the_database(cluster):
    cluster.triga("run", "--", "true")
    cluster.triga("down")
    assert [finding["check"] for finding in troubles(cluster, 1)] == ["daemon"]

    database = cluster.folder / "triga.db"
    database.chmod(0o644)
    with database.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 8192)
    found = troubles(cluster, 1)
    assert f"chmod 600 {database}" in said(found, "permissions")
    assert "triga restore" in said(found, "database")


def test_it_names_missing_and_mismatched_programs(idle_cluster):
    folder = idle_cluster.cwd
    shutil.copy(BIN / "triga", folder)
    for program in (AGENT, DAEMON):
        (folder / program).write_text(f"#!/bin/sh\necho {program} 0.0.1\n")
        (folder / program).chmod(0o755)
    report = subprocess.run(
        [folder / "triga", "doctor"], env=idle_cluster.env, capture_output=True, text=True
    )
    assert report.returncode == 1
    assert "says 'trigad 0.0.1'" in report.stdout and "triga-shepherd is missing" in report.stdout
