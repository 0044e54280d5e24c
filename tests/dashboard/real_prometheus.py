"""promtool and a real Prometheus, against a live cluster. Run by `make test-dashboard`."""

import contextlib
import json
import re
import subprocess
from urllib.parse import urlencode

import made_up_metrics
import pytest
from harness import REPOSITORY, Cluster, wait_until
from web import HOSTILE_NAME, HOSTILE_NAME_SHOWN, Dashboard, request

EXAMPLES = REPOSITORY / "examples/monitoring"


@pytest.fixture
def cluster(tmp_path):
    with contextlib.closing(Cluster(tmp_path)) as cluster:
        yield cluster


def promtool(*arguments, **options):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def listening_port(pid):
    """Prometheus 2 does not log the port that it was given."""
    sockets = subprocess.check_output(["ss", "-Hltnp"], text=True)
    found = re.search(rf"127\.0\.0\.1:(\d+) .*pid={pid},", sockets)
    return found and int(found[1])


@contextlib.contextmanager
def prometheus(folder, config):
    """Gives a function that runs a query."""

    def ask(expression):
        reply = request(port, "/api/v1/query?" + urlencode({"query": expression}))
        results = json.loads(reply.text)["data"]["result"] if reply.status == 200 else []
        return [(result["metric"], float(result["value"][1])) for result in results]

    (folder / "prometheus.yml").write_text(config)
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with subprocess.Popen([*command, "--web.listen-address=127.0.0.1:0"], cwd=folder) as server:
        try:
            port = wait_until(lambda: listening_port(server.pid), "Prometheus to listen")
            yield ask
        finally:
            server.kill()


def test_every_metric_passes_promtool_and_the_rules_use_only_those(cluster):
    made_up_metrics.make(cluster.root / "metrics.db", jobs=1000, nodes=2)
    text = Dashboard(cluster, "--db", cluster.root / "metrics.db").get("/metrics").text
    promtool("check", "metrics", input=text)
    served = set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE))
    assert set(re.findall(r"triga_\w+", (EXAMPLES / "alerts.yml").read_text())) <= served
    documented = re.findall(r"triga_\w+", (REPOSITORY / "docs/monitoring.md").read_text())
    assert set(documented) == served


def test_the_example_rules_fire_when_they_should():
    promtool("check", "config", EXAMPLES / "prometheus.yml")
    promtool("test", "rules", REPOSITORY / "tests/dashboard/alerts_test.yml")


def test_prometheus_scrapes_a_cluster_with_the_example_configuration(cluster):
    cluster.up("--cpus", 2)
    token = cluster.root / "token"
    guarded = Dashboard(cluster, "--token-file", token)
    cluster.triga("run", "--", "true")
    cluster.submit("--name", HOSTILE_NAME, "--", "sleep", 600)
    cluster.submit("--on", "cpu=999", "--", "true")

    config = (EXAMPLES / "prometheus.yml").read_text()
    for example, ours in [
        ("127.0.0.1:7466", f"127.0.0.1:{guarded.port}"),
        ("15s", "200ms"),
        ("alerts.yml", str(EXAMPLES / "alerts.yml")),
        ("# authorization", "authorization"),
        ("#   credentials_file: /etc/prometheus/triga-token", f"  credentials_file: {token}"),
    ]:
        assert example in config
        config = config.replace(example, ours)
    # A scrape may take no longer than its interval, so a slow machine only misses some.
    config += "global: {evaluation_interval: 200ms}\n"

    with prometheus(cluster.root, config) as ask:
        wait_until(lambda: ask('ALERTS{alertname="TrigaJobsFitNowhere"}'), "a pending alert")
        [(labels, _)] = wait_until(lambda: ask("triga_job_running_seconds{id='2'}"))
        assert labels["name"] == HOSTILE_NAME_SHOWN
        for expression in [
            "triga_up == 1",
            "triga_jobs{state='running'} == 1",
            "triga_jobs{state='queued'} == 1",
            "triga_jobs_ended_total{state='done'} == 1",
            "triga_device_capacity{type='cpu'} == 2",
            "triga_wait_seconds_count == 2",
            "histogram_quantile(0.99, triga_scheduling_pass_seconds_bucket) > 0",
        ]:
            wait_until(lambda expression=expression: ask(expression), expression)
    promtool("check", "metrics", input=Dashboard(cluster).get("/metrics").text)
