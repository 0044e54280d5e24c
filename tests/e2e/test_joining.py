"""Invitations, tokens and TLS, on loopback. test_hosts.py has the same between separate hosts."""

import contextlib
import hashlib
import os
import pwd
import signal
import socket
import stat
import struct
import subprocess

import pytest
from databases import select
from harness import (
    AGENT,
    DAEMON,
    REPOSITORY,
    TIMEOUT_S,
    Cluster,
    is_alive,
    run_program,
    wait_until,
)
from remote import Site, with_other_digit
from wire import GREETING, message

ME = pwd.getpwuid(os.geteuid()).pw_name


@pytest.fixture
def site(idle_cluster):
    return Site(idle_cluster)


def test_tcp_is_off_until_it_is_asked_for(cluster):
    assert "--listen" in cluster.triga("invite", status=2).stderr
    assert not (cluster.folder / "authority.pem").exists()
    assert "host and a port" in cluster.triga("up", "--listen", "7465", status=2).stderr


def test_up_passes_listen_on_and_remembers_it(idle_cluster):
    idle_cluster.up("--cpus", 1, "--listen", "127.0.0.1:0")
    fingerprint = idle_cluster.triga("invite").stdout.split("/")[3]
    idle_cluster.restart(DAEMON)
    assert idle_cluster.triga("invite").stdout.split("/")[3] == fingerprint


def test_a_remote_user_runs_a_job_on_a_remote_node_with_files_both_ways(site):
    site.start_node("far")
    me = site.log_in(ME, "--address", f"localhost:{site.port}")
    data = os.urandom(3 << 20)
    (site.cluster.cwd / "in").write_bytes(data)
    options = ["--input", "in", "--collect", "out", "--out", "got"]
    run = me("run", *options, "--", "sh", "-c", "cat in in > out; cat", input="typed\n")
    assert run.stdout == "typed\n"
    assert (site.cluster.cwd / "got/out").read_bytes() == data * 2
    assert f"tls+tcp://localhost:{site.port} (triga login)" in me("nodes").stdout

    # The account of that name on the daemon's host is the same user.
    assert site.cluster.show(1)["user"] == ME
    job = site.cluster.submit("--", "echo", "local")
    me("wait", job)
    assert me("logs", job).stdout == "local\n"


def test_both_find_a_restarted_daemon_again(site):
    site.start_node("far")
    me = site.log_in(ME)
    job = me("submit", "--", "sh", "-c", "until [ -e go ]; do sleep 0.02; done").stdout.strip()
    site.cluster.wait_for_state(job, "running")
    site.restart()
    (site.cluster.cwd / "go").touch()
    me("wait", job)


def test_only_hashes_are_stored(site):
    line = site.invite("--user", "ada")
    ada = site.person("ada")
    ada("login", "-", input=line + "\n")
    assert stat.S_IMODE(ada.login.stat().st_mode) == 0o600
    secrets = [line.rpartition("/")[2], ada.token]
    for path in filter(lambda path: path.is_file(), site.cluster.folder.rglob("*")):
        assert not any(secret.encode() in path.read_bytes() for secret in secrets), path
    stored = select(site.cluster.folder / "triga.db", "SELECT digest FROM tokens ORDER BY id")
    assert stored == [(hashlib.sha256(secret.encode()).hexdigest(),) for secret in secrets]


def test_an_invitation_may_be_pasted_untidily_but_must_be_whole(site):
    line = site.invite("--user", "ada")
    ada = site.person("ada")
    for broken in (line[:-1], line + "0", line.partition("//")[2], ""):
        refusal = ada("login", broken, status=2).stderr
        assert "not a whole invitation" in refusal and line[-40:-1] not in refusal
    ada("login", f"  {line[:80].upper()}\r\n{line[80:]}\r\n")


def test_wrong_used_expired_and_revoked_invitations_are_refused(site):
    ada = site.person("ada")
    line = site.invite("--user", "ada")
    assert "not one of this cluster's" in ada("login", with_other_digit(line), status=1).stderr
    assert "'triga login'" in site.join("n", line, status=2).stderr
    assert "'triga-agent join'" in ada("login", site.invite(), status=2).stderr
    assert "is expired" in site.join("n", site.invite("--expires", "1ms"), status=1).stderr
    made = site.cluster.json("invite")
    site.cluster.triga("revoke", made["id"])
    assert "is revoked" in site.join("n", made["invitation"], status=1).stderr
    assert not ada.login.exists()
    ada("login", line)
    assert "is used" in site.person("eve")("login", line, status=1).stderr


def test_nodes_share_an_invitation_but_not_a_name(site):
    line = site.invite()
    site.join("a", line)
    site.join("b", line)
    assert "triga revoke" in site.join("a", line, folder="a2", status=1).stderr
    assert "the token is for node a" in site.refused_agent("a", "--name", "b")
    site.cluster.triga("revoke", site.token_of("a")["id"])
    site.join("a", line, folder="a2")


def test_a_removed_node_gives_up_its_name_and_then_its_token(site):
    site.cluster.kill(AGENT, site.start_node("a"), signal.SIGTERM)
    site.cluster.triga("remove", "a")
    site.join("a", site.invite(), folder="a2")
    assert "is revoked" in site.refused_agent("a")


