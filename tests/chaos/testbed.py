"""A host with the daemon and two with agents, each with a small disk and a clock of its own."""

import collections
import shutil
import signal
import time

from harness import AGENT, DAEMON, read_proc
from hosts import FOLDERS, Lab

NODES = ("left", "right")
HEAD = "head"
NODE_TIMEOUT_S = 3
USER = "ada"
LEDGER = "/tmp/ledger"  # on each node, and not on the disk that fills
JOB_MARK = "IS_A_CHAOS_JOB=yes"


class Testbed:
    def __init__(self, root):
        self.root = root
        self.lab = Lab(root)
        self.hosts = {}

    def start(self):
        head = self.hosts[HEAD] = self.lab.add(HEAD, disk_bytes=128 << 20)
        head.start_daemon("--node-timeout", f"{NODE_TIMEOUT_S}s", "--reserve", "16M")
        self.socket = head.path(FOLDERS[DAEMON] / "trigad.sock")
        for name in NODES:
            node = self.hosts[name] = self.lab.add(name, disk_bytes=32 << 20)
            node.path(LEDGER).touch()
            node.path(LEDGER).chmod(0o666)
            node.join(head.invite())
            node.start_agent("--cpus", 12, "--allow-root", "--no-shared-folders")
        self.desk = self.hosts[NODES[-1]]
        self.desk.log_in(USER, head)
        self.work = self.desk.home(USER)

    def close(self):
        self.lab.close()

    def triga(self, *args):
        """As a user on one of the nodes' hosts."""
        return self.desk.triga(*args, user=USER, status=None, timeout_s=300)

    def note(self, text):
        with (self.root / "faults.log").open("a") as log:
            print(time.strftime("%FT%TZ", time.gmtime()), text, file=log)

    def runs(self):
        text = "".join(self.hosts[name].path(LEDGER).read_text() for name in NODES)
        lines = map(str.split, text.splitlines())
        return collections.Counter((name, int(task)) for name, task in lines)

    def processes(self):
        return {pid for host in self.hosts.values() for pid in host.processes()}

    def job_processes(self):
        return {pid for pid in self.processes() if JOB_MARK.encode() in read_proc(pid, "environ")}

    def stop_services(self):
        """Yields a sentence for each that does not end in good order."""
        for name, service in [*((node, AGENT) for node in NODES), (HEAD, DAEMON)]:
            self.hosts[name].kill(service, signal.SIGTERM)
            if status := self.hosts[name].services[service].returncode:
                yield f"{service} on {name} ended with status {status}"

    def keep_database(self):
        for file in self.socket.parent.glob("triga.db*"):
            shutil.copy(file, self.root)
        return self.root / "triga.db"
