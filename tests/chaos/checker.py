"""Compares what users were told, what tasks really did and what the database says.

Each check yields a sentence for each violation. `runs` counts the starts that the tasks themselves
noted, by (job's name, task).
"""

import collections


def rows_by(db, key, sql):
    grouped = collections.defaultdict(list)
    for row in db.execute(sql):
        grouped[row[key]].append(row)
    return grouped


def allowed_ends(job, rows):
    """A task that has lost two nodes fails, and so may one whose files meet a full disk."""
    usual = {"failing": ("failed", "nonzero_exit"), "cancelled": ("cancelled", "cancelled")}
    ends = {usual.get(job.kind, ("done", None)), ("failed", "node_lost")}
    if job.kind == "staged":
        ends.add(("failed", "staging_failed"))
    if job.parent and job.parent.id and rows[job.parent.name][0]["state"] != "done":
        ends.add(("cancelled", "dependency_failed"))
    return ends


def check_jobs(db, jobs):
    rows = rows_by(db, "name", "SELECT id, name, state, reason FROM jobs")
    for job in jobs:
        found = rows[job.name]
        if len(found) > 1:
            yield f"{job.name} was submitted once, and became {len(found)} jobs"
        elif job.id and [row["id"] for row in found] != [job.id]:
            yield f"{job.name} was acknowledged as job {job.id}, and is lost"
        elif found and (found[0]["state"], found[0]["reason"]) not in allowed_ends(job, rows):
            yield f"job {found[0]['id']} ({job.kind}) is {found[0]['state']}: {found[0]['reason']}"
    given_up = sum(row["reason"] == "node_lost" for found in rows.values() for row in found)
    if given_up > len(jobs) / 20:
        yield f"{given_up} jobs lost two nodes, so the run says little"


def check_results(db, runs):
    results = rows_by(db, "job", "SELECT job, task, count, state FROM results")
    for job in db.execute("SELECT id, name, task_count FROM jobs").fetchall():
        rows = results[job["id"]]
        ended = sorted(row["task"] + i for row in rows for i in range(row["count"]))
        if ended != list(range(job["task_count"])):
            yield f"job {job['id']} has {job['task_count']} tasks, and results for {ended}"
        for row in rows:
            if row["state"] == "done" and not runs[job["name"], row["task"]]:
                yield f"task {row['task']} of job {job['id']} is done, but never ran"


def check_reruns(db, runs):
    lost = rows_by(
        db,
        "name",
        "SELECT name, first_task, attempts.task_count FROM attempts JOIN jobs ON jobs.id = job"
        " WHERE superseded",
    )
    for (name, task), count in runs.items():
        losses = sum(0 <= task - row["first_task"] < row["task_count"] for row in lost[name])
        if count > 1 + losses:
            yield f"task {task} of {name} ran {count} times, and lost {losses} nodes"


def check_database(db):
    for (flaw,) in db.execute("PRAGMA integrity_check"):
        if flaw != "ok":
            yield f"the database is damaged: {flaw}"
    for row in db.execute("PRAGMA foreign_key_check"):
        yield f"a row of {row[0]} names a missing row of {row[2]}"
    for row in db.execute("SELECT id, job FROM attempts WHERE ended_at IS NULL"):
        yield f"attempt {row['id']} of job {row['job']} is still open"


def check_logs(user, jobs, runs):
    """Output may be dropped on a full disk, but is never garbled, nor stored twice."""
    for job in jobs:
        if job.kind == "talking":
            records = user.call(read_log={"target": {"job": job.id}}).log.records
            said = b"".join(r.data for r in records if r.stream == r.OUTPUT).decode().split()
            if said != [job.name] * len(said) or len(said) > runs[job.name, 0]:
                yield f"the log of job {job.id} is {said}"


def check_files(user, jobs):
    for job in (job for job in jobs if job.kind == "staged" and job.id):
        if user.call(show={"job": job.id}).details.status.tasks.done == 0:
            continue
        fetch = user.testbed.triga("fetch", job.id, "--out", job.name)
        file = user.testbed.work / job.name / "out"
        if not file.exists() or file.read_text() != job.name * 10_000:
            yield f"job {job.id} is done, but its file is wrong or missing: {fetch.stderr}"


def check_state(db, jobs, runs):
    yield from check_jobs(db, jobs)
    yield from check_results(db, runs)
    yield from check_reruns(db, runs)
    yield from check_database(db)
