"""Looking into a cluster's databases, and tampering with them."""

import contextlib
import sqlite3

from harness import wait_until


@contextlib.contextmanager
def editing(path):
    """Yields a connection, and commits what was done on it."""
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        yield db


def select(path, text):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute(text).fetchall()


def query(cluster, text):
    """Asks metrics.db, as a dashboard would."""
    return select(cluster.folder / "metrics.db", text)


def wait_for_rows(cluster, text, expected):
    with contextlib.suppress(AssertionError):
        return wait_until(lambda: query(cluster, text) == expected)
    rows = query(cluster, text)
    assert rows == expected, f"{text} gives {rows}"
