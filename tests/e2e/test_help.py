"""What is made from the tables of options: suggestions, manual pages and completion."""

import os
import pty
import re
import select
import subprocess

import pytest
from harness import BIN, REPOSITORY, wait_until
from terminal import Terminal

SHELL = REPOSITORY / "packaging/shell"


@pytest.mark.parametrize(
    "words, advice",
    [
        (["sumbit"], "did you mean 'triga submit'?"),
        (["Jobs"], "did you mean 'triga jobs'?"),
        (["squeue"], "did you mean 'triga jobs'?"),
        (["frobnicate"], "'triga --help' lists them"),
        (["submit", "--retrys=2", "true"], "did you mean --retries?"),
        (["submit", "--cpus", "4", "--gang=2", "true"], "--cpus; did you mean --on cpu=...?"),
        (["submit", "--mem=8G", "true"], "did you mean --on mem=...?"),
        (["submit", "--prio=1", "true"], "did you mean --priority?"),
        (["show", "1", "--js"], "did you mean --json?"),
        (["submit", "--frobnicate", "true"], "--help lists the options"),
        (["version"], "did you mean 'triga --version'?"),
        (["policy", "shwo"], "did you mean 'triga policy show'?"),
        (["sim", "repaly"], "did you mean 'triga sim replay'?"),
        (["sim", "replay", "--polcy", "rl"], "did you mean --policy?"),
    ],
)
def test_a_slip_gets_a_suggestion(idle_cluster, words, advice):
    assert advice in idle_cluster.triga(*words, status=2).stderr


def test_options_are_wrapped_to_a_narrow_terminal(idle_cluster):
    terminal = Terminal(idle_cluster, "cancel", "--help", size=(24, 50))
    terminal.expect("print one JSON value on\r\n" + " " * 26 + "standard output")
    assert terminal.finish() == 0


def test_every_command_has_a_page_with_all_its_options(idle_cluster, tmp_path):
    manual = tmp_path / "man1"
    subprocess.run([REPOSITORY / "packaging/manual/write.sh", BIN, manual], check=True)
    pages = sorted(manual.iterdir())
    assert {"triga.1", "trigad.1", "triga-self-test.1", "triga-sim-replay.1"} < {
        page.name for page in pages
    }
    groff = ["groff", "-man", "-Tascii", "-P-cbou", "-rLL=400n", "-ww"]
    assert subprocess.run([*groff, *pages], capture_output=True, check=True).stderr == b""

    page = subprocess.check_output([*groff, manual / "triga-submit.1"], text=True)
    options = re.findall(r"^  (?:-., )?(--\S+)", idle_cluster.triga("help", "submit").stdout, re.M)
    assert len(options) > 20
    assert re.findall(r"^ +(?:-., )?(--[a-z]\S*)", page, re.M) == options
    assert "triga submit --array 1-100 -- ./simulate --seed {index}" in page


def shell_environment(cluster):
    return cluster.env | {"PATH": f"{BIN}:{os.environ['PATH']}"}


def completed_by_bash(cluster, line):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _triga triga "${@: -1}"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, SHELL / "triga.bash", *line.split(" ")]
    return subprocess.check_output(command, env=shell_environment(cluster), text=True).split()


def test_bash_completes_commands_options_jobs_and_nodes(cluster):
    job = cluster.submit("--on", "cpu=99", "--", "true")
    node = cluster.json("nodes")[0]["name"]
    for line, wanted in {
        "triga s": ["submit", "show", "self-test", "sim"],
        "triga submit --dea": ["--deadline"],
        "triga submit --on g": ["gpu"],
        "triga submit -- ls --dea": [],
        "triga sim rep": ["replay"],
        "triga sim replay --plo": ["--plot"],
        "triga why ": [str(job)],
        "triga drain ": [node],
    }.items():
        assert completed_by_bash(cluster, line) == wanted, line


def test_zsh_completes_them_too(cluster, tmp_path):
    job = cluster.submit("--on", "cpu=99", "--", "true")
    (tmp_path / "_triga").write_text((SHELL / "triga.zsh").read_text())
    ours, theirs = pty.openpty()
    streams = dict(stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    environment = shell_environment(cluster) | {"TERM": "dumb"}
    with subprocess.Popen(["setsid", "-w", "-c", "zsh", "-fi"], env=environment, **streams) as zsh:
        results = tmp_path / "lines"
        set_up = f"fpath+=({tmp_path}); autoload compinit; compinit -u -D; bindkey -e\n"
        # Ctrl-A goes to the start of the completed line, which is then only echoed.
        lines = ["triga subm", "triga submit --dea", "triga sim rep", "triga why "]
        keys = "".join(f"{line}\t\x01>>{results} echo \n" for line in lines)
        os.write(ours, f"{set_up}{keys}exit\n".encode())

        def has_ended():
            while select.select([ours], [], [], 0)[0]:
                os.read(ours, 4096)
            return zsh.poll() is not None

        try:
            wait_until(has_ended)
        finally:
            os.close(ours)
            os.close(theirs)
    assert results.read_text().splitlines() == [
        "triga submit",
        "triga submit --deadline",
        "triga sim replay",
        f"triga why {job}",
    ]
