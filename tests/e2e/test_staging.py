"""Which folder a task runs in, and the files that travel to it and back."""

import hashlib
from pathlib import Path

from harness import AGENT, DAEMON, wait_until
from tasks import await_numbers, leftovers, sh
from wire import Peer


def tree(folder):
    """Each file's text, and None for each empty folder."""
    return {
        str(path.relative_to(folder)): path.read_text() if path.is_file() else None
        for path in folder.rglob("*")
        if path.is_file() or not any(path.iterdir())
    }


def cached_files(folder):
    return list((folder / "node/cache").iterdir())


def test_a_command_runs_in_the_submitters_folder_or_the_one_it_names(cluster):
    job = cluster.json("run", "--", "true")
    assert (job["folder"], job["scratch"]) == (str(cluster.cwd), False)
    (cluster.root / "run-a").mkdir()
    options = ["--sweep", "x=a", "--cwd", cluster.root / "run-{x}"]
    assert cluster.triga("run", *options, "--", "pwd").stdout == f"{cluster.root}/run-a\n"


def test_a_missing_folder_is_named(idle_cluster):
    idle_cluster.start_daemon()
    gone = idle_cluster.root / "gone"
    gone.mkdir()
    jobs = [
        idle_cluster.submit("--", "true", cwd=gone),
        idle_cluster.submit("--cwd", gone, "--", "true"),
    ]
    gone.rmdir()
    idle_cluster.up()
    for job in map(idle_cluster.wait, jobs):
        assert job["reason"] == "missing_path" and str(gone) in job["message"]


def test_a_folder_that_merely_has_the_same_path_is_not_used(cluster):
    origin = {"path": bytes(cluster.cwd), "host": "another host"}
    job = cluster.wait(Peer(cluster).submit(argv=[b"touch", b"mark"], submitted_from=origin))
    assert (job["state"], job["scratch"]) == ("done", True)
    assert not (cluster.cwd / "mark").exists() and not Path(job["folder"]).exists()


def test_each_task_gets_its_own_copy_of_the_inputs(cluster):
    (cluster.cwd / "src/empty").mkdir(parents=True)
    (cluster.cwd / "src/data").write_text("original\n")
    script = "#!/bin/sh\ntest -d src/empty -a ! -x src/data && echo $1 >> src/data\n"
    (cluster.cwd / "src/run").write_text(script)
    (cluster.cwd / "src/run").chmod(0o755)
    (cluster.cwd / "src/same-as-run").write_text(script)

    options = ["--input", "src", "--array", "1-30", "--collect", "src/data", "--out", "out/{index}"]
    cluster.triga("run", *options, *sh("test ! -x src/same-as-run && src/run {index}"))
    assert tree(cluster.cwd / "out") == {f"{n}/src/data": f"original\n{n}\n" for n in range(1, 31)}
    assert (cluster.cwd / "src/data").read_text() == "original\n"
    wait_until(lambda: not leftovers(cluster.folder), "the scratch folders to go")


def test_files_folders_and_patterns_are_collected_and_misses_named(idle_cluster):
    idle_cluster.start_daemon()
    idle_cluster.add_agent("node", "--no-shared-folders")
    script = """
        mkdir -p plots/empty; echo 1 > plots/a; echo 2 > b.csv; echo 3 > 'c[1].txt'; echo 4 > other
        ln -s other link.csv; mkfifo plots/pipe; echo 5 > tool; chmod +x tool; exit 3
    """
    wanted = ["plots/", "*.csv", "b.csv", "c[1].txt", "./tool", ".*", "*.absent"]
    options = [f"--collect={path}" for path in wanted]
    stderr = idle_cluster.triga("run", *options, "--out", "out", *sh(script), status=3).stderr
    assert tree(idle_cluster.cwd) == {
        "out/plots/a": "1\n",
        "out/plots/empty": None,
        "out/b.csv": "2\n",
        "out/c[1].txt": "3\n",
        "out/link.csv": "4\n",
        "out/tool": "5\n",
    }
    assert (idle_cluster.cwd / "out/tool").stat().st_mode & 0o100
    assert "nothing to collect matches *.absent" in stderr and "pipe was left out" in stderr


