"""--input, --collect, --out, --cwd and fetch."""

import os
import time
import venv


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def read(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def staged(cluster, *paths):
    """The files and empty folders that a job finds."""
    options = [word for path in paths for word in ("--input", path)]
    find = ["find", ".", "(", "-type", "f", "-o", "-empty", ")", "-printf", r"%P\n"]
    return sorted(cluster.triga("run", *options, *find).stdout.split())


def test_relative_paths_keep_their_place_and_others_go_by_name(cluster):
    write(cluster.cwd, {"a/b/c.txt": "c", "a/other": ""})
    write(cluster.root, {"up/d.txt": "d", "far/e.txt": "e"})
    found = staged(cluster, "./a//b/", "a/b/c.txt", "../up", cluster.root / "far/e.txt")
    assert found == ["a/b/c.txt", "e.txt", "up/d.txt"]


def test_two_inputs_cannot_share_a_name(cluster):
    write(cluster.root, {"one/x": "1", "two/x": "2", "three/x/y": "3"})
    for other in ("../two/x", "../three/x"):
        refused = cluster.triga("submit", "--input", "../one/x", "--input", other, "true", status=2)
        assert "../one/x" in refused.stderr and other in refused.stderr


def test_a_snapshot_keeps_modes_and_empty_folders_and_follows_links_to_files(cluster):
    write(cluster.cwd, {"src/go.sh": "#!/bin/sh\ncat src/link\n", "target": "linked"})
    source = cluster.cwd / "src"
    (source / "go.sh").chmod(0o755)
    (source / "empty").mkdir()
    (source / "link").symlink_to("../target")
    (source / "loop").symlink_to(".")
    os.mkfifo(source / "pipe")
    assert staged(cluster, "src") == ["src/empty", "src/go.sh", "src/link"]
    done = cluster.triga("run", "--input", "src", "src/go.sh")
    assert done.stdout == "linked"
    assert "left out src/loop" in done.stderr and "left out src/pipe" in done.stderr


def test_trigaignore(cluster):
    names = ["a.py", "a.log", "keep.log", "cache/x", "sub/b.py", "sub/b.tmp", "zoo/c.tmp"]
    write(cluster.cwd / "src", dict.fromkeys(names, ""))
    rules = "\ufeff*.log\r\n# why not\r\n\r\n!keep.log\r\ncache/\r\n.trigaignore\r\n"
    write(cluster.cwd, {".trigaignore": rules, "src/sub/.trigaignore": "*.tmp"})
    expected = ["src/a.py", "src/keep.log", "src/sub/b.py", "src/zoo/c.tmp"]
    assert staged(cluster, ".") == staged(cluster, "src") == expected
    assert staged(cluster, "src/a.log") == ["src/a.log"]

    (cluster.cwd / ".trigaignore").write_text("*.log", encoding="utf-16")
    assert "UTF-8" in cluster.triga("submit", "--input", ".", "true", status=2).stderr


def test_the_snapshot_is_taken_at_submission(cluster):
    write(cluster.cwd, {"data": "before"})
    gate = cluster.submit("sh", "-c", "until [ -e go ]; do sleep 0.02; done")
    job = cluster.submit("--after", gate, "--input", "data", "cat", "data")
    write(cluster.cwd, {"data": "after", "go": ""})
    assert cluster.wait(job)["scratch"]
    assert cluster.triga("logs", job).stdout == "before"


def test_a_sweep_from_a_venv_uses_it_and_collects_each_tasks_files(cluster):
    prefix = cluster.root / "venv"
    venv.create(prefix, symlinks=True)
    script = "import sys; open('result.txt', 'w').write(f'{sys.prefix} {sys.argv[1]}')"
    write(cluster.cwd, {"train.py": script})
    activated = {"VIRTUAL_ENV": prefix, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    options = ["--sweep", "lr=1e-3,3e-4", "--input", "train.py", "--collect", "result.txt"]
    job = cluster.submit(*options, "--out", "runs", "python", "train.py", "{lr}", env=activated)
    cluster.triga("wait", job, cwd=cluster.root)
    expected = {"0/result.txt": f"{prefix} 1e-3", "1/result.txt": f"{prefix} 3e-4"}
    assert read(cluster.cwd / "runs") == expected


def test_paths_take_placeholders(cluster):
    write(cluster.cwd, {"a/in": "A", "b/in": "B"})
    paths = ["--input", "{x}/in", "--cwd", "{x}", "--collect", "{x}.txt"]
    cluster.triga("run", "--sweep", "x=a,b", *paths, "--out", "out/{x}", "cp", "in", "{x}.txt")
    assert read(cluster.cwd / "out") == {"a/a.txt": "A", "b/b.txt": "B"}

    cluster.triga("fetch", "1.1", "--out", "one")
    assert read(cluster.cwd / "one") == {"1/b.txt": "B"}


def test_files_come_back_from_a_failed_job_to_the_current_folder(cluster):
    write(cluster.cwd, {"seed": ""})
    script = "mkdir -p d/empty; echo hi > d/tool; chmod +x d/tool; : > d/nothing; exit 4"
    cluster.triga("run", "--input", "seed", "--collect", "d", "sh", "-c", script, status=4)
    assert read(cluster.cwd / "d") == {"tool": "hi\n", "nothing": ""}
    assert os.access(cluster.cwd / "d/tool", os.X_OK) and (cluster.cwd / "d/empty").is_dir()


def test_fetch_keeps_a_newer_file_unless_forced(cluster):
    write(cluster.cwd, {"seed": "", "result": "older"})
    result = cluster.cwd / "result"
    job = cluster.submit("--input", "seed", "--collect", "result", "sh", "-c", "echo job > result")
    cluster.triga("wait", job)
    assert cluster.json("fetch", job)["written"] == 1
    assert cluster.json("fetch", job)["identical"] == 1

    result.write_text("edited")
    os.utime(result, (time.time(), time.time()))
    assert "--force" in cluster.triga("fetch", job, status=1).stderr
    assert result.read_text() == "edited"
    cluster.triga("fetch", job, "--force")
    assert result.read_text() == "job\n"


def test_a_later_job_replaces_an_earlier_ones_result(cluster):
    options = ["--collect", "n", "--out", "out"]
    first = cluster.submit(*options, "sh", "-c", "echo 1 > n")
    second = cluster.submit(*options, "--after", first, "sh", "-c", "echo 2 > n")
    cluster.triga("wait", second)
    cluster.triga("wait", first, second)
    assert read(cluster.cwd / "out") == {"n": "2\n"}


def test_fetch_writes_through_no_link(cluster):
    job = cluster.submit("--collect", "d", "sh", "-c", "mkdir d; echo x > d/f")
    cluster.triga("wait", job)
    elsewhere = cluster.root / "elsewhere"
    elsewhere.mkdir()
    (cluster.cwd / "out").mkdir()
    (cluster.cwd / "out/d").symlink_to(elsewhere)
    assert "link" in cluster.triga("fetch", job, "--out", "out", "--force", status=1).stderr
    assert read(elsewhere) == {}