def test_wrong_and_expired_tokens_are_refused(site):
    ada = site.log_in("ada")
    ada.login.write_text(ada.login.read_text().replace(ada.token, with_other_digit(ada.token)))
    assert "not one of this cluster's" in ada("jobs", status=1).stderr
    assert "is expired" in site.log_in("bob", "--lasts", "1ms")("jobs", status=1).stderr
    site.join("a", site.invite("--lasts", "1ms"))
    assert "is expired" in site.refused_agent("a")

    secret = site.invite().rpartition("/")[2]
    assert "not one of" in site.peer().call(token=secret, hello={}).error.message


def test_revoking_drops_live_connections(site):
    folder = site.start_node("a")
    agent = site.cluster.pid(AGENT, folder)
    ada = site.log_in("ada")
    waiter = ada.spawn("wait", ada("submit", "--on", "gpu", "--", "true").stdout.strip())
    wait_until(lambda: site.token_of("ada")["connections"] == 1)

    site.cluster.triga("revoke", site.token_of("ada")["id"], site.token_of("a")["id"])
    assert "is revoked" in waiter.communicate(timeout=TIMEOUT_S)[1]
    wait_until(lambda: not is_alive(agent), "the agent to leave")
    assert "is revoked" in site.cluster.log(AGENT, folder)
    site.restart()
    assert "is revoked" in ada("jobs", status=1).stderr


def test_logout_revokes_and_gives_way_to_the_local_cluster(site):
    ada = site.log_in("ada")
    assert "(TRIGA_DIR)" in ada("nodes", TRIGA_DIR=site.cluster.folder).stdout
    assert "(TRIGA_SERVER)" in ada("nodes", TRIGA_SERVER=site.address).stdout
    token = ada.token
    ada("logout")
    assert "is revoked" in site.peer().call(token=token, hello={}).error.message
    assert "'triga login'" in ada("nodes", TRIGA_SERVER=site.address, status=1).stderr
    assert "not logged in" in ada("logout").stdout

    ada.login.write_text("scribbles")
    assert "is damaged" in ada("jobs", status=2).stderr
    ada("logout")
    assert not ada.login.exists()


def test_another_authority_is_refused_before_any_secret_is_sent(site, tmp_path):
    ada = site.log_in("ada")
    site.join("a", site.invite())
    line = site.invite("--user", "bob")
    other_cluster = Cluster(tmp_path / "other")
    with contextlib.closing(other_cluster):
        other = Site(other_cluster)
        misdirected = line.replace(f":{site.port}/", f":{other.port}/")
        assert "authority" in site.person("bob")("login", misdirected, status=1).stderr
        assert "authority" in ada("jobs", TRIGA_SERVER=other.address, status=1).stderr
        with site.agent("a", "--server", other.address) as agent:
            complaint = next(line for line in agent.stderr if "no connection" in line)
            agent.terminate()
        assert "authority" in complaint
        assert "refused" not in other_cluster.log(DAEMON)


def test_a_stranger_gets_one_small_request(site):
    stranger = site.peer()
    assert "must open with a token" in stranger.call(list_jobs={}).error.message
    stranger.send(token=site.log_in("ada").token, list_jobs={})
    with pytest.raises(OSError):
        stranger.receive()

    talkative = site.peer()
    talkative.socket.sendall(struct.pack(">Q", 4097))
    with pytest.raises(OSError):
        talkative.receive()
    wait_until(lambda: "passes the limit of 4 KiB" in site.cluster.log(DAEMON))

    with socket.create_connection(("127.0.0.1", site.port), TIMEOUT_S) as plain:
        plain.sendall(GREETING)
        with contextlib.suppress(ConnectionResetError):
            assert GREETING not in plain.makefile("rb").read()


def test_versions_are_agreed_before_tokens_are_judged(site):
    token = site.log_in("ada").token
    assert site.peer().call(token=token, newest_protocol=9, hello={}).protocol == 1
    refusal = site.peer().call(oldest_protocol=8, newest_protocol=9, hello={}).error.message
    assert "1 to 1" in refusal and "8 to 9" in refusal


def test_stock_nngcat_submits_over_tls(site):
    ada = site.log_in("ada")
    request = site.cluster.root / "request.bin"
    spec = {"argv": [b"true"]}
    request.write_bytes(message("Request", token=ada.token, submit=spec).SerializeToString())

    # It cannot be told the name in the certificate, so it is told not to check.
    command = ["nngcat", "--pair0", "--dial", site.address, "--insecure", "--file", request]
    with subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.DEVNULL) as nngcat:
        try:
            jobs = wait_until(lambda: site.cluster.json("jobs"), "the job")
        finally:
            nngcat.kill()
    assert [job["user"] for job in jobs] == ["ada"]


def test_a_port_that_is_taken_is_named(site, tmp_path):
    flags = ["--dir", tmp_path / "second", "--listen", f"127.0.0.1:{site.port}"]
    second = run_program(DAEMON, *flags, status=1)
    assert f"cannot listen on 127.0.0.1:{site.port}" in second.stderr


def test_a_peer_that_leaves_between_two_reads_is_noticed(site):
    token = site.log_in("ada").token
    for _ in range(5):
        peer = site.peer(token)
        peer.send(put_files={})  # While this is off the loop, the daemon does not read.
        peer.send(put_files={})
        peer.close()
    wait_until(lambda: site.token_of("ada")["connections"] == 0, "the daemon to notice")
