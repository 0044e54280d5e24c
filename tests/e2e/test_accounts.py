"""A system agent: jobs run as their submitters, and reach nothing that is not theirs."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import harness
import pytest
from harness import AGENT, Cluster, is_alive, kill_and_wait, wait_until, words
from models import DIGITS
from tasks import AWAIT_RELEASE, await_numbers, leftovers, parent_of, processes_named, sh

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="a system agent needs root")

PROGRAMS = "triga", "trigad", "triga-agent", "triga-shepherd", "triga-worker"


def login(name):
    """Options that run a command as an account that every Debian system has."""
    account = pwd.getpwnam(name)
    return dict(user=account.pw_uid, group=account.pw_gid, extra_groups=[])


NOBODY = login("nobody")
DAEMON_USER = login("daemon")


@pytest.fixture(scope="module")
def public():
    """A folder that every account can enter, with the programs in it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for program in PROGRAMS:
            shutil.copy(harness.BIN / program, folder)
        yield folder


@pytest.fixture
def site(public, monkeypatch):
    """A daemon that every account can reach, and no agent yet."""
    monkeypatch.setattr(harness, "BIN", public)
    cluster = Cluster(tempfile.mkdtemp(dir=public))
    cluster.root.chmod(0o755)
    cluster.cwd.chmod(0o777)
    cluster.start_daemon()
    cluster.folder.chmod(0o711)
    yield cluster
    cluster.close()


def test_a_job_runs_as_its_submitter(site):
    site.add_agent("node", "--system")
    script = """
        id -u; id -G; echo "$USER $HOME"; cat /dev/stdin > /dev/stdout
        grep '^Cap[PE]' /proc/$$/status
    """
    for name in "nobody", "daemon":
        account = pwd.getpwnam(name)
        lines = site.triga("run", *sh(script), input="in\n", **login(name)).stdout.splitlines()
        assert int(lines[0]) == account.pw_uid
        assert set(map(int, lines[1].split())) == set(os.getgrouplist(name, account.pw_gid))
        assert lines[2:4] == [f"{name} {account.pw_dir}", "in"]
        assert [int(line.split()[1], 16) for line in lines[4:]] == [0, 0]


def test_root_and_unknown_accounts_are_refused_with_the_cause(site):
    site.add_agent("node", "--system")
    job = site.json("run", "--", "touch", "ran", status=125)
    assert job["reason"] == "no_account" and "--allow-root" in job["message"]
    job = site.json("run", "--", "touch", "ran", status=125, user=54321, group=54321)
    assert job["reason"] == "no_account" and "no account" in job["message"]
    assert not (site.cwd / "ran").exists()


@pytest.mark.parametrize(
    "flags, user", [(["--run-as=daemon"], "daemon"), (["--system", "--allow-root"], "root")]
)
def test_the_node_may_choose_the_account(site, flags, user):
    site.add_agent("node", *flags)
    assert site.triga("run", "--", "id", "-un").stdout == f"{user}\n"


def test_a_system_agent_that_cannot_be_safe_does_not_start(site):
    for flags, who, cause in [
        (["--system"], NOBODY, "only root"),
        (["--system"], {}, "nobody else may write"),
        (["--run-as=root"], {}, "--allow-root"),
        (["--run-as=no-such-account"], {}, "no account"),
    ]:
        command = words([harness.BIN / AGENT, "--server", site.address, "--dir", site.cwd, *flags])
        result = subprocess.run(command, capture_output=True, text=True, timeout=60, **who)
        assert result.returncode != 0 and cause in result.stderr, result


def test_files_travel_both_ways_and_nothing_is_left(site):
    node = site.add_agent("node", "--system")
    (site.cwd / "data").mkdir()
    (site.cwd / "data/in").write_text("1\n")
    script = "echo 2 >> data/in; mkdir -m 0 locked; stat -c %U . data/in > owners"
    site.triga("run", "--input=data", "--collect=*", "--out=out", *sh(script), **NOBODY)
    assert (site.cwd / "out/data/in").read_text() == "1\n2\n"
    assert (site.cwd / "out/owners").read_text() == "nobody\nnobody\n"
    assert site.triga("run", "--input=data", "--", "cat", "data/in", **NOBODY).stdout == "1\n"
    wait_until(lambda: not leftovers(node), "the work folders to be removed")


