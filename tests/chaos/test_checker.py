"""The chaos checker passes a sound outcome, and notices each kind of broken promise."""

import collections
import sqlite3
from types import SimpleNamespace

import checker
import pytest

SOUND = """
CREATE TABLE jobs (id INTEGER PRIMARY KEY, name, task_count, state, reason);
CREATE TABLE attempts (id, job REFERENCES jobs, first_task, task_count, superseded, ended_at);
CREATE TABLE results (job, task, count, state);
INSERT INTO jobs VALUES (1, 'a', 2, 'done', NULL);
INSERT INTO attempts VALUES (7, 1, 1, 1, 1, 5), (8, 1, 0, 2, 0, 6);
INSERT INTO results VALUES (1, 0, 1, 'done'), (1, 1, 1, 'done');
"""


def violations(damage="", runs=(1, 2)):
    db = sqlite3.connect(":memory:")
    db.row_factory = sqlite3.Row
    db.executescript(SOUND + damage)
    jobs = [SimpleNamespace(name="a", kind="array", id=1, parent=None)]
    counted = collections.Counter({("a", task): count for task, count in enumerate(runs)})
    return "\n".join(checker.check_state(db, jobs, counted))


def test_a_task_may_run_again_after_a_lost_node():
    assert violations() == ""


@pytest.mark.parametrize(
    "damage, runs, complaint",
    [
        ("DELETE FROM jobs", (1, 2), "is lost"),
        ("INSERT INTO jobs VALUES (2, 'a', 2, 'done', NULL)", (1, 2), "became 2 jobs"),
        ("UPDATE jobs SET state = NULL", (1, 2), "is None"),
        ("UPDATE results SET count = 2 WHERE task = 0", (1, 2), "results for [0, 1, 1]"),
        ("UPDATE attempts SET ended_at = NULL", (1, 2), "still open"),
        ("UPDATE attempts SET job = 9 WHERE id = 8", (1, 2), "missing row"),
        ("", (2, 2), "task 0 of a ran 2 times"),
        ("", (0, 1), "never ran"),
    ],
)
def test_it_notices(damage, runs, complaint):
    assert complaint in violations(damage, runs)
