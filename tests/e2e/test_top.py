"""`triga top`, and users' text on terminals. pyte says what a terminal would show."""

import os
import re
import select
import signal

import pyte
import pytest
from harness import DAEMON, TIMEOUT_S, wait_until
from remote import Site
from terminal import Terminal
from wire import ScriptedNode

REPORT = "echo progress=1/4 loss=2.5 >$TRIGA_PROGRESS; exec sleep 600"
HOSTILE = b"<b>\"a'\r\n\x1b]0;title\x07\x1b[2J\xc2\x9b31m\xff%s%n"
ESCAPED = r"""<b>"a'\x0d\x0a\x1b]0;title\x07\x1b[2J\xc2\x9b31m\xff%s%n"""


class Screen(Terminal):
    def __init__(self, *args, **options):
        self.screen = pyte.Screen(1, 1)
        self.stream = pyte.ByteStream(self.screen)
        super().__init__(*args, **options)

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        super().resize(rows, columns)

    def shows(self, *patterns, without=None):
        """Waits until each pattern is on the screen, with single spaces, and returns its text."""
        while True:
            text = "\n".join(" ".join(line.split()) for line in self.screen.display)
            is_there = all(re.search(pattern, text, re.MULTILINE) for pattern in patterns)
            if is_there and not (without and without in text):
                return text
            assert select.select([self.outer], [], [], TIMEOUT_S)[0], f"{patterns} in\n{text}"
            data = os.read(self.outer, 1 << 16)
            self.unread += data
            self.stream.feed(data)

    def quit(self):
        self.type("q")
        assert self.finish() == 0


def top(cluster, **options):
    return Screen(cluster, "top", "--every", "100ms", **options)


@pytest.fixture
def busy(idle_cluster):
    """Job 1 runs, 2 waits for it to end, and 3 for room."""
    idle_cluster.start_daemon()
    idle_cluster.add_agent("box", "--name=box", "--cpus=2", "--device=fpga:simulated")
    idle_cluster.submit("--name=hog", "--on=cpu=2", "--", "sh", "-c", REPORT)
    idle_cluster.submit("--name=child", "--after=1", "--", "true")
    idle_cluster.submit("--name=next", "--", "sleep", 600)
    wait_until(lambda: idle_cluster.show(1)["values"], "progress")
    return idle_cluster


@pytest.mark.parametrize("command", ["jobs", "nodes", "usage"])
def test_a_table_loses_columns_rather_than_wrap(busy, command):
    terminal = Screen(busy, command, size=(30, 36))
    terminal.shows({"jobs": "child$", "nodes": "healthy$", "usage": r"LIMITS\n.*-$"}[command])
    assert terminal.finish() == 0
    lines = terminal.unread.decode().splitlines()
    assert max(len(line) for line in lines if not line.startswith("Cluster:")) <= 36
    assert max(map(len, busy.triga(command).stdout.splitlines())) > 36


def test_it_follows_the_cluster(busy):
    screen = top(busy, size=(24, 140))
    screen.shows(
        "^Nodes 1/1 connected; booked cpu 2/2, simulated fpga 0/1; policy ",
        r"^box cpu up 2/2 \d+% [#.]{8} [\d.]+ .iB",
        "^box simulated fpga0 up 0/1",
        r"^Running: 1\n.*\n1 \S+ box cpu 0/1 .* 25% .* hog loss=2.5$",
        r"^Queued: 2\n.*\n3 \S+ resources .* in .* next\n2 \S+ dependency .* child$",
    )
    busy.triga("cancel", 1)
    screen.shows("cpu 1/2", r"^Running: 1\n.*\n3 .* next -\nQueued: 0$", without="hog")
    screen.quit()


def test_without_a_terminal_it_prints_once_and_agrees_with_the_other_commands(busy):
    text = busy.triga("top").stdout
    assert re.findall(r"^(\w+): (\d+)$", text, re.MULTILINE) == [
        ("Devices", "2"),
        ("Running", "1"),
        ("Queued", "2"),
    ]
    assert "loss=2.5" in text and "\x1b" not in text

    seen = busy.json("top")
    assert (seen["running_jobs"], seen["queued_jobs"]) == (1, 2)
    keys = ("id", "name", "state", "reason", "position", "progress", "values", "submitted_at")
    for ours, theirs in zip(seen["running"] + seen["queued"], busy.json("jobs"), strict=True):
        assert ours.keys() == theirs.keys()
        assert [ours[key] for key in keys] == [theirs[key] for key in keys]
    assert seen["nodes"][0]["devices"] == busy.json("nodes")[0]["devices"]

    for options, kind in [((), "dumb"), ((), "no-such-terminal"), (("--once",), "vt220")]:
        plain = Terminal(busy, "top", *options, env={"TERM": kind})
        plain.expect("Queued: 2")
        assert plain.finish() == 0


