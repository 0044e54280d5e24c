"""Every page in Chromium, against a live cluster and the CLI's figures.

`make test-dashboard` runs it. With SCREENSHOTS=FOLDER it saves each page there, wide and narrow.
"""

import contextlib
import types

import made_up_metrics
import pytest
from browser import Browser, seconds
from harness import Cluster, wait_until
from web import HOSTILE_NAME, HOSTILE_NAME_SHOWN, Dashboard

GPUS = "gpu:model=a100,count=2,simulated,watts=300"
REPORTER = 'echo progress=3/10 step=5 loss=0.25 > "$TRIGA_PROGRESS"; sleep 900'
PAGES = ["", "timeline", "nodes", "node?node=box", "jobs", "job/1", "predictions", "usage"]
OVERFLOWING_TABLES = """
    return [...document.querySelectorAll(".scroll")]
        .filter((e) => e.scrollWidth > e.clientWidth).length"""


def about(value):
    """Pages show three digits."""
    return pytest.approx(value, rel=0.01)


@pytest.fixture(scope="module")
def chromium():
    with contextlib.closing(Browser()) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.complaints()
    yield chromium
    assert chromium.complaints() == []
    assert chromium.text("#pulse") != "failed", chromium.text("#notice")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Some jobs have ended, one runs on both GPUs, and two wait. Tests leave it that way."""
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("lab"))) as cluster:
        cluster.start_daemon()
        cluster.add_agent("box", "--name", "box", "--cpus", 4, "--device", GPUS)
        lab = types.SimpleNamespace(cluster=cluster, url=Dashboard(cluster).url + "#/")
        lab.train = cluster.json("train", "CartPole-v1", "--algo", "ppo", "--steps", 20000)["id"]
        for _ in range(3):
            lab.nap = cluster.wait(cluster.submit("--name", "nap", "--", "sleep", 0.1))["id"]
        lab.failed = cluster.wait(cluster.submit("--retries", 1, "--", "false"))["id"]
        lab.running = cluster.submit(
            "--name", HOSTILE_NAME, "--on", "gpu=2,cpu=1", "--", "sh", "-c", REPORTER
        )
        cluster.wait_for_state(lab.running, "running")
        lab.blocked = cluster.submit("--name", "next", "--on", "gpu=1", "--", "true")
        lab.too_big = cluster.submit("--name", "huge", "--on", "gpu=8", "--", "true")
        yield lab


def ids(rows):
    return [int(row["Job"].split()[0]) for row in rows]


def test_the_overview_agrees_with_the_cli(browser, lab):
    browser.open(lab.url)
    jobs = lab.cluster.json("jobs", "--all")
    states = [job["state"] for job in jobs]
    [node] = lab.cluster.json("nodes")

    reasons = {
        job["id"]: job["reason"].replace("_", " ") for job in jobs if job["state"] == "queued"
    }
    assert len(reasons) == 2
    browser.shows(lambda: {ids([row])[0]: row["Why"] for row in browser.table("Waiting")}, reasons)
    browser.shows(lambda: browser.tile("Queued jobs"), str(states.count("queued")))
    assert browser.tile("Running jobs") == str(states.count("running"))
    assert ids(browser.table("Running")) == [lab.running]
    assert browser.tile("Nodes up") == "1 / 1"
    assert browser.tile("CPUs booked") == f"{node['booked_cpus']:g} / {node['cpus']}"
    assert browser.tile("simulated GPUs booked") == "2 / 2"
    ended = {state: sum(counts) for state, counts in browser.chart("Jobs ended").items()}
    assert ended == {state: states.count(state) for state in ("done", "failed", "cancelled")}
    [waits] = browser.chart("Waits").values()
    assert sum(waits) == sum(job["started_at"] is not None for job in jobs)


def test_the_timeline_has_each_attempt_on_its_devices(browser, lab):
    browser.open(lab.url + "timeline")
    for gpu in "gpu0", "gpu1":
        bar = browser.find(f'.lane[data-device="{gpu}"] .bar.is-running')
        assert bar.get_attribute("hash") == f"#/job/{lab.running}"
    attempts = sum(lab.cluster.show(job)["attempt_count"] for job in range(1, lab.running))
    assert len(browser.texts('.lane[data-device="cpu"] .bar')) == attempts
    assert len(browser.texts(".bar.is-failed")) == 2
    browser.find(".bar.is-done").click()
    browser.settle()
    assert browser.text("h1").startswith(f"Job {lab.train} ")


def test_nodes_and_devices_agree_with_the_cli(browser, lab):
    [node] = lab.cluster.json("nodes")
    expected = [("cpu", node["cpu_model"], f"{node['booked_cpus']:g} / {node['cpus']}")]
    expected += [
        (f"{gpu['name']} simulated", gpu["model"], f"{gpu['booked']:g} / 1")
        for gpu in node["devices"]
    ]
    browser.open(lab.url + "nodes")
    assert [
        (row["Device"], row["Model"], row["Booked"]) for row in browser.table("box")
    ] == expected
    assert browser.text("h2 .badge") == node["state"]
    browser.click("box")
    assert ids(browser.table("Running")) == [lab.running]
    browser.shows(
        lambda: set(browser.chart("Booked")), {"cpu", "gpu0 (simulated)", "gpu1 (simulated)"}
    )


def test_the_job_list_agrees_with_the_cli_and_a_search_is_a_link(browser, lab):
    jobs = sorted(lab.cluster.json("jobs", "--all"), key=lambda job: -job["id"])
    browser.open(lab.url + "jobs")
    for row, job in zip(browser.table("Jobs"), jobs, strict=True):
        assert (ids([row]), row["User"]) == ([job["id"]], job["user"])
        assert row["State"].startswith(job["state"])
        if job["state"] == "done":
            assert seconds(row["Ran"]) == about(job["runtime_s"])

    naps = [job["id"] for job in jobs if job["name"] == "nap"]
    browser.find("input").send_keys("NAP")
    browser.shows(lambda: ids(browser.table("Jobs")), naps)
    assert browser.run("return document.activeElement.value") == "NAP"
    browser.driver.refresh()
    browser.settle()
    assert ids(browser.table("Jobs")) == naps
    browser.click("failed")
    assert "No job matches" in browser.text()
    browser.open(lab.url + f"jobs?q={lab.failed}")
    assert ids(browser.table("Jobs")) == [lab.failed]


def test_a_job_has_its_attempts_its_reason_and_its_curve(browser, lab):
    browser.open(lab.url + f"job/{lab.failed}")
    assert [row["Ending"] for row in browser.table("Attempts")] == ["failed", "failed"]

    nap = lab.cluster.show(lab.nap)
    browser.open(lab.url + f"job/{lab.nap}")
    assert seconds(browser.tile("Ran")) == about(nap["runtime_s"])
    assert seconds(browser.tile("Predicted")) == about(nap["predicted_s"])

    browser.open(lab.url + f"job/{lab.too_big}")
    why = lab.cluster.json("why", lab.too_big)
    assert browser.text(".why strong") == why["reason"].replace("_", " ")
    assert why["text"] in browser.text(".why")

    browser.open(lab.url + f"job/{lab.train}")
    [curve] = browser.chart("mean_return").values()
    assert len(curve) > 1 and curve[-1]["x"] == about(20000)


def test_a_running_job_has_what_it_reports(browser, lab):
    browser.open(lab.url + f"job/{lab.running}")
    progress = wait_until(lambda: lab.cluster.show(lab.running)["progress"])
    browser.shows(lambda: browser.tile("Progress"), f"{progress:.0%}")
    browser.shows(lambda: list(browser.chart("loss").values()), [[{"x": 5, "y": 0.25}]])


def test_predictions_agree_with_the_cli(browser, lab):
    done = [job for job in lab.cluster.json("jobs", "--all") if job["state"] == "done"]
    predicted = {
        job["id"]: (job["predicted_s"], job["runtime_s"]) for job in done if job["predicted_s"]
    }
    assert len(predicted) >= 2
    browser.open(lab.url + "predictions")
    points = browser.chart("Predicted against actual")["CPU"]
    assert {
        int(point["href"][6:]): about((point["x"], point["y"])) for point in points
    } == predicted
    close = sum(0.5 <= actual / guess <= 2 for guess, actual in predicted.values())
    assert browser.tile("Attempts") == str(len(predicted))
    assert browser.tile("Within 2×") == f"{close / len(predicted):.0%}"


def test_usage_follows_the_cli(browser, lab):
    def used_s():
        return lab.cluster.json("usage")["users"][0]["used_s"]

    def shown_s(column):
        return seconds(browser.table("Users")[0][column])

    before = used_s()
    browser.open(lab.url + "usage")
    for resource, column in ("cpu", "CPU"), ("gpu", "simulated GPU"):
        wait_until(lambda: shown_s(column) >= before[resource], "usage to catch up")  # noqa: B023
        assert shown_s(column) <= 1.01 * used_s()[resource]
    booked = browser.chart("Use of simulated GPUs")["booked"]
    assert 0 < max(point["y"] for point in booked) < 1.001
    assert browser.table("Users")[0]["User"] == lab.cluster.json("usage")["users"][0]["name"]


def test_a_hostile_name_stays_text(browser, lab):
    for page in "", "jobs", f"job/{lab.running}", "node?node=box":
        browser.open(lab.url + page)
        assert HOSTILE_NAME_SHOWN in browser.texts(".name")
        assert browser.texts("main img") == []
    browser.open(lab.url + "timeline")
    assert HOSTILE_NAME_SHOWN in browser.find(".bar.is-running").get_attribute("title")
    browser.open(lab.url + "jobs?q=<img src=x>&user=<img src=x>")
    assert browser.texts("main img") == []


@pytest.mark.parametrize("width, scheme", [(360, "dark"), (1280, "light")])
def test_every_page_fits_the_screen(browser, lab, width, scheme):
    browser.resize(width, 900)
    browser.prefer(scheme)
    for page in PAGES:
        browser.open(lab.url + page)
        browser.photograph(f"{width}-{page.split('?')[0].split('/')[0] or 'overview'}")
        assert browser.run("return document.documentElement.scrollWidth") <= width, page
        assert browser.run(OVERFLOWING_TABLES) == 0, page
    background = browser.run("return getComputedStyle(document.body).backgroundColor")
    assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")


def test_an_empty_cluster_says_what_to_do_and_then_updates_itself(browser, tmp_path):
    with contextlib.closing(Cluster(tmp_path)) as cluster:
        cluster.start_daemon()
        url = Dashboard(cluster).url + "#/"
        for page in "timeline", "nodes", "jobs", "predictions", "usage", "":
            browser.open(url + page)
            assert browser.text(".empty code").startswith("triga "), page
        cluster.submit("--", "true")
        browser.shows(lambda: browser.tile("Queued jobs"), "1")
        assert browser.text("#pulse") == "live"
        for page in "job/99", "node?node=gone", "nonsense":
            browser.open(url + page)
            assert "no such" in browser.text().lower()
        browser.driver.get("about:blank")


def test_a_bad_link_is_explained_and_the_page_recovers(browser, lab):
    browser.open(lab.url + "usage")
    browser.open(lab.url + "timeline?range=soon")
    assert "range" in browser.text("#notice") and "soon" in browser.text("#notice")
    browser.click("Timeline")
    assert browser.text("#notice") == ""
    assert all("400" in complaint for complaint in browser.complaints())


def test_a_long_history_of_a_stopped_cluster_behind_a_token(browser, tmp_path):
    database, token = tmp_path / "metrics.db", tmp_path / "token"
    made_up_metrics.make(database, jobs=2000, nodes=1, now=1_000_000_000)
    with contextlib.closing(Cluster(tmp_path)) as cluster:
        url = Dashboard(cluster, "--db", database, "--token-file", token).url
        browser.open(url.replace("//", f"//ada:{token.read_text().strip()}@") + "#/timeline")
        assert "daemon is not running" in browser.text("#notice")
        browser.click("30d")
        assert browser.texts(".bar") == [] and len(browser.texts(".shade")) > 200
        browser.find(".shade:nth-child(9)").click()
        browser.settle()
        assert len(browser.texts(".bar")) == pytest.approx(2000 / 30, abs=3)
        browser.click("Overview")
        assert len(browser.table("Running")) == 6 and browser.run(OVERFLOWING_TABLES) == 0
        browser.photograph("made-up")
        browser.click("Jobs")
        browser.click("Older")
        assert ids(browser.table("Jobs")) == list(range(1976, 1926, -1))
        browser.driver.get("about:blank")
