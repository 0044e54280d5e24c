"""What admins, users and nodes may do, over TLS on loopback."""

import hashlib

import pytest
from remote import RemoteNode, Site
from wire import message

FOR_ADMINS = {"invite", "change_policy"}
FOR_NODES = {"hello", "redeem", "join", "report", "append_log", "read_input"}
FOR_NODES |= {"put_files", "get_files", "visit_put", "visit_get"}


@pytest.fixture
def site(idle_cluster):
    return Site(idle_cluster)


def digest(data):
    return hashlib.sha256(data).hexdigest()


def put(peer, data, **envelope):
    chunk = {"digest": digest(data), "size_bytes": len(data), "data": data}
    return peer.call(put_files={"chunks": [chunk]}, **envelope)


def get(peer, data, **envelope):
    """The file, or None if it is refused."""
    reply = peer.call(get_files={"chunks": [{"digest": digest(data)}]}, **envelope)
    return reply.chunks.chunks[0].data if reply.HasField("chunks") else None


def manifest_of(data):
    file = {"path": b"in", "digest": digest(data), "size_bytes": len(data)}
    return message("Manifest", files=[file]).SerializeToString()


def submit_with_input(user, data, **spec):
    put(user, data)
    put(user, manifest_of(data))
    return user.submit(inputs=digest(manifest_of(data)), **spec)


def refused_for(peer, reason):
    """The requests that the role is refused, of all that the protocol has."""
    verbs = [field.name for field in message("Request").DESCRIPTOR.oneofs_by_name["body"].fields]
    verbs.remove("revoke")  # which would end the connection
    return set(verbs), {verb for verb in verbs if reason in peer.call(**{verb: {}}).error.message}


def test_every_request_is_checked_against_the_role(site):
    verbs, refused = refused_for(site.peer(site.node_token("n")), "serves only to run a node")
    assert verbs - refused == FOR_NODES
    assert refused_for(site.peer(site.log_in("ada").token), "only an admin")[1] == FOR_ADMINS
    assert not refused_for(site.peer(site.log_in("eve", "--admin").token), "only an admin")[1]


def test_a_user_has_only_their_own_jobs_files_and_tokens(site):
    ada, bob, admin = site.log_in("ada"), site.log_in("bob"), site.log_in("eve", "--admin")
    job = submit_with_input(site.peer(ada.token), b"diary", environment=[b"KEY=hunter2"])
    for verb in ("logs", "cancel"):
        assert "belongs to ada" in bob(verb, job, status=1).stderr
    intruder = site.peer(bob.token)
    assert b"hunter2" not in intruder.call(show={"job": job}).SerializeToString()
    assert get(intruder, b"diary") is None
    stolen = intruder.call(submit={"argv": [b"cat"], "inputs": digest(manifest_of(b"diary"))})
    assert "has not been sent" in stolen.error.message

    assert "ada" not in bob("tokens").stdout and "bob" in bob("tokens").stdout
    assert "not yours" in bob("revoke", site.token_of("ada")["id"], status=1).stderr
    admin("cancel", job)


def test_a_name_is_the_same_user_after_a_restart_and_with_a_new_token(site):
    job = site.peer(site.log_in("ada").token).submit()
    site.restart()
    assert "belongs to ada" in site.log_in("bob")("cancel", job, status=1).stderr
    site.log_in("ada")("cancel", job)


def test_a_user_named_root_is_no_admin(site):
    assert "only an admin" in site.log_in("root")("invite", status=1).stderr
    for name in ("", "1000", "a b", "../x", "x" * 64):
        assert "cannot name a user" in site.cluster.triga("invite", "--user", name, status=2).stderr


def test_only_a_trusted_node_that_offers_to_serves_everybody(site):
    tokens = {name: site.log_in(name).token for name in ("ada", "bob")}
    admin = site.log_in("eve", "--admin").token
    offer = {"serves_everyone": True, "cpus": 8}
    nodes = {
        "adas": RemoteNode(site, tokens["ada"], "adas", **offer),
        "eves": RemoteNode(site, admin, "eves", **offer),
        "modest": RemoteNode(site, site.node_token("modest"), "modest", account="bob", cpus=8),
        "system": RemoteNode(site, site.node_token("system"), "system", **offer),
    }
    nodes["adas"].call(report={"node": nodes["adas"].info})
    for user in map(site.peer, tokens.values()):
        for name in nodes:
            user.submit(on=[f"node={name}"])
    served = {name: sorted(start.user for start in node.heard()) for name, node in nodes.items()}
    assert served == {"adas": ["ada"], "eves": [], "modest": ["bob"], "system": ["ada", "bob"]}

    nodes["modest"].close()
    assert "another host's" in RemoteNode(site, tokens["bob"], "modest").welcome.error.message


def test_a_node_reaches_only_the_files_and_logs_of_its_open_attempts(site):
    tokens = {name: site.node_token(name) for name in ("a", "b")}
    node, other = (RemoteNode(site, tokens[name], name, serves_everyone=True) for name in "ab")
    ada = site.peer(site.log_in("ada").token)
    put(ada, b"unrelated")
    job = submit_with_input(ada, b"input", on=["node=a"])
    (start,) = node.heard()
    own = {"attempt": start.attempt}
    log = {"attempt": start.attempt, "records": [{"data": b"words"}]}

    assert get(other, b"input", **own) is None
    assert put(other, b"forged", **own).HasField("error")
    assert other.call(append_log=log).HasField("error")
    other.finish(start)
    assert not ada.status(job).settled

    assert get(node, manifest_of(b"input"), **own) == manifest_of(b"input")
    assert get(node, b"input", **own) == b"input"
    assert get(node, b"input") is None
    assert get(node, b"unrelated", **own) is None
    assert put(node, b"stray").HasField("error")
    assert node.call(append_log=log).HasField("log_stored")
    put(node, b"output", **own)
    node.finish(start, outputs=[{"path": b"out", "digest": digest(b"output"), "size_bytes": 6}])
    assert site.cluster.show(job)["state"] == "done"
    assert get(ada, b"output") == b"output"

    assert get(node, b"input", **own) is None
    assert put(node, b"late", **own).HasField("error")


def test_an_admin_writes_nothing_where_another_user_has_asked(site):
    admin, victim = site.log_in("eve", "--admin"), site.cluster.root / "victim"
    node = RemoteNode(site, site.node_token("n"), "n", serves_everyone=True)
    ada = site.log_in("ada")
    job = ada("submit", "--collect", "made", "--out", victim, "--", "true").stdout.strip()
    node.finish(*node.heard(), outputs=[{"path": b"made", "type": "FOLDER"}])

    admin("wait", job)
    assert "another user's" in admin("fetch", job, status=1).stderr
    assert not victim.exists()
    ada("wait", job)
    assert (victim / "made").is_dir()


def test_a_users_nodes_cannot_break_everybodys_listings(site):
    token = site.log_in("ada").token
    ada, node = site.peer(token), RemoteNode(site, token, "n")
    for reason in ("x" * 64, "$(id)", "timeout"):
        ada.submit()
        node.finish(*node.heard(), outcome="FAILED", reason=reason)
    reasons = [job["reason"] for job in site.cluster.json("jobs", "--all")]
    assert sorted(reasons) == ["error", "error", "timeout"]

    names = [f"wordy{number}" for number in range(70)]  # together, more than a frame
    for name in names:
        info = node.info | {"name": name, "cpu_model": "x" * 64000}
        assert site.peer(token).call(join={"node": info, "epoch": "first"}).HasField("joined")
    assert [node["name"] for node in site.cluster.json("nodes")] == ["n", *names]
