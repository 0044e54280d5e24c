"""The daemon's protocol from Python, as docs/protocol.md describes it, and an unreliable line."""

import contextlib
import functools
import os
import selectors
import socket
import struct
import subprocess
import threading

from google.protobuf import descriptor_pb2, message_factory
from harness import REPOSITORY, TIMEOUT_S

GREETING = b"\0SP\0\0\x10\0\0"


@functools.cache
def message_types():
    command = "protoc --include_imports --descriptor_set_out=/dev/stdout proto/triga.proto"
    command += " proto/worker.proto"
    packed = subprocess.run(command.split(), cwd=REPOSITORY, capture_output=True, check=True).stdout
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(packed).file)


def message(name, /, **fields):
    return message_types()[f"triga.{name}"](**fields)


def frame(body):
    return struct.pack(">BQ", 1, len(body)) + body


@contextlib.contextmanager
def short_path(path):
    """A socket's path may have only 107 bytes."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def dial(path):
    peer = socket.socket(socket.AF_UNIX)
    with short_path(path) as short:
        peer.connect(short)
    peer.settimeout(TIMEOUT_S)  # Set earlier, it would make a full backlog an error.
    return peer


class Peer:
    """One connection. Orders that arrive while it waits for a reply are kept in `orders`."""

    header = struct.Struct(">xQ")

    def __init__(self, cluster):
        self.socket = self.connect(cluster)
        self.socket.sendall(GREETING)
        self.stream = self.socket.makefile("rb")
        assert self.stream.read(8) == GREETING
        self.last_id = 0
        self.orders = []

    def connect(self, cluster):
        return dial(cluster.socket)

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, **fields):
        self.last_id += 1
        request = message("Request", id=self.last_id, **fields)
        self.socket.sendall(frame(request.SerializeToString())[9 - self.header.size :])

    def receive(self):
        header = self.stream.read(self.header.size)
        if not header:
            raise ConnectionResetError("the daemon hung up")
        return message("Reply").FromString(self.stream.read(*self.header.unpack(header)))

    def call(self, **fields):
        self.send(**fields)
        while (reply := self.receive()).id != self.last_id:
            self.orders += [*reply.orders.stops, *reply.orders.starts]
        return reply

    def submit(self, **spec):
        reply = self.call(submit={"argv": [b"true"], **spec})
        assert reply.HasField("submitted"), reply.error.message
        return reply.submitted.job

    def status(self, job):
        return self.call(show={"job": job}).details.status


class ScriptedNode(Peer):
    """An agent that runs nothing, and reports whatever the test says."""

    def __init__(self, cluster, name, attempts=(), epoch="first", **info):
        super().__init__(cluster)
        self.info = {"name": name, "cpus": 1, "memory_bytes": 1 << 30, **info}
        self.welcome = self.call(join={"node": self.info, "epoch": epoch, "attempts": attempts})

    def heard(self):
        """The orders so far. Any that earlier requests caused come before the heartbeat's reply."""
        self.call(report={})
        orders, self.orders = self.orders, []
        return orders

    def finish(self, start, **end):
        task = {"attempt": start.attempt, "task": start.first_task, "runtime_s": 1, **end}
        reply = self.call(report={"tasks": [task], "attempts": [{"attempt": start.attempt}]})
        assert reply.HasField("nothing"), reply.error.message


class FlakyLine:
    """A relay to the daemon that cuts a connection now and then, in the middle of a write."""

    def __init__(self, cluster, rng, cut_chance):
        self.target, self.rng, self.cut_chance = cluster.socket, rng, cut_chance
        path = cluster.root / "flaky.sock"
        self.address = f"ipc://{path}"
        self.cuts = 0
        self.listener = socket.socket(socket.AF_UNIX)
        with short_path(path) as short:
            self.listener.bind(short)
        self.listener.listen(64)
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.listener, selectors.EVENT_READ)
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._relay, daemon=True)
        self.thread.start()

    def close(self):
        self.stopping.set()
        self.thread.join()
        for key in list(self.selector.get_map().values()):
            key.fileobj.close()
        self.selector.close()

    def _relay(self):
        while not self.stopping.is_set():
            for key, _ in self.selector.select(0.05):
                if key.fileobj is self.listener:
                    self._accept()
                elif key.fileobj.fileno() >= 0:
                    self._forward(key.fileobj, key.data)

    def _accept(self):
        near, _ = self.listener.accept()
        try:
            far = dial(self.target)
        except OSError:
            near.close()
            return
        self.selector.register(near, selectors.EVENT_READ, far)
        self.selector.register(far, selectors.EVENT_READ, near)

    def _forward(self, source, sink):
        with contextlib.suppress(OSError):
            data = source.recv(1 << 16)
            if data and self.rng.random() >= self.cut_chance:
                sink.sendall(data)
                return
            self.cuts += bool(data)
            sink.sendall(data[: self.rng.randint(0, len(data))])
        for end in (source, sink):
            self.selector.unregister(end)
            end.close()
