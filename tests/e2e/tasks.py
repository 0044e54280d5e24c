"""Running small scripts as tasks, and finding the processes around them."""

from harness import read_proc, state_and_parent, wait_until

AWAIT_RELEASE = "until [ -e release ]; do sleep 0.02; done"

# Leaves a setsid child, and an orphan that has also dropped its environment and ignores SIGTERM.
SCATTER = """
    setsid sleep 600 & echo $! >> pids
    (setsid env -i sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 600' &)
    echo $$ >> pids
    until [ $(wc -l < pids) = 3 ]; do sleep 0.01; done
"""


def sh(script):
    return "--", "sh", "-c", script


def await_numbers(path, count=1):
    """Waits until tasks have written that many lines to the file."""
    wait_until(lambda: path.exists() and path.read_text().count("\n") >= count, path)
    return [int(word) for word in path.read_text().split()]


def parent_of(pid):
    return state_and_parent(pid)[1]


def processes_named(cluster, name):
    return {pid for pid in cluster.processes() if read_proc(pid, "comm").strip() == name.encode()}


def leftovers(folder):
    """The logs and work folders that a node still holds."""
    kinds = "logs", "work", "outputs"
    return [path for kind in kinds for path in (folder / "node" / kind).iterdir()]
