"""A daemon that listens on loopback, and users and nodes that reach it only over TLS."""

import re
import socket
import ssl
import struct
import subprocess

from harness import AGENT, BIN, DAEMON, TIMEOUT_S, run_program, words
from wire import Peer, ScriptedNode


def with_other_digit(text):
    return text[:-1] + ("1" if text[-1] == "0" else "0")


def token_in(credentials):
    return re.search(r"^token (\w+)", credentials.read_text(), re.MULTILINE)[1]


class Person:
    """Call it to run triga with a home of its own. Capitalised keywords set variables."""

    def __init__(self, cluster, name):
        self.cluster = cluster
        home = cluster.root / f"home-{name}"
        self.login = home / ".config/triga/login"
        self.env = dict(HOME=home, TRIGA_DIR=None, XDG_CONFIG_HOME=None, XDG_STATE_HOME=None)

    def __call__(self, *args, **options):
        env = {name: options.pop(name) for name in list(options) if name.isupper()}
        return self.cluster.triga(*args, env=self.env | env, **options)

    def spawn(self, *args):
        return self.cluster.spawn(*args, env=self.env)

    @property
    def token(self):
        return token_in(self.login)


class OverTls:
    """Makes a Peer dial a Site. Python's own TLS judges the daemon's certificate."""

    header = struct.Struct(">Q")

    def connect(self, site):
        context = ssl.create_default_context(cafile=site.cluster.folder / "authority.pem")
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        plain = socket.create_connection(("127.0.0.1", site.port), TIMEOUT_S)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return context.wrap_socket(plain, server_hostname="trigad")


class RemotePeer(OverTls, Peer):
    pass


class RemoteNode(OverTls, ScriptedNode):
    def __init__(self, site, token, name, **info):
        self.token = token
        super().__init__(site, name, **info)

    def send(self, **fields):
        super().send(token=self.token, **fields)


class Site:
    def __init__(self, cluster, *flags):
        self.cluster, self.flags = cluster, flags
        cluster.start_daemon("--listen", "127.0.0.1:0", *flags)
        self.port = int(re.search(r"listening on [\d.]+:(\d+)", cluster.log(DAEMON))[1])
        self.address = f"tls+tcp://127.0.0.1:{self.port}"

    def restart(self):
        self.cluster.kill(DAEMON)
        self.cluster.start_daemon("--listen", f"127.0.0.1:{self.port}", *self.flags)

    def invite(self, *flags):
        return self.cluster.triga("invite", *flags).stdout.strip()

    def token_of(self, name):
        """As `triga tokens` lists it."""
        return next(token for token in self.cluster.json("tokens") if token["name"] == name)

    def person(self, name):
        return Person(self.cluster, name)

    def log_in(self, name, *flags):
        person = self.person(name)
        person("login", self.invite("--user", name, *flags))
        return person

    def peer(self, token=None):
        peer = RemotePeer(self)
        if token:
            assert peer.call(token=token, hello={}).HasField("hello")
        return peer

    def join(self, name, line, folder=None, status=0):
        place = self.cluster.root / (folder or name)
        return run_program(AGENT, "join", line, "--dir", place, "--name", name, status=status)

    def node_token(self, name):
        self.join(name, self.invite())
        return token_in(self.cluster.root / name / "credentials")

    def start_node(self, name, *flags):
        self.join(name, self.invite())
        return self.cluster.add_agent(name, "--server", self.address, "--cpus", 2, *flags)

    def agent(self, folder, *flags):
        """The Popen of an agent that may never join."""
        command = words([BIN / AGENT, "--dir", self.cluster.root / folder, *flags])
        return subprocess.Popen(command, env=self.cluster.env, stderr=subprocess.PIPE, text=True)

    def refused_agent(self, folder, *flags):
        """What an agent says before it gives up."""
        with self.agent(folder, *flags) as agent:
            complaint = agent.communicate(timeout=TIMEOUT_S)[1]
        assert agent.returncode == 1, complaint
        return complaint
