"""Fair share, limits, reserved nodes and quarantine, with several users and scripted nodes."""

import datetime
import hashlib
import json
import os
import signal

import pytest
from harness import DAEMON, run_program, wait_until
from pytest import approx
from remote import RemoteNode, Site
from wire import message


def node_of(site, name, cpus=1):
    return RemoteNode(site, site.node_token(name), name, cpus=cpus, serves_everyone=True)


def submit(person, *flags):
    return int(person("submit", *flags, "--", "true").stdout)


def usage_of(cluster, name):
    return next(user for user in cluster.json("usage")["users"] if user["name"] == name)


def test_whoever_has_used_less_goes_first_even_after_a_restart(idle_cluster):
    site = Site(idle_cluster, "--user", "ada:weight=2")
    ada, bob, token = site.log_in("ada"), site.log_in("bob"), site.node_token("n")
    node = RemoteNode(site, token, "n", serves_everyone=True)
    submit(ada)
    (start,) = node.heard()
    assert usage_of(idle_cluster, "ada")["held"] == {"running": 1, "cpu": 1}
    node.finish(start)
    before = usage_of(idle_cluster, "ada")
    assert before["weight"] == 2 and before["used_s"]["cpu"] > 0 and before["recent_share"] > 0

    site.restart()
    after = usage_of(idle_cluster, "ada")
    assert after["used_s"] == before["used_s"]
    assert after["recent_share"] == approx(before["recent_share"], 0.01)
    hers, his = submit(ada), submit(bob)
    (start,) = RemoteNode(site, token, "n", serves_everyone=True).heard()
    assert start.job == his and hers < his
    assert "ada" in bob("usage").stdout


def test_limits_bind_users_and_groups_and_follow_a_reload(idle_cluster):
    config = idle_cluster.root / "trigad.yaml"
    lab = "group:\n  - lab: {members: ada bob, cpu: 3}\n"
    config.write_text(lab + "user:\n  - default: {queued: 2}\n  - ada: {CPU: 2}\n")
    site = Site(idle_cluster, "--config", config)
    ada, bob, node = site.log_in("ada"), site.log_in("bob"), node_of(site, "n", cpus=8)

    assert "limit of cpu=2" in ada("submit", "--on", "cpu=3", "true", status=2).stderr
    hers, his = submit(ada, "--array", "1-9"), submit(bob, "--array", "1-9")
    assert [start.job for start in node.heard()] == [hers, hers, his]
    assert "its user has a limit of cpu=2, with 2 in use" in ada("why", hers).stdout
    waiting = submit(bob)
    assert idle_cluster.show(waiting)["reason"] == "limit"
    assert "group lab has a limit of cpu=3" in bob("why", waiting).stdout
    assert "may have 2 unfinished jobs" in bob("submit", "true", status=2).stderr
    (group,) = idle_cluster.json("usage")["groups"]
    assert (group["held"]["cpu"], group["limits"], group["jobs"]) == (3, {"cpu": 3}, 3)

    config.write_text(lab.replace("3", "5"))
    os.kill(idle_cluster.pid(DAEMON), signal.SIGHUP)
    assert len(wait_until(node.heard)) == 2
    submit(bob)


def test_time_limits_have_a_default_and_a_maximum(idle_cluster):
    site = Site(
        idle_cluster, "--default-time", "1h", "--max-time", "1d", "--user", "bob:max-time=1m"
    )
    ada, bob, node = site.log_in("ada"), site.log_in("bob"), node_of(site, "n", cpus=2)
    hers = submit(ada)
    submit(bob)
    assert [start.spec.time_limit_s for start in node.heard()] == [3600, 60]
    assert "the most that user ada" in ada("submit", "--time", "2d", "true", status=2).stderr
    assert "the most that user ada" in ada("update", hers, "--time", "none", status=2).stderr
    idle_cluster.triga("update", hers, "--time", "2d")
    assert [stop.time_limit_s for stop in node.heard()] == [2 * 86400]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--user", "ada:wieght=2"], "ada: wieght: no such key"),
        (["--user", "ada:mem=2048"], "ada: mem:"),
        (["--user", "ada:weight=0"], "ada: weight:"),
        (["--user", "gpu=2"], "does not start with a name"),
        (["--user", "ada:gpu=1", "--user", "ada:cpu=1"], "given twice"),
        (["--group", "lab:members=ada,bob"], "join members with +"),
        (["--group", "no-such-group:gpu=1"], "no group named"),
    ],
)
def test_bad_terms_are_refused_with_the_cause(tmp_path, flags, complaint):
    assert complaint in run_program(DAEMON, "--dir", tmp_path, "--check", *flags, status=2).stderr


