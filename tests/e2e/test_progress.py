"""What jobs write to $TRIGA_PROGRESS, on its way to `show`, the scheduler and metrics.db."""

import sys

import pytest
from databases import query, wait_for_rows
from harness import AGENT, DAEMON, wait_until
from models import IMAGES, MODEL
from wire import ScriptedNode

AWAIT_GO = "until rm go 2>/dev/null; do sleep 0.02; done"


def say(*words):
    return f"echo {' '.join(words)} >$TRIGA_PROGRESS"


def wait_for_progress(cluster, job, share):
    def shown():
        status = cluster.show(job)
        return status["progress"] == share and status

    return wait_until(shown, f"job {job} to have done {share}")


def test_progress_is_shown_and_outlives_the_daemon_and_the_agent(cluster):
    script = [say("progress=1/4 step=10 loss=2.5"), AWAIT_GO, say("progress=50% loss=1.5 step=20")]
    job = cluster.submit("--", "sh", "-c", "; ".join([*script, AWAIT_GO, say("accuracy=0.9")]))
    shown = wait_for_progress(cluster, job, 0.25)
    assert shown["values"] == {"loss": 2.5} and shown["time_left_s"] > 0
    text = " ".join(cluster.triga("show", job).stdout.split())
    assert "progress 25% time left" in text and "values loss=2.5" in text
    wait_for_rows(cluster, "SELECT progress, expected_end_at > 0 FROM v_jobs", [(0.25, 1)])
    curves = "SELECT name, step, value FROM v_job_values ORDER BY name, step"
    wait_for_rows(cluster, curves, [("loss", 10, 2.5)])

    cluster.restart(DAEMON)
    wait_for_progress(cluster, job, 0.25)
    cluster.kill(AGENT)
    (cluster.cwd / "go").touch()
    cluster.triga("up")
    wait_for_progress(cluster, job, 0.5)

    (cluster.cwd / "go").touch()
    ended = cluster.wait(job)
    assert (ended["values"], ended["progress"]) == ({"loss": 1.5, "accuracy": 0.9}, None)
    wait_for_rows(cluster, curves, [("accuracy", 1, 0.9), ("loss", 10, 2.5), ("loss", 20, 1.5)])
    pipes = cluster.folder / "node/progress"
    wait_until(lambda: len(list(pipes.iterdir())) == 1, "only the next attempt's pipe to be left")


def test_progress_tells_the_queue_when_it_will_start(cluster):
    hog = cluster.submit("--on", "cpu=2", "--", "sh", "-c", f"{say('progress=1e-9')}; sleep 600")
    waiting = cluster.submit("--", "true")
    left_s = wait_for_progress(cluster, hog, 1e-9)["time_left_s"]
    [queued] = [job for job in cluster.json("jobs") if job["id"] == waiting]
    assert left_s > 1e5 and queued["expected_start_s"] == pytest.approx(left_s, rel=0.1)


def test_each_task_has_values_of_its_own_and_all_count_towards_the_job(cluster):
    script = f"{say('progress=0.5 square=$(({index}*{index}))')}; [ {{index}} != 4 ] || sleep 600"
    job = cluster.submit("--array", "1-4", "--", "sh", "-c", script)
    assert wait_for_progress(cluster, job, 3.5 / 4)["values"] == {}
    assert [cluster.show(f"{job}.{i}")["values"]["square"] for i in (1, 3, 4)] == [1, 9, 16]
    values = "SELECT task, value FROM v_job_values ORDER BY task"
    wait_for_rows(cluster, values, [(0, 1), (1, 4), (2, 9), (3, 16)])


def test_a_flood_is_thinned_and_ends_at_its_last_value(cluster):
    script = (
        "import os\n"
        "with open(os.environ['TRIGA_PROGRESS'], 'a') as out:\n"
        "    for step in range(1, 20_001):\n"
        "        print(f'{step=} loss={1 / step}', file=out)\n"
    )
    job = cluster.wait(cluster.submit("--", sys.executable, "-c", script))
    assert job["values"] == {"loss": 1 / 20_000}
    wait_for_rows(cluster, "SELECT min(step), max(step) FROM v_job_values", [(1, 20_000)])
    points = query(cluster, "SELECT step, value FROM v_job_values")
    assert 128 <= len(points) <= 1200
    assert all(value == 1 / step for step, value in points)


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        (b"loss=nan\n", "loss=nan is not a finite number"),
        (b"loss=1,5\n", "loss=1,5 is not a finite number"),
        (b"progress=30\n", "write it as 0.3, 30% or 3/10"),
        (b"\x1b[2J\xff=1\0\n", r"'\x1b[2J\xff' is no name"),
        (b"halfway\nagain\n", "'halfway' is not NAME=NUMBER"),
        (b"x=" + b"1" * 200_000 + b"\n", "a line of over 4096 bytes"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named_once_and_costs_nothing_else(cluster, written, complaint):
    (cluster.cwd / "lines").write_bytes(written + b"\r\n\r\nSTEP=3;\tgood=7, also=8\r\nlast=9")
    ran = cluster.triga("run", "--", "sh", "-c", "cat lines >>$TRIGA_PROGRESS")
    assert complaint in ran.stderr and ran.stderr.count("TRIGA_PROGRESS") == 1
    assert cluster.show(1)["values"] == {"good": 7, "also": 8, "last": 9}


def test_a_carriage_return_ends_a_line(cluster):
    cluster.triga("run", "--", "sh", "-c", r"printf 'step=5 a=1\rstep=6 a=2\r' >$TRIGA_PROGRESS")
    wait_for_rows(cluster, "SELECT step, value FROM v_job_values", [(5, 1), (6, 2)])


def test_inference_reports_its_share_and_its_rate(idle_cluster):
    idle_cluster.start_daemon()
    node = ScriptedNode(idle_cluster, "n")
    job = int(idle_cluster.triga("infer", "--detach", MODEL, *IMAGES[:4]).stdout)
    for _ in range(2):
        first = wait_until(node.heard)[0]
        node.finish(first, summary="{}")
    shown = idle_cluster.show(job)
    assert shown["progress"] == 0.5 and shown["time_left_s"] > 0

    idle_cluster.triga("cancel", job)
    node.close()
    ended = idle_cluster.wait(job)
    rate = pytest.approx(2 / (ended["ended_at"] - ended["started_at"]), rel=0.01)
    assert ended["values"] == {"inputs_per_s": rate}


def test_names_are_limited(cluster):
    ran = cluster.triga("run", "--", "sh", "-c", say(*(f"v{i}=1" for i in range(40))))
    assert "v16 is one name too many" in ran.stderr
    assert len(cluster.show(1)["values"]) == 16


def test_training_reports_its_learning_curve(cluster):
    job = cluster.json("train", "CartPole-v1", "--algo", "ppo", "--steps", 8192)
    assert job["values"] == {"mean_return": pytest.approx(job["mean_return"])}
    last = "SELECT name, max(step), value, count(*) > 2 FROM v_job_values"
    wait_for_rows(
        cluster, last, [("mean_return", job["steps"], pytest.approx(job["mean_return"]), 1)]
    )
