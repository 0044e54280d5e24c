"""The commands of README.md, and the folder examples/ as its own README says to run it."""

import os
import re
import shlex
import subprocess

from harness import BIN, REPOSITORY

EXAMPLES = REPOSITORY / "examples"


def run_script(cluster, *command):
    environment = cluster.env | {"PATH": f"{BIN}:/usr/bin:{os.environ['PATH']}"}
    options = dict(cwd=cluster.cwd, env=environment, stdin=subprocess.DEVNULL, timeout=600)
    return subprocess.check_output(command, text=True, **options)


def run_example(cluster, name):
    return run_script(cluster, EXAMPLES / name / "run.sh")


def test_the_readmes_commands_run(idle_cluster):
    (block,) = re.findall(r"```sh\n(triga up.*?)```", (REPOSITORY / "README.md").read_text(), re.S)
    script = block.replace("/usr/local/share/triga", shlex.quote(str(EXAMPLES)))
    output = run_script(idle_cluster, "sh", "-ec", script)
    assert "\nhello\n" in output and "3.png: three" in output
    assert (idle_cluster.cwd / "cartpole/policy.triga").exists()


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
