"""hold, release, retry and update, arrays with a limit, and the order of `triga jobs`."""

from harness import DAEMON, wait_until
from remote import Site
from tasks import AWAIT_RELEASE
from wire import ScriptedNode


def test_jobs_are_listed_in_the_order_in_which_they_start(idle_cluster):
    cluster = idle_cluster
    cluster.start_daemon()
    node = ScriptedNode(cluster, "n")
    jobs = [cluster.submit("true") for _ in range(6)]
    assert cluster.json("hold", "2-3", 3)["held"] == [2, 3]
    assert cluster.json("update", "5-99", "--priority", 1)["updated"] == [5, 6]
    cluster.triga("update", 6, "--priority", 2)
    cluster.triga("release", 3)

    listed = cluster.json("jobs")
    assert [job["id"] for job in listed] == [1, 6, 5, 3, 4, 2]
    assert [job["position"] for job in listed] == [None, 1, 2, 3, 4, None]
    starts = [job["expected_start_s"] for job in listed[1:5]]
    assert starts == sorted(set(starts)) and listed[5]["reason"] == "held"
    assert [job["id"] for job in cluster.json("jobs", "--all")] == jobs

    (running,) = node.heard()
    cluster.kill(DAEMON)
    cluster.start_daemon()
    node = ScriptedNode(cluster, "n", attempts=[running.attempt])
    for job in (6, 5, 3, 4):
        node.finish(running)
        (running,) = node.heard()
        assert running.job == job
    node.finish(running)
    assert not node.heard() and cluster.show(6)["priority"] == 2


def test_bad_ids_are_named_and_do_not_stop_the_others(idle_cluster):
    idle_cluster.start_daemon()
    job = idle_cluster.submit("--array", "1-2", "true")
    for bad in ("3-2", "0-1", "1-", "1-x", f"{job}.1"):
        idle_cluster.triga("hold", bad, status=2)
    assert "say what to change" in idle_cluster.triga("update", job, status=2).stderr
    assert idle_cluster.json("hold", 99, job, status=2)["held"] == [job]
    for bad in ("1-4%0", "1-4%", "1-4%x"):
        assert "at once" in idle_cluster.triga("submit", "--array", bad, "true", status=2).stderr


def test_users_change_only_their_own_jobs_and_not_an_admins_hold(idle_cluster):
    site = Site(idle_cluster)
    ada, bob = site.log_in("ada"), site.log_in("bob")
    for person in (ada, bob):
        person("submit", "true")
    assert "belongs to bob" in ada("update", 2, "--priority", 9, status=1).stderr
    assert "Held 1 job." in ada("hold", "1-2").stdout
    assert [job["reason"] == "held" for job in idle_cluster.json("jobs")] == [True, False]
    idle_cluster.triga("hold", 2)
    assert "only an admin" in bob("release", "--all", status=1).stderr
    assert idle_cluster.json("release", "--all")["released"] == [1, 2]


def test_retry_runs_only_the_failed_tasks_under_the_same_id(cluster):
    script = "echo {index} >> ran; echo task {index}; [ {index} = 2 ] || [ -e fixed ]"
    job = cluster.submit("--array", "1-4", "--", "sh", "-c", script)
    assert cluster.wait(job)["tasks"]["failed"] == 3
    (cluster.cwd / "fixed").touch()

    assert cluster.json("retry", f"{job}.3") == {"retried": [job], "tasks": 1}
    assert cluster.wait(job)["tasks"]["failed"] == 2
    cluster.triga("drain", cluster.json("nodes")[0]["name"])
    assert cluster.json("retry", f"{job}-{job + 9}")["tasks"] == 2
    cluster.restart(DAEMON)
    cluster.triga("resume", cluster.json("nodes")[0]["name"])
    ended = cluster.wait(job)
    assert (ended["state"], ended["exit_code"], ended["tasks"]["done"]) == ("done", 0, 4)
    assert sorted((cluster.cwd / "ran").read_text().split()) == list("1123344")
    assert cluster.triga("logs", f"{job}.4").stdout.count("task 4") == 2
    assert "no failed task" in cluster.triga("retry", job).stderr


def test_a_running_task_gets_a_new_time_limit(cluster):
    job = cluster.submit("--time", "1h", "--", "sh", "-c", AWAIT_RELEASE)
    cluster.wait_for_state(job, "running")
    cluster.triga("update", job, "--time", "100ms")
    ended = cluster.wait(job)
    assert (ended["reason"], ended["time_limit_s"]) == ("timeout", 0.1)
    assert "100 ms" in ended["message"]


def test_an_array_runs_no_more_tasks_at_once_than_it_allows(idle_cluster):
    idle_cluster.start_daemon()
    node = ScriptedNode(idle_cluster, "n", cpus=8)
    job = idle_cluster.submit("--array", "1-100%2", "true")
    first, second = node.heard()
    idle_cluster.kill(DAEMON)
    idle_cluster.start_daemon()
    node = ScriptedNode(idle_cluster, "n", cpus=8, attempts=[first.attempt, second.attempt])
    assert not node.heard()
    assert "--array allows" in idle_cluster.triga("why", job).stdout
    node.finish(first)
    assert len(node.heard()) == 1


def test_a_long_queue_is_cut_short_only_in_the_table(cluster):
    entries = [f"  j{i}: {{command: [sleep, '1'], on: cpu=999}}" for i in range(510)]
    (cluster.cwd / "many.yaml").write_text("\n".join(["jobs:", *entries]))
    cluster.triga("submit", "-f", "many.yaml")

    front = cluster.triga("jobs")
    assert len(front.stdout.splitlines()) == 1 + 500
    assert "510 queued jobs; --whole" in front.stderr
    whole = cluster.triga("jobs", "--whole")
    assert (len(whole.stdout.splitlines()), whole.stderr) == (1 + 510, "")
    assert len(cluster.json("jobs")) == 510


def test_a_range_is_cancelled_and_a_running_array_says_what_waits(cluster):
    jobs = [cluster.submit("--array", "1-3%1", "--", "sleep", 1000) for _ in range(3)]
    wait_until(lambda: cluster.show(jobs[0])["state"] == "running", "the first job to run")
    assert "2 of its tasks are waiting." in cluster.triga("why", jobs[0]).stdout
    assert [job["id"] for job in cluster.json("cancel", f"{jobs[1]}-999")] == jobs[1:]
    assert "no job of yours" in cluster.triga("cancel", f"{jobs[1]}-999").stderr
    assert [job["id"] for job in cluster.json("cancel", f"1-{jobs[2]}")] == jobs[:1]
