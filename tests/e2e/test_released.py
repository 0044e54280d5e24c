"""What earlier releases stored, in tests/fixtures/released, still opens and means the same."""

import json
import shutil

import pytest
from databases import editing, query, select, wait_for_rows
from harness import DAEMON, REPOSITORY
from remote import RemoteNode, Site, token_in

FIRST = REPOSITORY / "tests/fixtures/released/1"
ENDED = ("done", "failed", "cancelled")


def load(dump, path):
    with editing(path) as db:
        db.executescript(dump.read_text())


def columns_of(path, kind):
    """By table or view."""
    rows = select(
        path,
        'SELECT s.name, c.name, c.type, c."notnull", c.dflt_value, c.pk'
        f" FROM sqlite_schema AS s, pragma_table_info(s.name) AS c WHERE s.type = '{kind}'",
    )
    return {name: [row[1:] for row in rows if row[0] == name] for name, *_ in rows}


@pytest.fixture
def site(idle_cluster):
    folder = idle_cluster.folder
    for name in ("files", "logs"):
        shutil.copytree(FIRST / name, folder / name)
    for name in ("triga", "metrics"):
        load(FIRST / f"{name}.sql", folder / f"{name}.db")
    return Site(idle_cluster, "--config", FIRST / "trigad.yaml")


@pytest.fixture
def ada(site):
    """With the login that she had then."""
    ada = site.person("ada")
    ada.login.parent.mkdir(parents=True)
    ada.login.write_text((FIRST / "ada.login").read_text())
    ada.env["TRIGA_SERVER"] = site.address
    return ada


def test_the_jobs_and_their_results_are_as_they_were(site, ada):
    cluster = site.cluster
    before = json.loads((FIRST / "jobs.json").read_text())
    for was, now in zip(before, cluster.json("jobs", "--all"), strict=True):
        lasting = was if was["state"] in ENDED else ("id", "user", "name", "state", "tasks")
        assert was.keys() <= now.keys()
        assert {key: now[key] for key in lasting} == {key: was[key] for key in lasting}

    ids = {job["name"]: job["id"] for job in before}
    assert ada("logs", ids["done"]).stdout == "hello\n"
    ada("fetch", ids["done"], "--out", "got")
    assert (cluster.cwd / "got/out").read_text() == "hello\n"
    assert "No other kind of device" in ada("why", ids["history"]).stdout
    assert "only an admin" in ada("release", ids["held"], status=1).stderr
    repeat = site.peer(ada.token).call(key=b"once", submit={"argv": [b"true"]})
    assert repeat.submitted.job == ids["queued"]

    assert query(cluster, "SELECT name, step, value FROM v_job_values") == [
        ("loss", 1, 1),
        ("loss", 2, 0.5),
    ]
    findings = cluster.json("doctor", status=None)["findings"]
    assert [f["status"] for f in findings if f["check"] == "database"] == ["ok"]


def test_the_cluster_keeps_its_nodes_users_policies_and_history(site, ada):
    cluster = site.cluster
    (rack,) = cluster.json("nodes")
    assert (rack["name"], rack["reserved_for"], rack["drain_reason"]) == ("rack", "ada", "new fans")
    assert [t["name"] for t in cluster.json("tokens") if t["name"]] == ["ada", "bob", "rack"]
    users = cluster.json("usage", "--days", 36500)["users"]
    usage = next(user for user in users if user["name"] == "ada")
    assert (usage["weight"], usage["limits"]) == (2, {"cpu": 16}) and usage["used_s"]["gpu"] > 0

    assert cluster.json("policy", "show")["origin"] == "ours.policy"
    assert cluster.json("policy", "rollback")["name"] == "fifo"

    job = site.peer(ada.token).submit(argv=[b"solve", b"--steps", b"1600"], on=["gpu"])
    assert job == len(json.loads((FIRST / "jobs.json").read_text())) + 1
    assert cluster.show(job)["predicted_s"] == pytest.approx(160, rel=0.3)


def test_its_unfinished_work_runs(site, ada):
    cluster = site.cluster
    ids = {job["name"]: job["id"] for job in cluster.json("jobs")}
    rack = RemoteNode(site, token_in(FIRST / "rack.credentials"), "rack", serves_everyone=True)
    (start,) = rack.heard()
    assert (start.job, start.first_task) == (ids["array"], 1)
    rack.finish(start)

    (cluster.root / "hers").mkdir()
    shutil.copy(ada.login, cluster.root / "hers/credentials")
    flags = ("--name", "hers", "--cpus", 2, "--label", "later")
    cluster.add_agent("hers", "--server", site.address, *flags)
    cluster.triga("release", ids["held"])
    printed = {
        "array": ["3", "4"],
        "resumed": ["41"],
        "queued": ["input"],
        "dependent": ["dependent"],
        "gang": ["2", "2"],
        "held": ["held"],
    }
    for name, last_words in printed.items():
        assert cluster.wait(ids[name])["tasks"]["failed"] == 0
        lines = ada("logs", ids[name]).stdout.splitlines()
        assert [line.split()[-1] for line in lines] == last_words
    assert [job["name"] for job in cluster.json("jobs")] == ["unfit"]
    counts = "SELECT submitted, done + failed + cancelled FROM v_queue_samples WHERE period_s = 0"
    wait_for_rows(cluster, counts, [(ids["unfit"], ids["unfit"] - 1)])


def test_the_views_keep_their_columns_and_new_files_match_migrated_ones(site, tmp_path):
    cluster = site.cluster
    cluster.kill(DAEMON)
    migrated = cluster.folder.rename(tmp_path / "migrated")
    cluster.start_daemon()
    for name in ("triga.db", "metrics.db"):
        for kind in ("table", "view"):
            assert columns_of(cluster.folder / name, kind) == columns_of(migrated / name, kind)
        indexes = "SELECT name FROM sqlite_schema WHERE type = 'index' ORDER BY name"
        assert select(cluster.folder / name, indexes) == select(migrated / name, indexes)

    load(FIRST / "metrics.sql", tmp_path / "released.db")
    released = columns_of(tmp_path / "released.db", "view")
    views = columns_of(cluster.folder / "metrics.db", "view")
    assert len(released) == 13
    for view, columns in released.items():
        assert views[view][: len(columns)] == columns, view
