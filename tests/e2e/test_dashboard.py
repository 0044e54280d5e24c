"""triga-dashboard over HTTP. tests/dashboard/ has the tests that need a browser or Prometheus."""

import base64
import json
import os
import re
import signal
import socket
import subprocess
import time
from urllib.parse import urljoin, urlsplit

import made_up_metrics
import pytest
from databases import select
from harness import BIN, DAEMON, REPOSITORY, run_program, wait_until
from web import HOSTILE_NAME, HOSTILE_NAME_SHOWN, Dashboard, request

DAY = 86400
TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    """3,000 ended jobs, 12 running and 30 queued, on two nodes."""
    path = tmp_path_factory.mktemp("made-up") / "metrics.db"
    made_up_metrics.make(path, jobs=3000, nodes=2)
    return path


@pytest.fixture
def dashboard(idle_cluster, made_up):
    return Dashboard(idle_cluster, "--db", made_up)


def test_the_page_needs_nothing_from_elsewhere(dashboard):
    page = dashboard.get("/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    wanted = {f"/{name}" for name in re.findall(r'(?:src|href)="([^#"]+)"', page.text)}
    served = set()
    while unserved := wanted - served:
        path = unserved.pop()
        reply = dashboard.get(path)
        assert reply.status == 200, path
        served.add(path)
        wanted |= {urljoin(path, name) for name in re.findall(r' from "(.*)";', reply.text)}
    web = REPOSITORY / "dashboard/web"
    files = {f"/{file.relative_to(web)}" for file in web.rglob("*.*")}
    assert served == files - {"/index.html"} | {"/chart-library.js"}


def test_the_queries_name_only_public_views():
    schema = (REPOSITORY / "db/schema/metrics-1.sql").read_text()
    tables = "|".join(re.findall(r"CREATE TABLE (\w+)", schema))
    for script in (REPOSITORY / "dashboard/queries").iterdir():
        assert not re.search(rf"(FROM|JOIN) ({tables})\b", script.read_text()), script.name


@pytest.mark.parametrize(
    "path, status, says",
    [
        ("/../metrics.db", 404, "no such page"),
        ("/api/tokens", 404, "no such page"),
        ("/api/job?id=1;DROP", 400, "id"),
        ("/api/overview?range=0", 400, "range"),
        ("/api/overview?range=%1b", 400, r"\x1b"),
        ("/api/jobs?q=" + "x" * 2000, 400, "1024 bytes"),
    ],
)
def test_a_bad_address_is_explained(dashboard, path, status, says):
    reply = dashboard.get(path)
    assert (reply.status, reply.headers.get_content_type()) == (status, "text/plain")
    assert says in reply.text


def test_without_a_token_it_answers_only_as_localhost_and_only_reads(dashboard):
    for host in "localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:7466":
        assert dashboard.get("/metrics", Host=host).status == 200
    for host in "example.test", "localhost.example.test", "127.0.0.1.example.test:7466", "":
        assert dashboard.get("/metrics", Host=host).status == 403
    for method in "POST", "PUT", "DELETE":
        assert dashboard.get("/api/jobs", method).status == 405


def test_a_token_is_made_and_then_needed_everywhere(idle_cluster, made_up):
    file = idle_cluster.root / "token"
    dashboard = Dashboard(idle_cluster, "--db", made_up, "--token-file", file)
    token = file.read_text().strip()
    assert len(token) == 64 and file.stat().st_mode & 0o777 == 0o600

    def basic(password):
        return "Basic " + base64.b64encode(f"ada:{password}".encode()).decode()

    for path in "/", "/app.js", "/api/jobs", "/metrics":
        assert dashboard.get(path).headers["WWW-Authenticate"].startswith("Basic")
        for wrong in (
            "",
            "Bearer ",
            f"Bearer {token[:-1]}",
            basic(""),
            basic(token + "0"),
            "Basic !",
        ):
            assert dashboard.get(path, Authorization=wrong).status == 401
        for right in f"Bearer {token}", basic(token):
            assert dashboard.get(path, Authorization=right, Host="lab.test").status == 200


def test_a_token_is_not_made_in_the_place_of_a_link(idle_cluster, made_up):
    link = idle_cluster.root / "token"
    link.symlink_to("not-mounted/token")
    options = ["--db", made_up, "--listen", "127.0.0.1:0", "--token-file", link]
    assert "name a plain file" in idle_cluster.triga("dashboard", *options, status=2).stderr


def test_a_reload_takes_a_new_token_and_survives_a_port_that_is_taken(made_up, tmp_path):
    file, config = tmp_path / "token", tmp_path / "dashboard.yaml"
    file.write_text(TOKEN)
    config.write_text(f"db: {made_up}\nlisten: 127.0.0.1:0\ntoken-file: {file}\n")
    command = [BIN / "triga-dashboard", "--config", config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.stdout.readline()
            file.write_text(f"\ufeff\r\n {TOKEN}2 \r\n\r\n")  # as Notepad might save it
            server.send_signal(signal.SIGHUP)
            port = urlsplit(server.stdout.readline().strip()).port
            for token, status in (TOKEN, 401), (f"{TOKEN}2", 200):
                headers = {"Authorization": f"Bearer {token}"}
                assert request(port, "/", headers=headers).status == status

            with socket.create_server(("127.0.0.1", 0)) as taken:
                config.write_text(f"db: {made_up}\nlisten: 127.0.0.1:{taken.getsockname()[1]}\n")
                server.send_signal(signal.SIGHUP)
                port = urlsplit(server.stdout.readline().strip()).port
            assert request(port, "/").status == 401
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_an_address_beyond_loopback_needs_a_token(made_up, tmp_path, address):
    check = ["triga-dashboard", "--check", "--db", made_up, "--listen", address]
    assert "--token-file" in run_program(*check, status=2).stderr
    run_program(*check, "--token-file", tmp_path / "token")


def test_it_can_print_its_address_as_json(idle_cluster, made_up):
    server = idle_cluster.spawn("dashboard", "--json", "--db", made_up, "--listen", "127.0.0.1:0")
    announced = json.loads(os.read(server.stdout.fileno(), 4096))
    assert request(urlsplit(announced["url"]).port, "/").status == 200


def test_a_failure_is_json_too(idle_cluster, made_up):
    options = ["--db", made_up, "--listen", "nowhere", "--json"]
    done = idle_cluster.triga("dashboard", *options, status=2)
    assert "nowhere" in json.loads(done.stdout)["error"]


def test_it_says_why_it_cannot_start(idle_cluster, made_up, dashboard):
    def complaint(*options, status=2, **more):
        command = ["dashboard", "--listen", "127.0.0.1:0", *options]
        return idle_cluster.triga(*command, status=status, **more).stderr

    taken = f"127.0.0.1:{dashboard.port}"
    short = idle_cluster.root / "short"
    short.write_text("secret\n")
    assert "`triga up`" in complaint()
    assert "is not a metrics.db" in complaint("--db", __file__)
    assert "No such file" in complaint("--db", "nowhere.db", status=1)
    assert "ssh -L" in complaint(env={"TRIGA_SERVER": f"tls+tcp://{taken}"})
    assert "127.0.0.1:7466" in complaint("--db", made_up, "--listen", "8080")
    assert "16 characters" in complaint("--db", made_up, "--token-file", short)
    assert "already in use" in complaint("--db", made_up, "--listen", taken, status=1)


@pytest.mark.parametrize(
    "filters, condition",
    [
        ({"state": "failed"}, "state = 'failed'"),
        ({"user": "user0"}, "user = 'user0'"),
        ({"q": "SEED-12"}, "instr(name, 'seed-12')"),
        (
            {"q": "d-2", "state": "failed", "user": "user0"},
            "instr(name, 'd-2') AND failed AND user = 'user0'",
        ),
        ({"q": "%"}, "FALSE"),
        ({"q": "seed_1"}, "FALSE"),
        ({"user": "' OR ''='"}, "FALSE"),
    ],
)
def test_paging_through_a_search_finds_each_match_once(dashboard, made_up, filters, condition):
    found = []
    while page := dashboard.api("jobs", before=found[-1][0] if found else "", **filters)["jobs"]:
        found += [(job["id"],) for job in page]
    assert found == select(made_up, f"SELECT id FROM v_jobs WHERE {condition} ORDER BY id DESC")


def test_history_is_as_fine_as_is_kept(dashboard):
    for arguments, period in [
        ({"range": 300}, 10),
        ({"range": 6 * 3600}, 60),
        ({"range": 30 * DAY}, 3600),
        ({"range": 365 * DAY}, DAY),
        ({"range": 3600, "to": int(time.time()) - 20 * DAY}, 3600),
    ]:
        overview = dashboard.api("overview", **arguments)
        window = overview["window"][0]
        assert window["period"] == period
        assert overview["queue"][0]["at"] <= window["from"] < overview["queue"][1]["at"]
        assert len(overview["queue"]) <= 751


def test_a_stopped_cluster_is_shown_as_it_last_was(idle_cluster, tmp_path):
    database = tmp_path / "old.db"
    made_up_metrics.make(database, jobs=100, nodes=1, now=1_000_000_000)
    dashboard = Dashboard(idle_cluster, "--db", database)
    overview = dashboard.api("overview")
    assert not overview["cluster"][0]["is_running"]
    assert (overview["window"][0]["to"], len(overview["queue"])) == (1_000_000_000, 361)
    assert dashboard.samples("triga_up") == [({}, 0)]


@pytest.mark.parametrize(
    "measure, metric",
    [
        ("wait_s", "triga_wait_seconds"),
        ("pass_s", "triga_scheduling_pass_seconds"),
        ("dispatch_s", "triga_dispatch_seconds"),
        ("prediction_ratio", "triga_prediction_ratio"),
    ],
)
def test_a_histogram_counts_upwards(dashboard, made_up, measure, metric):
    [(within, count, total)] = select(
        made_up,
        "SELECT total(count * (up_to <= 1)), total(count), total(total) FROM v_histograms"
        f" WHERE measure = '{measure}' AND period_s = 0",
    )
    buckets = {tags["le"]: value for tags, value in dashboard.samples(f"{metric}_bucket")}
    assert 0 < buckets["1"] == within < buckets["+Inf"] == count
    assert dashboard.samples(f"{metric}_sum") == [({}, pytest.approx(total))]


def test_every_grafana_query_finds_rows(made_up):
    board = json.loads((REPOSITORY / "examples/monitoring/grafana.json").read_text())
    now_ms = 1000 * int(time.time())
    values = {"__from": now_ms - 6 * 3600_000, "__to": now_ms}

    def run(sql):
        sql = re.sub(r"\$\{(\w+):sqlstring\}", r"'$\1'", sql)
        rows = select(made_up, re.sub(r"\$(\w+)", lambda match: str(values[match[1]]), sql))
        assert rows and any(cell is not None for cell in rows[0]), sql
        return rows

    for variable in board["templating"]["list"]:
        if variable["type"] == "query":
            values[variable["name"]] = run(variable["query"])[0][0]
    assert values["period"] == "60"
    for panel in board["panels"]:
        [target] = panel["targets"]
        assert target["queryText"] == target["rawQueryText"]
        rows = run(target["rawQueryText"])
        if panel["type"] == "timeseries":
            assert len(rows) > 300 and rows == sorted(rows, key=lambda row: row[0])


def test_a_hostile_name_stays_text(cluster):
    dashboard = Dashboard(cluster)
    job = cluster.submit("--name", HOSTILE_NAME, "--", "sleep", 600)
    [(labels, _)] = wait_until(lambda: dashboard.samples("triga_job_running_seconds"))
    assert (labels["id"], labels["name"]) == (str(job), HOSTILE_NAME_SHOWN)
    assert "\x1b" not in dashboard.get("/metrics").text + dashboard.get("/api/jobs").text
    assert [job["name"] for job in dashboard.api("jobs", q=HOSTILE_NAME)["jobs"]] == [HOSTILE_NAME]


def test_it_outlives_the_daemon_and_its_file(cluster):
    dashboard = Dashboard(cluster)
    cluster.triga("run", "--", "true")
    wait_until(lambda: dashboard.api("jobs", state="done")["jobs"])
    cluster.kill(DAEMON)
    assert dashboard.api("job", id=1)["job"][0]["state"] == "done"

    for file in cluster.folder.glob("metrics.db*"):
        file.unlink()
    assert dashboard.get("/metrics").status == dashboard.get("/api/jobs").status == 503
    cluster.up()
    assert dashboard.api("job", id=1)["job"][0]["state"] == "done"