def test_a_small_terminal_keeps_what_matters(busy):
    screen = top(busy, size=(14, 36))
    screen.shows(r"^box simulated fpga0 .*0/1$", r"^1 .*25% .*hog$", r"^2 .*dependency .*child$")
    screen.resize(1, 1)
    screen.resize(6, 60)
    screen.shows("^box cpu up 2/2", without="Running")
    screen.type("\t\t")
    screen.shows("^Queued: 2", "child$", without="Devices")
    screen.resize(30, 160)
    screen.shows("MODEL$", "VALUES$", "PREDICTED NAME$")
    screen.quit()


def test_long_lists_scroll_and_say_what_they_leave_out(idle_cluster):
    idle_cluster.start_daemon()
    node = ScriptedNode(idle_cluster, "only")
    for number in range(1, 251):
        node.submit(name=b"job%d" % number, on=["gpu"])
    screen = top(idle_cluster, size=(20, 80))
    screen.shows(r"^Queued: 250, of which the first 200 are listed \(rows 1-12\)$", "job12$")
    screen.type("\t\t\x1b[B")
    screen.shows(r"rows 2-13\)$", "job13$", without="job1\n")
    screen.type("z ")
    screen.shows(r"rows 14-29\)$", without="Devices")
    screen.type("G")
    screen.shows(r"rows 185-200\)$", "job200$")
    screen.type("k")
    screen.shows(r"rows 184-199\)$")
    screen.quit()
    node.close()


@pytest.mark.parametrize("command", ["top", "jobs"])
def test_a_hostile_name_stays_text(cluster, command):
    for name in (HOSTILE, HOSTILE, HOSTILE, "训练 é".encode()):
        cluster.submit(b"--name=" + name, "--", "sleep", 600)
    screen = Screen(cluster, command, size=(24, 200))
    text = screen.shows("训练 é", *(rf"^{job} .* {re.escape(ESCAPED)}( -)?$" for job in (1, 2, 3)))
    assert re.search("^ID USER", text, re.MULTILINE)
    assert screen.screen.title == ""
    assert not re.search(b"\x1b]|\x07|\x9b|\xff", screen.unread)
    if command == "top":
        screen.type("q")
    assert screen.finish() == 0
    assert cluster.triga(command).stdout.count(ESCAPED) == 3


def test_it_works_over_tls_and_says_while_the_daemon_is_away(idle_cluster):
    site = Site(idle_cluster)
    ada = site.log_in("ada")
    idle_cluster.submit("--", "echo", "private")
    screen = top(idle_cluster, env=ada.env)
    assert "private" not in screen.shows(r"^Queued: 1\n.*\n1 \S+ never_fits")

    idle_cluster.kill(DAEMON)
    screen.shows("^This is .* old: ", "^Queued: 1")
    idle_cluster.start_daemon("--listen", f"127.0.0.1:{site.port}")
    ada("submit", "--", "echo", "mine")
    screen.shows("^2 ada .* echo mine$", "^q quit")

    os.kill(idle_cluster.pid(DAEMON), signal.SIGSTOP)
    screen.shows("^This is .* old: the daemon does not answer")
    screen.quit()
    os.kill(idle_cluster.pid(DAEMON), signal.SIGCONT)


def test_ctrl_c_and_sigterm_put_the_terminal_back(cluster):
    screen = top(cluster)
    screen.shows("^Running: 0")
    screen.type("\x03")
    assert screen.finish() == 0
    screen = top(cluster)
    screen.shows("^Running: 0")
    screen.triga.terminate()
    assert screen.finish() == 1


def test_mistakes_are_named(idle_cluster):
    assert "'triga up' starts" in idle_cluster.triga("top", status=1).stderr
    assert "from 100ms to 1h" in idle_cluster.triga("top", "--every=0s", status=2).stderr
