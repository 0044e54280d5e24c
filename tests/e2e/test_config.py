"""Configuration files, reloading, and what the services tell systemd."""

import os
import re
import signal
import socket
import subprocess

import pytest
from harness import AGENT, BIN, DAEMON, TIMEOUT_S, wait_until, words

REQUIRED = {DAEMON: ["--dir", "/unused"], AGENT: ["--dir", "/unused", "--server", "/unused/s"]}
NOT_KEYS = {"config", "check", "print-config", "ready-fd", "help", "version"}


def run(service, *args):
    command = words([BIN / service, *REQUIRED[service], *args])
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)


def write(tmp_path, text):
    path = tmp_path / "service.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def reload(cluster, service, folder=None):
    """Returns what the service logs about it."""
    before = len(cluster.log(service, folder))
    os.kill(cluster.pid(service, folder), signal.SIGHUP)
    wait_until(lambda: re.search("reloaded|old settings", cluster.log(service, folder)[before:]))
    return cluster.log(service, folder)[before:]


@pytest.mark.parametrize("service", [DAEMON, AGENT])
def test_the_printed_file_has_every_option_and_reads_back(service, tmp_path):
    options = set(re.findall(r"^  --([\w-]+)", run(service, "--help").stdout, re.M)) - NOT_KEYS
    printed = run(service, "--print-config").stdout
    assert "dir" in options
    assert set(re.findall(r"^# .*\n#?([a-z][\w-]*):", printed, re.M)) == options
    path = write(tmp_path, printed)
    assert run(service, "--config", path, "--check").stdout == f"{path} is valid\n"
    assert run(service, "--config", path, "--print-config").stdout == printed


@pytest.mark.parametrize(
    "text",
    [
        "label: [a, b]\nno-shared-folders: true\ndevice: gpu:count=2,simulated=yes\n",
        "\ufeff---\r\nLabel:\r\n- a\r\n\r\n- 'b' # why\r\nNO_SHARED_FOLDERS: Yes\r\n---\r\n"
        "device:\r\n  - count: 2\r\n    type: gpu\r\n    simulated: true\r\n",
        '{"label": ["a", "b"], "no-shared-folders": true,'
        ' "device": {"gpu": {"count": 2, "simulated": true}}}'.encode("utf-16"),
    ],
)
def test_a_file_says_what_options_would(text, tmp_path):
    flags = ["--label=a", "--label=b", "--no-shared-folders", "--device=gpu:count=2,simulated=yes"]
    from_file = run(AGENT, "--config", write(tmp_path, text), "--print-config")
    assert 'label:\n  - "a"\n  - "b"\n' in from_file.stdout, from_file.stderr
    assert from_file.stdout == run(AGENT, *flags, "--print-config").stdout


def test_the_command_line_wins(tmp_path):
    path = write(tmp_path, "name: filed\nlabel: [a, b]\ncache: 1G\nno-shared-folders: false\n")
    merged = run(AGENT, "--name", "typed", "--config", path, "--label", "c", "--print-config")
    expected = run(AGENT, "--name", "typed", "--label", "c", "--cache", "1G", "--print-config")
    assert 'name: "typed"' in merged.stdout
    assert merged.stdout == expected.stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("name: a\nlables: [x]\n", "line 2: there is no key 'lables'; the nearest is 'label'"),
        ("\ncache: 4\n", "line 2: cache: "),
        ("label: a\nlabel: b\n", "line 2: label was already given on line 1; make it one list"),
        ("name: [a, b]\n", "line 1: name takes one value"),
        ("name:\n", "line 1: name takes one value"),
        ("name: two words\n", "'two words' cannot name a node"),
        ('name: "a\\0b"\n', "line 1: the value of name has a NUL"),
        ("no-shared-folders: maybe\n", "line 1: no-shared-folders is true or false"),
        ("name: a\ncpus=2\ncache: 1G\n", "line 2: could not find expected ':'"),
        ("cpus:2\n", "line 1: expected 'key: value', with a space"),
        ("label:\n\t- a\n", "line 2: found character that cannot start any token"),
        ("device:\n- {model: v100, count: 2}\n", "line 2: the map needs a 'type'"),
        ("device:\n- gpu\n- {type: npu, colour: red}\n", "line 3: device: colour: no such key"),
        ("label: &all [*all]\n", "line 1: label takes one value"),
        (b"name: caf\xe9\n", "save the file as UTF-8"),
        pytest.param("#" * 100_000, "64 KiB", id="huge"),
    ],
)
def test_mistakes_are_named(text, complaint, tmp_path):
    path = write(tmp_path, text)
    result = run(AGENT, "--config", path, "--check")
    assert result.returncode == 2
    assert str(path) in result.stderr
    assert complaint in result.stderr


