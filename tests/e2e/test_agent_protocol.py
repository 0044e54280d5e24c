"""What the agent says on the wire, to a scripted daemon that gives orders trigad never would."""

import contextlib
import hashlib
import queue
import socketserver
import struct
import threading

import pytest
from harness import TIMEOUT_S, wait_until
from models import DIGITS
from tasks import leftovers
from wire import GREETING, frame, message, short_path

SUCCEEDED, FAILED, DEVICE_FAULT, NODE_FAULT = range(4)
INFER = 1


class Connection(socketserver.StreamRequestHandler):
    def send(self, **fields):
        self.wfile.write(frame(message("Reply", **fields).SerializeToString()))

    def handle(self):
        with contextlib.suppress(ConnectionError):
            self.wfile.write(GREETING)
            self.rfile.read(len(GREETING))
            while header := self.rfile.read(9):
                body = self.rfile.read(struct.unpack(">BQ", header)[1])
                request = message("Request").FromString(body)
                if answer := self.server.answer(self, request):
                    self.send(id=request.id, **answer)


class ScriptedDaemon(socketserver.ThreadingUnixStreamServer):
    """Serves `files`, where None is never answered, and keeps the reports that it gets."""

    daemon_threads = True

    def __init__(self, path):
        with short_path(path) as short:
            super().__init__(short, Connection)
        self.files, self.verbs, self.reports = {}, [], queue.Queue()

    def answer(self, connection, request):
        verb = request.WhichOneof("body")
        if [field.name for field, _ in request.report.ListFields()] == ["readings"]:
            return {"nothing": {}}  # These come by the clock, whatever runs.
        self.verbs.append(verb)
        if verb == "join":
            self.control = connection
            return {"joined": {"heartbeat_s": 20, "timeout_s": 600}}
        if verb == "report":
            self.reports.put(request.report)
            return {"nothing": {}}
        if verb == "get_files":
            data = self.files[request.get_files.chunks[0].digest]
            return data and {"chunks": {"chunks": [{"size_bytes": len(data), "data": data}]}}
        return {"error": {"code": "NOT_FOUND"}}

    def store(self, data):
        digest = hashlib.sha256(data).hexdigest()
        self.files[digest] = data
        return digest

    def store_manifest(self, **file):
        return self.store(message("Manifest", files=[file]).SerializeToString())

    def start(self, spec, times=1, **fields):
        start = {"attempt": 1, "job": 1, "task_count": 1, "hand_back_s": 600, "spec": spec}
        self.control.send(orders={"starts": [start | fields] * times})

    def reports_until_the_end(self):
        reports = [self.reports.get(timeout=TIMEOUT_S)]
        while not reports[-1].attempts:
            reports.append(self.reports.get(timeout=TIMEOUT_S))
        return reports

    def task_ends(self):
        return [end for report in self.reports_until_the_end() for end in report.tasks]


@pytest.fixture
def daemon(idle_cluster):
    with ScriptedDaemon(idle_cluster.root / "scripted.sock") as daemon:
        threading.Thread(target=daemon.serve_forever, args=[0.01], daemon=True).start()
        address = idle_cluster.root / "scripted.sock"
        daemon.node = idle_cluster.add_agent("node", "--server", address, "--device", "npu")
        yield daemon
        daemon.shutdown()


def test_a_quiet_task_costs_one_report_and_a_repeated_start_is_ignored(daemon, tmp_path):
    daemon.start({"argv": [b"sh", b"-c", b"echo x >> ran"], "cwd": bytes(tmp_path)}, times=2)
    (report,) = daemon.reports_until_the_end()
    assert [end.outcome for end in report.tasks] == [SUCCEEDED]
    assert daemon.verbs == ["join", "report"]
    assert (tmp_path / "ran").read_text() == "x\n"


def test_skipped_tasks_are_left_out_and_an_overrun_hands_the_rest_back(daemon):
    daemon.start({"argv": [b"true"]}, first_task=4, task_count=4, skip=[4, 6])
    assert [end.task for end in daemon.task_ends()] == [5, 7]
    daemon.start({"argv": [b"true"]}, attempt=2, task_count=4, hand_back_s=0)
    assert [end.task for end in daemon.task_ends()] == [0]


def test_a_log_that_the_daemon_refuses_does_not_hold_up_the_result(daemon):
    daemon.start({"argv": [b"echo", b"unwanted"]})
    assert [end.outcome for end in daemon.task_ends()] == [SUCCEEDED]
    assert daemon.verbs.index("append_log") < daemon.verbs.index("report")


@pytest.mark.parametrize(
    ("path", "digest", "outcome", "cause"),
    [
        (b"../../../../escaped", None, FAILED, b"not a path inside"),
        (b"escaped", "../epoch", FAILED, b"no valid digest"),
        (b"escaped", "0" * 64, NODE_FAULT, b"damaged"),
    ],
)
def test_a_bad_input_is_refused_and_never_used(daemon, path, digest, outcome, cause):
    daemon.files["0" * 64] = b"data"
    manifest = daemon.store_manifest(path=path, digest=digest or daemon.store(b"data"))
    daemon.start({"argv": [b"true"], "inputs": manifest})
    (end,) = daemon.task_ends()
    assert (end.outcome, end.reason) == (outcome, "staging_failed") and cause in end.message
    wait_until(lambda: not leftovers(daemon.node), "the node to clear up")
    assert not list(daemon.node.parent.rglob("escaped"))


def test_a_stop_interrupts_staging(daemon):
    daemon.files["0" * 64] = None
    daemon.start({"argv": [b"true"], "inputs": "0" * 64})
    wait_until(lambda: "get_files" in daemon.verbs)
    daemon.control.send(orders={"stops": [{"attempt": 1}]})
    assert daemon.task_ends() == []


def test_a_grant_of_an_unknown_device_is_the_nodes_fault(daemon):
    daemon.start({"argv": [b"true"]}, grants=[{"device": "gpu0"}])
    (end,) = daemon.task_ends()
    assert end.outcome == NODE_FAULT and b"gpu0" in end.message


def test_a_warm_worker_is_advertised_with_its_memory_until_its_device_is_wanted(daemon):
    def manifest_of(name):
        data = (DIGITS / name).read_bytes()
        return daemon.store_manifest(path=b"file", digest=daemon.store(data), output_name=b"result")

    spec = {"kind": INFER, "argv": [b"file"], "program": "digits", "task_input_count": 1}
    files = {"inputs": manifest_of("digits.tflite"), "task_inputs": manifest_of("images/7.png")}
    grants = [{"device": "npu0", "milli": 1000}]
    daemon.start(spec | files, grants=grants)
    reports = daemon.reports_until_the_end()
    (warm,) = [key for report in reports for key in report.node.warm]
    assert warm.key == "digits" and warm.memory_bytes > 0

    def changes_of_warmth(**fields):
        daemon.start({"argv": [b"/bin/true"]}, **fields)
        reports = daemon.reports_until_the_end()
        return [[key.key for key in each.node.warm] for each in reports if each.HasField("node")]

    assert [] not in changes_of_warmth(attempt=2)
    assert [] in changes_of_warmth(attempt=3, grants=grants)
