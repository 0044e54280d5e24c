"""The folder examples/, as its README says to run it."""

import os
import re
import subprocess

from harness import BIN, REPOSITORY

EXAMPLES = REPOSITORY / "examples"


def run_example(cluster, name):
    environment = cluster.env | {"PATH": f"{BIN}:/usr/bin:{os.environ['PATH']}"}
    script = EXAMPLES / name / "run.sh"
    return subprocess.check_output(script, cwd=cluster.cwd, env=environment, text=True, timeout=600)


def test_the_sweep_finds_the_best_rate(cluster):
    runs = re.findall(r"runs/(.*)-\d/loss.txt", run_example(cluster, "sweep"))
    assert runs == ["0.1", "0.1", "0.01", "0.01", "0.001", "0.001"]


def test_a_folder_is_sorted_by_class(cluster):
    run_example(cluster, "classify")
    links = list(cluster.cwd.glob("sorted/*/*"))
    assert {link.resolve() for link in links} == set((EXAMPLES / "digits/images").iterdir())
    assert len({link.parent for link in links}) == 10


def test_a_policy_is_trained_and_deployed(cluster):
    output = run_example(cluster, "deploy")
    assert "reaches the goal" in output
    assert output.split()[-2:] == ["1", "0"]


def test_a_learner_and_its_actors_find_the_best_arm(cluster):
    job = cluster.submit("-f", "jobs.yaml", cwd=EXAMPLES / "actor-learner")
    assert cluster.wait(job)["state"] == "done"
    assert cluster.triga("logs", f"{job}.0").stdout == "the best arm is 2\n"
