"""Reading a cluster's metrics.db as a dashboard would."""

import contextlib
import sqlite3

from harness import wait_until


def query(cluster, text):
    address = f"file:{cluster.folder / 'metrics.db'}?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as db:
        return db.execute(text).fetchall()


def wait_for_rows(cluster, text, expected):
    with contextlib.suppress(AssertionError):
        return wait_until(lambda: query(cluster, text) == expected)
    rows = query(cluster, text)
    assert rows == expected, f"{text} gives {rows}"
