"""trigad against peers that speak its protocol directly, well or badly."""

import contextlib
import hashlib
import os
import random
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from databases import query
from harness import DAEMON, REPOSITORY, run_program, wait_until
from wire import GREETING, Peer, ScriptedNode, dial, frame, message


def error_code(reply):
    return reply.error.Code.Name(reply.error.code) if reply.HasField("error") else None


def is_hung_up_on(peer):
    with contextlib.suppress(ConnectionError):
        while peer.recv(4096):
            pass
    return True


def test_a_stock_nng_client_can_submit(cluster):
    encode = ["protoc", "--encode=triga.Request", "proto/triga.proto"]
    text = b'submit { argv: "echo" argv: "from nngcat" }'
    request = subprocess.run(encode, input=text, cwd=REPOSITORY, capture_output=True, check=True)
    (cluster.folder / "request").write_bytes(request.stdout)
    # Not --count 1, with which nngcat 1.5 works out an invalid time-out and gives up.
    nngcat = "nngcat --pair0 --dial ipc://trigad.sock --file request --raw --recv-timeout 3"
    reply = subprocess.run(
        nngcat.split(), cwd=cluster.folder, capture_output=True, check=True, timeout=60
    )
    job = message("Reply").FromString(reply.stdout).submitted.job
    assert cluster.wait(job)["state"] == "done"
    assert cluster.triga("logs", job).stdout == "from nngcat\n"


def test_noise_oversize_and_silence_leave_it_serving(cluster):
    rng = random.Random(1)
    pid = cluster.pid(DAEMON)
    silent = [dial(cluster.socket) for _ in range(20)]
    silent[0].sendall(GREETING + frame(b"x" * 100)[:20])

    for prefix in [b"", GREETING] * 20:
        with dial(cluster.socket) as peer, contextlib.suppress(ConnectionError):
            peer.sendall(prefix + rng.randbytes(rng.randint(1, 5000)))
    with dial(cluster.socket) as peer:
        peer.sendall(GREETING + struct.pack(">BQ", 1, 1 << 40))
        assert is_hung_up_on(peer)

    assert cluster.triga("run", "--", "echo", "alive").stdout == "alive\n"
    assert cluster.pid(DAEMON) == pid
    for peer in silent:
        peer.close()


def test_damaged_requests_leave_it_serving(daemon):
    rng = random.Random(2)
    target = {"job": 1, "one_task": True, "index": 2}
    chunks = {"chunks": [{"digest": "0" * 64, "size_bytes": 9, "data": b"abc"}]}
    bodies = {
        "submit": {"argv": [b"a"], "on": ["cpu=1"], "array": [{"last": 3}], "after": [1]},
        "join": {"node": {"name": "n", "cpus": 1, "devices": [{"name": "g", "type": "gpu"}]}},
        "report": {"tasks": [{"attempt": 1}], "node": {"name": "n"}},
        "read_log": {"target": target},
        "show": target,
        "why": target,
        "cancel": target,
        "put_files": chunks,
        "get_files": chunks,
        "list_results": {"job": 1, "first_task": 2},
    }
    Peer(daemon).submit(array=[{"last": 9}])
    for _ in range(600):
        name = rng.choice(list(bodies))
        packed = bytearray(message("Request", **{name: bodies[name]}).SerializeToString())
        packed[rng.randrange(len(packed))] = rng.randrange(256)
        with dial(daemon.socket) as peer:
            peer.sendall(GREETING + frame(packed))
    assert Peer(daemon).submit() > 1


def test_a_client_that_never_reads_is_not_buffered_for(daemon):
    client = Peer(daemon)
    job = client.submit(argv=[b"x" * 100_000])
    requests = frame(message("Request", show={"job": job}).SerializeToString()) * 1000
    client.socket.settimeout(2)
    with pytest.raises(TimeoutError):
        for _ in range(1000):
            client.socket.sendall(requests)
    assert Peer(daemon).status(job).id == job