def test_check_knows_the_policies(tmp_path):
    result = run(DAEMON, "--config", write(tmp_path, "policy: fastest\n"), "--check")
    assert result.returncode == 2
    assert "there is no policy 'fastest'" in result.stderr


def test_check_warns_of_a_cgroup_that_the_agent_would_do_without(tmp_path):
    result = run(AGENT, "--cgroup", tmp_path / "missing", "--check")
    assert result.returncode == 0
    assert "not contained" in result.stderr and "missing" in result.stderr


def test_check_starts_nothing(tmp_path):
    assert run(DAEMON, "--dir", tmp_path / "state", "--check").returncode == 0
    assert not (tmp_path / "state").exists()


def test_the_daemon_reloads_a_good_file_and_ignores_a_bad_one(idle_cluster, tmp_path):
    cluster = idle_cluster
    path = write(tmp_path, "node-timeout: 50s\n")
    cluster.start_daemon("--config", path)
    cluster.up()

    path.write_text("node-timeout: 40s\nreserve: 100000T\n")
    logged = reload(cluster, DAEMON)
    assert "node-timeout has changed, which needs a restart" in logged
    assert "reserve has changed, and is in force" in logged
    assert "free" in cluster.triga("submit", "--", "true", status=None).stderr

    path.write_text("reserve: 1M\nlog-limit: much\n")
    assert "line 2: log-limit" in reload(cluster, DAEMON)
    assert "free" in cluster.triga("submit", "--", "true", status=None).stderr

    path.write_text("node-timeout: 50s\n")
    assert "restart" not in reload(cluster, DAEMON)
    cluster.triga("run", "--", "true")


def test_the_agent_reloads_its_labels(idle_cluster, tmp_path):
    cluster = idle_cluster
    path = write(tmp_path, "name: box\nlabel: old\n")
    cluster.start_daemon()
    folder = cluster.add_agent("box", "--config", path)
    path.write_text("name: other\nlabel: [new]\n")
    assert "name has changed, which needs a restart" in reload(cluster, AGENT, folder)
    wait_until(lambda: '"new"' in cluster.triga("nodes", "--json").stdout, "the new label")
    assert cluster.json("run", "--on", "label=new", "--", "true")["node"] == "box"


@pytest.mark.parametrize("service", [DAEMON, AGENT])
def test_systemd_hears_from_a_service(service, idle_cluster, tmp_path):
    cluster = idle_cluster
    if service == AGENT:
        cluster.start_daemon()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")  # a free abstract name
        manager.settimeout(TIMEOUT_S)
        cluster.env["NOTIFY_SOCKET"] = "@" + manager.getsockname()[1:].decode()
        cluster.env["WATCHDOG_USEC"] = "200000"
        folder = cluster.add_agent("box") if service == AGENT else cluster.start_daemon()

        def hear(message):
            while manager.recv(1024) != message:
                pass

        for message in (b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"):
            hear(message)
        os.kill(cluster.pid(service, folder), signal.SIGTERM)
        hear(b"STOPPING=1")


def test_only_the_journal_gets_priorities(tmp_path):
    with open(tmp_path / "journal", "w+") as journal:
        stream = os.fstat(journal.fileno())
        env = os.environ | {"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
        subprocess.run([BIN / DAEMON], stderr=journal, env=env)
    assert (tmp_path / "journal").read_text().startswith("<3>say where")
    elsewhere = subprocess.run([BIN / DAEMON], capture_output=True, env=env)
    assert elsewhere.stderr.startswith(b"trigad: say where")
