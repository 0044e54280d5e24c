"""`submit -f`, `--dry-run` and scripts for sbatch."""

import re
import sys
import textwrap

import pytest
from harness import REPOSITORY

PIPELINE = """\
defaults:
  time: 10m
  env: {GREETING: hello}
jobs:
  report:
    after: [train, prepare]
    command: cat prepared lr-* | sort > report
  train:
    after: prepare
    sweep:
      lr: [1e-3, "a,b"]
      seed: 1-2
    on: {cpu: 1, mem: 1G}
    env: {RATE: "{lr}"}
    command: |
      test -e prepared
      echo $GREETING $RATE {seed} > lr-{index}
  prepare:
    Time: 1m
    no_rerun: true
    command: [sh, -c, echo data > prepared]
"""


def write(cluster, text, name="jobs.yaml"):
    (cluster.cwd / name).write_bytes(textwrap.dedent(text).encode())
    return name


def submit_file(cluster, text, *flags):
    out = cluster.triga("submit", *flags, "-f", write(cluster, text)).stdout
    return [int(line) for line in out.splitlines()]


@pytest.mark.parametrize(
    "text", [PIPELINE, "\ufeff" + PIPELINE.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
def test_a_pipeline_runs_in_the_order_of_its_names(cluster, text):
    jobs = submit_file(cluster, text)
    cluster.triga("wait", *jobs)
    assert [cluster.show(job)["name"] for job in jobs] == ["report", "train", "prepare"]
    assert (cluster.cwd / "report").read_text().splitlines() == [
        "data",
        *(f"hello {lr} {seed}" for lr in ("1e-3", "a,b") for seed in (1, 2)),
    ]
    limits = [re.search(r"time limit +(.*)", cluster.triga("show", job).stdout)[1] for job in jobs]
    assert limits[0] == limits[1] != limits[2]


def test_lists_merges_and_the_command_line(cluster):
    first = cluster.submit("--", "true")
    text = f"""\
        - &base {{name: a, command: 'echo $A $B', env: {{A: file, B: file}}, after: {first}}}
        - <<: *base
          name: b
          array: [3, 5-6]
        ---
        command: [echo, alone]
        """
    jobs = submit_file(cluster, text, "--env", "B=line")
    cluster.triga("wait", *jobs)
    assert cluster.triga("logs", jobs[0]).stdout == "file line\n"
    assert cluster.triga("logs", f"{jobs[1]}.6").stdout == "file line\n"
    assert cluster.triga("logs", jobs[2]).stdout == "alone\n"


def test_null_clears_a_default_switch_too(cluster):
    text = """\
        defaults: {env-all: true, time: 1h}
        jobs: [{command: a}, {command: a, env-all: null, time: null}]
        """
    kept, cleared = map(cluster.show, submit_file(cluster, text))
    assert ["TRIGA_DIR" in job["environment"] for job in (kept, cleared)] == [True, False]
    assert (kept["time_limit_s"], cleared["time_limit_s"]) == (3600, None)


def test_every_option_is_a_key(idle_cluster):
    listed = idle_cluster.triga("submit", "--help").stdout
    options = set(re.findall(r"^  --([\w-]+)", listed, re.MULTILINE))
    options -= {"dry-run", "json", "version"}
    assert len(options) > 15
    keys = "".join(f"{option}: null\n" for option in options) + "nonsense: 1\n"
    refusal = idle_cluster.triga(
        "submit", "-f", write(idle_cluster, "command: a\n" + keys), status=2
    )
    assert "no key 'nonsense'" in refusal.stderr


def test_actors_serve_a_learner_and_a_sweep_makes_a_gang_each(idle_cluster):
    idle_cluster.up("--cpus", 3)
    text = """\
        jobs:
          - name: rl
            sweep: {seed: [7, 8]}
            roles:
              actor:
                count: 1..2
                command: touch {seed}-$TRIGA_ROLE-$TRIGA_ROLE_RANK-$RANK; exec sleep 1000
              learner:
                command: until [ -e {seed}-actor-0-1 ]; do sleep 0.02; done; touch {seed}-done
          - {name: last, after: rl, command: ls 7-done 8-done}
        """
    jobs = submit_file(idle_cluster, text)
    assert len(jobs) == 3
    idle_cluster.triga("wait", *jobs)
    assert [role["name"] for role in idle_cluster.show(jobs[0])["roles"]] == ["learner", "actor"]
    assert idle_cluster.show(f"{jobs[0]}.1")["reason"] == "not_needed"


def test_a_file_may_train_and_infer(cluster):
    digits = REPOSITORY / "examples/digits"
    images = len(list((digits / "images").iterdir()))
    text = f"""\
        defaults: {{command: ls runs/*/policy.triga}}
        jobs:
          learn:
            train: CartPole-v1 --algo ppo --steps 500
            sweep: {{seed: 1-2}}
            out: runs
          label:
            infer: ["{digits}/digits.tflite", "{digits}/images", --top, 1]
            after: learn
            out: labels
        """
    forecasts = cluster.json("submit", "--dry-run", "-f", write(cluster, text))
    assert [job["tasks"] for job in forecasts] == [2, images]
    learn, label = submit_file(cluster, text)
    assert cluster.wait(label)["tasks"]["done"] == images
    assert cluster.show(label)["after"] == [learn]
    cluster.triga("wait", learn)
    policies = {path.read_bytes() for path in cluster.cwd.glob("runs/*/policy.triga")}
    assert len(policies) == 2
    assert len(list(cluster.cwd.glob("labels/*.npy"))) == images


def test_mistakes_in_train_and_infer_have_their_line(idle_cluster):
    for bad, complaint in (
        ("train: CartPole-v1 --algo ppo --time 1h", "the job's key 'time'"),
        ("train: CartPole-v1 --algo ppo --detach", "only for the command line"),
        ("train: CartPole-v1 --algo pop", "pop"),
        ("infer: absent.tflite photos", "absent.tflite"),
        ("infer: model.tflite *.png", "no shell"),
        ("{infer: model.tflite photos, array: 1-2}", "no such option"),
        ("{train: CartPole-v1, command: ls}", "either command or train"),
    ):
        file = write(idle_cluster, f"- command: ls\n- {bad}\n")
        refusal = idle_cluster.triga("submit", "-f", file, status=2).stderr
        assert "line 2" in refusal and complaint in refusal


def test_nothing_is_committed_if_the_daemon_refuses_one_job(cluster):
    for bad, complaint in (("on: gpx", "'gpx' is not a device"), ("after: 99", "99")):
        text = f"- command: 'true'\n- command: 'true'\n  {bad}\n"
        refusal = cluster.triga("submit", "-f", write(cluster, text), status=2)
        assert "jobs.yaml, line 2: " in refusal.stderr and complaint in refusal.stderr
    assert cluster.json("jobs", "--all") == []


def test_a_thousand_jobs_go_in_one_request(idle_cluster):
    idle_cluster.start_daemon()
    chain = "".join(f"  j{i}: {{after: j{i + 1}}}\n" for i in range(999))
    text = f"defaults: {{command: 'true'}}\njobs:\n{chain}  j999: {{}}\n"
    assert submit_file(idle_cluster, text) == list(range(1000, 0, -1))
    idle_cluster.triga("cancel", 1)
    assert idle_cluster.show(1000)["reason"] == "dependency_failed"


MISTAKES = [
    ("- command: a\n  retrys: 2\n", "line 2: there is no key 'retrys'; the nearest is 'retries'"),
    ("job:\n- command: a\n", "line 1: there is no key 'job'; the nearest is 'jobs'"),
    (
        "roles:\n  a: {command: a, cont: 2}\n",
        "line 2: there is no key 'cont'; the nearest is 'count'",
    ),
    ("command: a\ntime: 10\n", "line 2: time: "),
    ("command: a\nname: a\nname: b\n", "line 3: name was already given on line 2"),
    ("- name: a\n", "line 1: the job needs a command"),
    ("command: [echo, {lr}]\n", "line 1: command takes a value here, not a map; quote"),
    ("- command: a\n\tname: b\n", "indent with spaces"),
    ("- {name: train, command: a}\n- {command: a, after: trian}\n", "nearest is 'train'"),
    ("- {name: a, command: a}\n- {name: a, command: a}\n", "line 2: the job on line 1 is named"),
    ("jobs:\n  a: {command: a, after: b}\n  b: {command: a, after: a}\n", "b after a after b"),
    ("command: a\ngang: 2\nroles: {a: {count: 2}}\n", "either gang or roles"),
    ("command: a\ngang: 2\narray: 1-2000\n", "at most 1000 jobs"),
    ("command: a\ngang: 2\narray: 1-8%2\n", "%2 cannot limit them"),
    ("command: a\nafter:\n", "line 2: after lacks a value"),
    ("# nothing\n", "has no jobs"),
    ("- &a {<<: *a}\n", "at most 32 maps"),
    ("[" * 500_000, "brackets 32 deep"),
    (f"- &a {{command: {'x' * 100_000}}}\n" + "- *a\n" * 900, "over 16 MiB"),
]


def test_mistakes_are_named_with_their_line(idle_cluster):
    for text, complaint in MISTAKES:
        refusal = idle_cluster.triga("submit", "-f", write(idle_cluster, text), status=2)
        assert complaint in refusal.stderr and "jobs.yaml" in refusal.stderr


def test_a_dry_run_places_and_times_jobs_and_submits_none(idle_cluster):
    idle_cluster.start_daemon()
    for name in "ab":
        idle_cluster.add_agent(name, "--name", name, "--cpus", 2)
    text = """\
        jobs:
          first: {command: [sleep, 0.05], on: cpu=2}
          pair: {command: [sleep, 0.02], on: cpu=2, gang: 2, after: first}
          huge: {command: [sleep, 1], on: cpu=64}
        """
    path = write(idle_cluster, text)
    first, pair, huge = idle_cluster.json("submit", "--dry-run", "-f", path)
    assert first["placement"] == [{"node": "a", "shape": "cpu=2", "tasks": 1}]
    assert [place["node"] for place in pair["placement"]] == ["a", "b"]
    assert (first["expected_start_s"], first["predicted_s"], pair["expected_start_s"]) == (
        0,
        None,
        None,
    )
    assert (huge["placement"], huge["reason"]) == ([], "never_fits")
    assert idle_cluster.json("jobs", "--all") == []

    idle_cluster.triga("wait", *submit_file(idle_cluster, text)[:2])
    first, pair, _ = idle_cluster.json("submit", "--dry-run", "-f", path)
    assert first["predicted_s"] >= 0.05
    assert first["predicted_s"] - 1e-3 < first["expected_end_s"] == pair["expected_start_s"]
    assert pair["expected_end_s"] > pair["expected_start_s"]

    idle_cluster.wait_for_state(idle_cluster.submit("--", "sleep", 1000), "running")
    table = idle_cluster.triga("submit", "--dry-run", "--on", "cpu=2", "--", "true").stdout
    assert "1 x cpu=2 on b" in table and "Nothing was submitted" in table


SCRIPT = """\
#!/usr/bin/env bash
#SBATCH --job-name="my run" --partition=gpu   # a comment
#SBATCH -t 1-2:30 -c2
#SBATCH --mem-per-cpu 512
##SBATCH --mem=999T
#SBATCH --array=1-5:2
#SBATCH -o out-%j.txt

index=$SLURM_ARRAY_TASK_ID
srun echo "${index}/$SLURM_ARRAY_TASK_COUNT $SLURM_JOB_ID $SLURM_CPUS_PER_TASK $OWN $1 $LINENO"
#SBATCH --gres=gpu:9
"""


@pytest.mark.parametrize(
    "text", [SCRIPT, "\ufeff" + SCRIPT.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
def test_a_slurm_script_runs_as_it_was_when_submitted(cluster, text):
    blocker = cluster.submit("--", "sleep", 1000)
    cluster.wait_for_state(blocker, "running")
    done = cluster.triga("submit", write(cluster, text, "job.sh"), "word", env={"OWN": "own"})
    ignored = "ignoring --partition (line 2), -o (line 7), #SBATCH --gres=gpu:9 (line 11)"
    assert ignored in done.stderr
    job = int(done.stdout)
    (cluster.cwd / "job.sh").unlink()
    cluster.triga("cancel", blocker)
    assert cluster.wait(job)["name"] == "my run"
    assert cluster.triga("logs", f"{job}.3").stdout == f"3/3 {job} 2 own word 10\n"
    shown = cluster.triga("show", job).stdout
    assert "cpu=2,mem=1G" in shown and re.search(r"time limit +1d 0?2h", shown)


def test_a_script_may_be_python_and_yields_to_the_command_line(cluster):
    text = (
        f"#!{sys.executable}\n#SBATCH -c 64 -J a\nimport os; print(os.getenv('SLURM_JOB_NAME'))\n"
    )
    job = cluster.submit("--on", "cpu", "--name", "b", write(cluster, text, "job.py"))
    assert cluster.wait(job)["state"] == "done"
    assert cluster.triga("logs", job).stdout == "b\n"