def test_a_client_that_reads_late_gets_every_reply_in_full(daemon):
    client = Peer(daemon)
    job = client.submit(argv=[b"x" * 100_000])
    for _ in range(40):
        client.send(show={"job": job})
    assert [len(client.receive().details.spec.argv[0]) for _ in range(40)] == [100_000] * 40


def test_only_an_abandoned_socket_is_replaced(daemon):
    notes = daemon.root / "notes.txt"
    notes.write_text("keep")
    for taken in (notes, daemon.socket):
        second = run_program(DAEMON, "--dir", daemon.root / "second", "--socket", taken, status=1)
        assert f"cannot listen on {taken}" in second.stderr
    assert notes.read_text() == "keep"
    assert Peer(daemon).submit() == 1


def test_a_repeat_gets_the_first_reply_even_after_a_restart(daemon):
    request = {"key": b"once", "submit": {"argv": [b"true"]}}
    job = Peer(daemon).call(**request).submitted.job
    assert Peer(daemon).call(key=b"stop", cancel={"job": job}).cancelled.tasks == 1
    daemon.kill(DAEMON)
    daemon.start_daemon()

    client = Peer(daemon)
    assert client.call(**request).submitted.job == job
    assert client.call(key=b"stop", cancel={"job": job}).cancelled.tasks == 1
    assert client.call(key=b"other", cancel={"job": job}).cancelled.tasks == 0
    assert len(client.call(list_jobs={"all": True}).jobs.jobs) == 1


def test_versions_are_negotiated(daemon):
    client = Peer(daemon)
    assert client.call(oldest_protocol=1, newest_protocol=9, list_nodes={}).protocol == 1
    reply = client.call(oldest_protocol=7, newest_protocol=9, list_nodes={})
    assert error_code(reply) == "VERSION"
    assert "1 to 1" in reply.error.message and "7 to 9" in reply.error.message


@pytest.mark.parametrize(
    "spec, complaint",
    [
        ({"argv": []}, "no command"),
        ({"argv": [b"a\0b"]}, "NUL"),
        ({"on": ["mem=2048"]}, "unit"),
        ({"on": ["gup"]}, "'gup' is not a device"),
        ({"array": [{"last": 10**9}]}, "limit"),
        ({"after": [99]}, "no job 99"),
        ({"inputs": "../../triga.db"}, "SHA-256"),
        ({"inputs": "0" * 64}, "has not been sent"),
        ({"time_limit_s": float("nan")}, "--time"),
    ],
)
def test_bad_jobs_are_refused_with_the_cause(daemon, spec, complaint):
    client = Peer(daemon)
    reply = client.call(submit={"argv": [b"true"], **spec})
    assert error_code(reply) == "INVALID" and complaint in reply.error.message
    assert not client.call(list_jobs={"all": True}).jobs.jobs


def test_a_workers_job_may_list_devices_that_the_cluster_lacks(daemon):
    client = Peer(daemon)
    job = client.submit(kind="TRAIN", on=["cpu", "npu=1"])
    assert client.call(show={"job": job}).details.spec.on == ["cpu", "npu=1"]


def test_a_job_with_inputs_keeps_its_shape(daemon):
    client = Peer(daemon)
    no_files = hashlib.sha256(b"").hexdigest()
    client.call(put_files={"chunks": [{"digest": no_files}]})
    job = client.submit(on=["fpga=1,sim=no"], inputs=no_files)
    assert client.call(show={"job": job}).details.spec.on == ["fpga=1,sim=no"]