def test_a_job_reaches_neither_the_agent_nor_other_jobs(site):
    node = site.add_agent("node", "--system", "--cpus=2")
    (site.cwd / "secret").write_text("mine")
    other = site.submit("--input=secret", *sh("pwd; exec sleep 600"), **DAEMON_USER)
    folder = wait_until(lambda: site.triga("logs", other).stdout).strip()

    private = [path for path in (node / "node").rglob("*") if path.is_file()]
    assert Path(folder, "secret") in private
    script = """
        for path; do cat "$path" || echo forged >> "$path" && echo "reached $path"; done
        kill -0 $PPID && echo signalled; true
    """
    assert site.triga("run", *sh(script), "sh", *private, **NOBODY).stdout == ""
    denied = site.json("run", "--cwd", folder, "--", "true", status=125, **NOBODY)
    assert denied["reason"] == "missing_path" and "Permission denied" in denied["message"]


def test_collecting_and_clearing_up_have_only_the_job_s_rights(site):
    node = site.add_agent("node", "--system")
    (site.cwd / "closed").write_text("root's")
    (site.cwd / "closed").chmod(0o600)
    done = site.triga("run", "--collect=closed", "--out=out", "--", "true", **NOBODY)
    assert "closed was left out: Permission denied" in done.stderr
    assert not (site.cwd / "out/closed").exists()

    kept = site.root / "kept"
    kept.mkdir()
    (kept / "file").touch()
    script = f"cd ..; rm -r inputs; mv task-0 moved; ln -s {kept} task-0; ln -s {kept} inputs"
    (site.cwd / "input").touch()
    site.triga("run", "--input=input", *sh(script), **NOBODY)
    wait_until(lambda: not leftovers(node), "the work folder to be removed")
    assert (kept / "file").exists()


def test_the_processes_of_a_dead_shepherd_are_killed_whoever_they_belong_to(site):
    site.add_agent("node", "--system")
    script = f"setsid sleep 600 & echo $! $$ > pids; {AWAIT_RELEASE}"
    job = site.submit("--no-rerun", *sh(script), **NOBODY)
    stray, main = await_numbers(site.cwd / "pids")
    kill_and_wait(parent_of(main))
    assert site.wait(job)["reason"] == "node_lost"
    assert not is_alive(stray)


def test_a_warm_worker_serves_one_user(site):
    site.add_agent("node", "--system", "--cpus=1")
    digits = shutil.copytree(DIGITS, site.cwd / "digits")
    for number, who in enumerate([NOBODY, DAEMON_USER, NOBODY]):
        out = site.cwd / f"out{number}"
        site.triga("infer", digits / "digits.tflite", digits / "images/3.png", "--out", out, **who)
        assert (out / "3.png.npy").stat().st_size > 0
    owners = [os.stat(f"/proc/{pid}").st_uid for pid in processes_named(site, "triga-worker")]
    assert sorted(owners) == [DAEMON_USER["user"], NOBODY["user"]]


def test_only_the_owner_may_visit_a_job_and_does_so_as_its_account(site):
    site.add_agent("node", "--system")
    job = site.submit(*sh("echo $$ > pid; exec sleep 600"), **NOBODY)
    await_numbers(site.cwd / "pid")
    done = site.triga("exec", job, "--pty", *sh("id -un; stat -c %U $(tty)"), **NOBODY)
    assert done.stdout.split() == ["nobody", "nobody"]
    for who in DAEMON_USER, {}:
        assert "belongs to nobody" in site.triga("exec", job, "true", status=125, **who).stderr


def test_a_checkpoint_is_the_jobs_own_and_holds_nothing_of_roots(site):
    site.add_agent("node", "--system")
    script = """
        cd "$TRIGA_CHECKPOINT_DIR"; ls; echo more >> mine
        [ $(wc -l < mine) = 1 ] || ln -s /etc/shadow secret
        touch .publish; exit 1
    """
    run = site.triga("run", "--checkpoint", "--retries", 2, *sh(script), status=1, **NOBODY)
    assert run.stdout.split() == ["mine", "mine"] and "denied" not in run.stderr
    assert "its checkpoint was not kept: cannot copy secret" in run.stderr