def test_a_file_is_set_aside_before_the_next_task_overwrites_it(idle_cluster):
    idle_cluster.up("--cpus", 1)
    options = ["--array", "1-40", "--collect", "result", "--out", "out/{index}"]
    job = idle_cluster.json("run", *options, *sh("echo {index} > result"))
    assert job["attempt_count"] < 40
    assert tree(idle_cluster.cwd / "out") == {f"{n}/result": f"{n}\n" for n in range(1, 41)}


def test_files_come_back_after_a_cancel_and_a_time_out(cluster):
    started = cluster.root / "started"
    (cluster.cwd / "seed").touch()
    script = f"trap 'echo saved > checkpoint; exit' TERM; echo 1 >> {started}; sleep 600 & wait"
    command = ["--input", "seed", "--collect", "checkpoint", *sh(script)]
    cancelled, timed_out = cluster.submit(*command), cluster.submit("--time", "1s", *command)
    await_numbers(started, 2)
    cluster.triga("cancel", cancelled)
    for job in (cancelled, timed_out):
        cluster.wait(job)
        cluster.triga("fetch", job, "--out", job)
        assert tree(cluster.cwd / str(job)) == {"checkpoint": "saved\n"}


def test_files_left_while_both_services_are_dead_come_back(cluster):
    (cluster.cwd / "seed").write_text("seed\n")
    pid_file, release = cluster.root / "pid", cluster.root / "release"
    script = f"echo $$ > {pid_file}; until [ -e {release} ]; do sleep 0.02; done; cp seed fruit"
    job = cluster.submit("--input", "seed", "--collect", "fruit", *sh(script))
    await_numbers(pid_file)
    cluster.kill(AGENT)
    cluster.kill(DAEMON)
    release.touch()
    wait_until(lambda: not cluster.processes(), "the shepherd to finish and leave")
    cluster.up()
    cluster.triga("wait", job)
    cluster.triga("fetch", job)
    assert (cluster.cwd / "fruit").read_text() == "seed\n"


def test_the_cache_is_used_and_bounded(idle_cluster):
    idle_cluster.start_daemon()
    node = idle_cluster.add_agent("node", "--cache", "1M")

    def run_with(content):
        (idle_cluster.cwd / "data").write_bytes(content)
        result = idle_cluster.triga("run", "--input", "data", "--", "sha256sum", "data")
        assert result.stdout.split()[0] == hashlib.sha256(content).hexdigest()

    run_with(b"small")
    (first,) = cached_files(node)
    written_ns = first.stat().st_mtime_ns
    run_with(b"small")
    assert first.stat().st_mtime_ns == written_ns

    for n, size in enumerate([400_000] * 4 + [3_000_000]):
        run_with(bytes([n]) * size)
    wait_until(lambda: len(cached_files(node)) <= 2 and not leftovers(node), "the cache to shrink")
    wait_until(lambda: sum(path.stat().st_size for path in cached_files(node)) <= 1 << 20)


def test_a_folder_that_the_task_deleted_collects_nothing(cluster):
    doomed = cluster.root / "doomed"
    doomed.mkdir()
    job = cluster.submit("--cwd", doomed, "--collect", "*", *sh(f"rmdir {doomed}"))
    assert cluster.wait(job)["state"] == "done"
    assert "nothing to collect" in cluster.triga("logs", job).stderr


def test_no_link_leads_collecting_out_of_the_folder(cluster):
    outside = cluster.root / "outside"
    outside.mkdir()
    (outside / "file").write_text("elsewhere")
    script = (
        f"ln -s {outside} folder; ln -s {outside}/file link; echo 1 > own; ln -s $PWD/own alias"
    )
    done = cluster.triga("run", "--collect={*,folder/file}", "--out=../out", *sh(script))
    assert [path.name for path in sorted((cluster.root / "out").rglob("*"))] == ["alias", "own"]
    assert done.stderr.count("a link leads out of the job's folder") == 3