def test_a_reserved_node_is_kept_over_a_restart_until_its_end(idle_cluster):
    site = Site(idle_cluster)
    ada, bob, token = site.log_in("ada"), site.log_in("bob"), site.node_token("n")
    RemoteNode(site, token, "n", serves_everyone=True)
    date = datetime.date.today() + datetime.timedelta(days=2)
    bob("reserve", "n", "--user", "bob", "--until", "1h", status=1)
    for bad in ("2001-01-01", "2999-02-30", "soon"):
        idle_cluster.triga("reserve", "n", "--user", "ada", "--until", bad, status=2)
    for_eve = "reserve", "n", "--user", "eve.new", "--until", date
    assert "no user named eve.new" in idle_cluster.triga(*for_eve, status=2).stderr
    site.invite("--user", "eve.new")
    idle_cluster.triga(*for_eve)
    idle_cluster.triga("reserve", "n", "--user", "ada", "--until", date)

    site.restart()
    node = RemoteNode(site, token, "n", cpus=2, serves_everyone=True)
    (listed,) = idle_cluster.json("nodes")
    assert listed["reserved_for"] == "ada" and 46 < listed["reserved_s"] / 3600 < 74
    his, hers = submit(bob), submit(ada)
    assert [start.job for start in node.heard()] == [hers]
    why = json.loads(bob("why", "--json", his).stdout)
    assert why["reason"] == "node_reserved" and "reserved for ada" in why["text"]
    idle_cluster.triga("reserve", "n", "--user", "ada", "--until", "100ms")
    assert [start.job for start in wait_until(node.heard)] == [his]


def test_a_node_that_keeps_failing_is_in_quarantine_until_it_is_resumed(idle_cluster):
    site = Site(idle_cluster)
    bad, _good = node_of(site, "bad"), node_of(site, "good")
    for reason in ["missing_environment"] * 3 + ["cannot_start"] * 3:
        idle_cluster.submit("--on", "node=bad", "--no-rerun", "true")
        (start,) = bad.heard()
        bad.finish(start, outcome="NODE_FAULT", reason=reason)
    job = idle_cluster.submit("--on", "node=bad", "true")
    assert [node["state"] for node in idle_cluster.json("nodes")] == ["quarantined", "up"]
    why = idle_cluster.json("why", job)
    assert why["reason"] == "quarantine" and "Node bad is in quarantine" in why["text"]
    assert "node bad keeps failing jobs" in idle_cluster.log(DAEMON)
    idle_cluster.triga("resume", "bad")
    assert [start.job for start in bad.heard()] == [job]


def put(peer, data):
    digest = hashlib.sha256(data).hexdigest()
    chunk = {"digest": digest, "size_bytes": len(data), "data": data}
    return digest, peer.call(put_files={"chunks": [chunk]}).error.message


def run_with_input(peer, data):
    """The job ends at once. Returns the input's digest."""
    file = {"path": b"in", "digest": put(peer, data)[0], "size_bytes": len(data)}
    manifest, _ = put(peer, message("Manifest", files=[file]).SerializeToString())
    peer.call(cancel={"job": peer.submit(inputs=manifest)})
    return file["digest"]


def test_uploads_stop_at_a_users_or_a_groups_limit(idle_cluster):
    site = Site(
        idle_cluster, "--user", "ada:stored=10K", "--group", "lab:members=ada+bob,stored=15K"
    )
    ada, bob = (site.peer(site.log_in(name).token) for name in ("ada", "bob"))
    assert not put(ada, b"a" * 8000)[1]
    assert not put(ada, b"a" * 8000)[1]
    assert "user ada may store 10" in put(ada, b"b" * 8000)[1]
    assert "group lab may store 15" in put(bob, b"b" * 8000)[1]
    assert not put(bob, b"b" * 7000)[1]


def test_one_users_inputs_do_not_push_out_anothers_files(idle_cluster):
    quickly = ("--sweep-every", "100ms", "--node-timeout", "1s", "--keep-uploads", "2s")
    site = Site(idle_cluster, "--max-files", "100K", *quickly)
    ada, bob = (site.peer(site.log_in(name).token) for name in ("ada", "bob"))
    hers = run_with_input(ada, b"a" * 20000)
    his = [run_with_input(bob, bytes([n]) * 45000) for n in range(3)]

    def stored():
        return {path.name for path in (idle_cluster.folder / "files").glob("*/*")}

    wait_until(lambda: not stored() & set(his[:2]), "his older inputs to go")
    assert {hers, his[2]} <= stored()