def test_an_upload_resumes_after_a_restart_and_is_checked(daemon):
    data = random.Random(3).randbytes(3000)

    def put(offset, part):
        chunk = {"digest": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
        return Peer(daemon).call(put_files={"chunks": [{**chunk, "offset": offset, "data": part}]})

    assert error_code(put(0, bytes(3000))) == "INVALID"
    assert put(0, data[:1000]).chunks.chunks[0].offset == 1000
    daemon.kill(DAEMON)
    daemon.start_daemon()
    assert put(2000, data[2000:]).chunks.chunks[0].offset == 1000
    assert put(500, data[500:]).chunks.chunks[0].offset == 3000
    wanted = {"digest": hashlib.sha256(data).hexdigest(), "offset": 7}
    assert Peer(daemon).call(get_files={"chunks": [wanted]}).chunks.chunks[0].data == data[7:]


def test_a_part_that_a_power_cut_left_with_holes_is_not_resumed(daemon):
    data = random.Random(4).randbytes(3000)
    chunk = {"digest": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
    Peer(daemon).call(put_files={"chunks": [{**chunk, "data": data[:2000]}]})
    (part,) = daemon.folder.glob("files/*/*.part")
    part.write_bytes(bytes(2000))
    os.utime(part, (0, 0))  # before the machine booted
    assert not Peer(daemon).call(put_files={"chunks": [{**chunk, "data": data}]}).HasField("error")
    assert part.with_suffix("").read_bytes() == data


def test_a_log_resumes_after_a_torn_write_without_repeats(daemon):
    node = ScriptedNode(daemon, "a")
    job = Peer(daemon).submit()
    (start,) = node.heard()

    def append(after, *positions):
        records = [{"position": n, "data": b"%d " % n} for n in positions]
        request = {"attempt": start.attempt, "from": after, "records": records}
        return Peer(daemon).call(append_log=request).log_stored.position

    assert append(0, 1, 2, 3) == 3
    daemon.kill(DAEMON)
    (log,) = (daemon.folder / "logs").rglob("*.log")
    os.truncate(log, log.stat().st_size - 1)
    daemon.start_daemon()

    assert append(3, 4) == 2
    assert append(1, 2, 3, 4) == 4
    page = Peer(daemon).call(read_log={"target": {"job": job}}).log
    assert b"".join(record.data for record in page.records) == b"1 2 3 4 "


def test_attempts_that_share_a_log_each_keep_their_place(daemon):
    node = ScriptedNode(daemon, "a", cpus=3)
    client = Peer(daemon)
    job = client.submit(array=[{"last": 2}])
    starts = node.heard()
    for task in (2, 0, 1, 0, 1, 2):
        record = {"position": 1, "data": b"%d " % task}
        client.call(append_log={"attempt": starts[task].attempt, "records": [record]})
    page = client.call(read_log={"target": {"job": job}}).log
    assert b"".join(record.data for record in page.records) == b"2 0 1 "


def test_metrics_hold_no_secrets_and_are_rebuilt(cluster):
    def states():
        text = "SELECT name, state, ending FROM v_jobs JOIN v_attempts ON job = v_jobs.id"
        return query(cluster, text)

    path = cluster.folder / "metrics.db"
    cluster.triga("run", "--name", "shown", "--env", "TOKEN=hunter2", "--", "true", "swordfish")
    wait_until(lambda: states() == [("shown", "done", "done")], "metrics.db to catch up")
    assert path.stat().st_mode & 0o777 == 0o640
    assert (cluster.folder / "triga.db").stat().st_mode & 0o777 == 0o600

    cluster.kill(DAEMON)
    for file in cluster.folder.glob("metrics.db*"):
        assert b"hunter2" not in file.read_bytes() and b"swordfish" not in file.read_bytes()
        file.unlink()
    cluster.up()
    assert states() == [("shown", "done", "done")]


def test_the_user_comes_from_the_socket(daemon):
    if os.geteuid() != 0:
        pytest.skip("changing user needs root")
    node = ScriptedNode(daemon, "a")
    mine = Peer(daemon).submit(argv=[b"secret"])
    node.finish(*node.heard())

    daemon.folder.chmod(0o711)
    with contextlib.chdir(daemon.folder):
        os.seteuid(65534)
        try:
            stranger = Peer(SimpleNamespace(socket=Path("trigad.sock")))
        finally:
            os.seteuid(0)

    theirs = stranger.submit()
    assert stranger.status(theirs).user == "nobody"
    assert node.heard() == [], "a node ran another user's job under its own account"
    details = stranger.call(show={"job": mine}).details
    assert details.status.user == "root" and b"secret" not in details.SerializeToString()
    assert error_code(stranger.call(cancel={"job": mine})) == "DENIED"
    assert error_code(stranger.call(read_log={"target": {"job": mine}})) == "DENIED"
