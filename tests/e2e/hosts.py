"""Separate hosts on one machine, and what can befall them. It takes root.

Each host has its own network, mounts, name and wall clock, and the accounts ada and bob. Paths are
the same on all of them, and nothing writable is shared. They are wired to a switch of their own,
which leads nowhere else. Process ids are the machine's.

    with contextlib.closing(Lab(folder)) as lab:
        head, node = lab.add("head"), lab.add("node")
        head.start_daemon()
        node.join(head.invite())
        node.start_agent("--cpus", 2)
        head.log_in("ada", head)
        head.triga("run", "--", "hostname", user="ada")
"""

import contextlib
import errno
import json
import os
import signal
import struct
import subprocess
import time
from pathlib import Path

from harness import (
    AGENT,
    BIN,
    DAEMON,
    REPOSITORY,
    SANITIZER_REPORT,
    TIMEOUT_S,
    is_alive,
    kill_and_wait,
    words,
)

PORT = 7465
SUBNET = "192.0.2"  # reserved for examples
USERS = {"ada": 61001, "bob": 61002}

# As a host sees them. Host.path() says where they are from outside.
PROGRAMS = Path("/srv/bin")
DISK = Path("/srv/disk")  # holds the services' folders, and is what a full disk fills
FOLDERS = {DAEMON: DISK / DAEMON, AGENT: DISK / AGENT}
CLOCK = Path("/srv/clock")

# It is built beside the programs' real folder, which the last line may hide.
FURNISH = """
hostname "$name"
mount -t tmpfs -o mode=755 none "$stage"
mkdir "$stage/bin" "$stage/disk"
mount -o bind,ro "$programs" "$stage/bin"
mount -t tmpfs -o "mode=755,size=$disk_bytes" none "$stage/disk"
cp "$clock_library" "$stage/wall_clock.so"
head -c 8 /dev/zero >"$stage/clock"
cp /etc/passwd /etc/group "$stage"
printf '127.0.0.1 localhost\\n' >"$stage/hosts"
for file in passwd group hosts; do mount --bind "$stage/$file" "/etc/$file"; done
mount --no-mtab --move "$stage" /srv
for folder in /home /run; do mount -t tmpfs -o mode=755 none "$folder"; done
for folder in /tmp /var/tmp /dev/shm; do mount -t tmpfs none "$folder"; done
"""


def why_no_hosts():
    """None if they can be made here."""
    trial = "unshare --net --mount --uts ip link add near type veth peer name far"
    if os.geteuid() != 0:
        return "making hosts takes root"
    if subprocess.run(trial, shell=True, capture_output=True).returncode != 0:
        return "this machine allows no namespaces with virtual links"
    return None


class Namespaces:
    """They last until close(), or until this program ends."""

    def __init__(self):
        self.keeper = subprocess.Popen(
            ["unshare", "--net", "--mount", "--uts", "sh", "-c", "echo; read _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.keeper.stdout.readline(), "cannot make namespaces"
        self.network = os.readlink(f"/proc/{self.keeper.pid}/ns/net")

    def command(self, *args):
        # Without --root, entering a mount namespace would leave a chroot.
        pid = self.keeper.pid
        places = ["--net", "--mount", "--uts", "--root", f"--wd=/proc/{pid}/root"]
        return words(["nsenter", "--target", pid, *places, *args])

    def shell(self, script, **variables):
        env = os.environ | {name: str(value) for name, value in variables.items()}
        subprocess.run(self.command("sh", "-euc", script), env=env, check=True)

    def processes(self):
        """All that live in here, but for the keeper."""
        found = set()
        for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/ns/net") == self.network and is_alive(pid):
                    found.add(pid)
        return found - {self.keeper.pid}

    def kill_all(self):
        while leftovers := self.processes():
            for pid in leftovers:
                kill_and_wait(pid)

    def close(self):
        self.kill_all()
        self.keeper.communicate()


class Host(Namespaces):
    def __init__(self, lab, name, disk_bytes):
        super().__init__()
        self.lab, self.name = lab, name
        number = len(lab.hosts) + 1
        self.ip, self.socket_on_switch = f"{SUBNET}.{number}", f"port{number}"
        self.disk_bytes = disk_bytes
        self.services = {}
        self.flags = {}
        self._children = []

    def furnish(self):
        stage = self.lab.root / self.name
        stage.mkdir()
        self.shell(
            FURNISH,
            name=self.name,
            stage=stage,
            programs=BIN,
            disk_bytes=self.disk_bytes,
            clock_library=self.lab.clock_library,
        )
        for user, uid in USERS.items():
            self.append("/etc/passwd", f"{user}:x:{uid}:{uid}::/home/{user}:/bin/sh\n")
            self.append("/etc/group", f"{user}:x:{uid}:\n")
            self.home(user).mkdir(mode=0o700)
            os.chown(self.home(user), uid, uid)
        self.home("root").mkdir(mode=0o700)

    def plug_in(self):
        port = self.socket_on_switch
        self.lab.switch.shell(
            f"ip link add {port} type veth peer name eth0 netns {self.keeper.pid};"
            f"ip link set {port} master switch up"
        )
        self.shell(f"ip link set lo up; ip address add {self.ip}/24 dev eth0; ip link set eth0 up")

    # Its files

    def path(self, inside):
        return Path(f"/proc/{self.keeper.pid}/root") / Path(inside).relative_to("/")

    def home(self, user):
        """From outside. Commands start there."""
        return self.path(f"/home/{user}")

    def append(self, inside, text):
        with self.path(inside).open("a") as file:
            file.write(text)

    # Its programs

    def spawn(self, program, *args, user="root", env=None, **options):
        """Starts one of triga's programs and returns its Popen."""
        uid = USERS.get(user, 0)
        variables = {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
        variables |= {
            "PATH": "/usr/bin:/bin",
            "HOME": f"/home/{user}",
            "TRIGA_TEST_CLOCK": CLOCK,
            "LD_PRELOAD": "/srv/wall_clock.so",
            "ASAN_OPTIONS": variables.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }
        if user == "root" and DAEMON in self.flags:
            variables["TRIGA_DIR"] = FOLDERS[DAEMON]
        settings = [f"{name}={value}" for name, value in (variables | (env or {})).items()]
        become = [f"--setuid={uid}", f"--setgid={uid}"]
        start = ["env", "-i", f"--chdir=/home/{user}", *settings, PROGRAMS / program, *args]
        pipe = subprocess.PIPE
        defaults = dict(text=True, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe)
        child = subprocess.Popen(self.command(*become, *start), **(defaults | options))
        self._children = [*(old for old in self._children if old.returncode is None), child]
        return child

    def run(self, program, *args, status=0, timeout_s=TIMEOUT_S, **options):
        """Runs it to its end and checks its exit status, unless `status` is None."""
        child = self.spawn(program, *args, **options)
        stdout, stderr = child.communicate(timeout=timeout_s)
        assert status in (None, child.returncode), (
            f"on {self.name}, {program} {words(args)} exited with {child.returncode}:\n{stderr}"
        )
        return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)

    def triga(self, *args, **options):
        """As root on the daemon's host this uses the local socket, and otherwise the login."""
        return self.run("triga", *args, **options)

    def json(self, command, *args, **options):
        return json.loads(self.triga(command, "--json", *args, **options).stdout)

    def invite(self, *flags):
        return self.triga("invite", *flags).stdout.strip()

    def join(self, invitation, **options):
        return self.run(AGENT, "join", invitation, "--dir", FOLDERS[AGENT], **options)

    def log_in(self, user, head, *flags):
        self.triga("login", head.invite("--user", user, *flags), user=user)

    # Its services

    def start_daemon(self, *flags):
        self.start(DAEMON, "--listen", f"0.0.0.0:{PORT}", *flags)

    def start_agent(self, *flags):
        """It serves everybody, but not root. Join first."""
        self.start(AGENT, "--system", *flags)

    def start(self, service, *flags, wait=True):
        """Without flags, as the last time. An agent is ready only once it reaches the daemon."""
        self.flags[service] = flags or self.flags[service]
        ready, signaller = os.pipe()
        with open(self._log_path(service), "ab") as log:
            self.services[service] = self.spawn(
                service,
                *("--dir", FOLDERS[service], *self.flags[service]),
                *(("--ready-fd", signaller) if wait else ()),
                stdout=log,
                stderr=log,
                pass_fds=[signaller] if wait else [],
                start_new_session=True,
            )
        os.close(signaller)
        with open(ready, "rb") as pipe:
            assert not wait or pipe.read(1), f"{service} did not start:\n{self.log(service)}"

    def is_running(self, service):
        return service in self.services and self.services[service].poll() is None

    def kill(self, service, signum=signal.SIGKILL):
        """Returns once it is dead. An agent's jobs run on."""
        self.services[service].send_signal(signum)
        self.services[service].wait(TIMEOUT_S)

    def restart(self, service, wait=True):
        self.kill(service)
        self.start(service, wait=wait)

    def freeze(self, service):
        self.services[service].send_signal(signal.SIGSTOP)

    def thaw(self, service):
        self.services[service].send_signal(signal.SIGCONT)

    def _log_path(self, service):
        return self.lab.root / f"{self.name}-{service}.log"  # not on a disk that may fill

    def log(self, service):
        return self._log_path(service).read_text(errors="replace")

    # Its misfortunes

    def partition(self):
        """Its packets vanish, both ways, and nobody is told."""
        self.lab.switch.shell(f"ip link set {self.socket_on_switch} nomaster")

    def heal(self):
        self.lab.switch.shell(f"ip link set {self.socket_on_switch} master switch")

    def fill_disk(self, spare_bytes=0):
        """The disk is memory, so give a host that is to be filled a small one."""
        with open(self.path(DISK / "filler"), "ab", buffering=0) as filler:
            try:
                while filler.write(bytes(1 << 16)):
                    pass
            except OSError as error:
                assert error.errno == errno.ENOSPC
            filler.truncate(max(filler.tell() - spare_bytes, 0))

    def free_disk(self):
        self.path(DISK / "filler").unlink(missing_ok=True)

    def set_clock(self, seconds_since_1970):
        """At once, for its services. Jobs and a statically linked CLI keep the machine's time."""
        with self.path(CLOCK).open("r+b") as clock:
            clock.write(struct.pack("q", int(seconds_since_1970) - int(time.time())))

    def step_clock(self, seconds):
        (offset_s,) = struct.unpack("q", self.path(CLOCK).read_bytes())
        self.set_clock(time.time() + offset_s + seconds)

    def close(self):
        for service in filter(self.is_running, self.services):
            self.thaw(service)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.kill(service, signal.SIGTERM)
        super().close()
        for child in self._children:
            with child:  # closes its pipes and reaps it
                pass


class Lab:
    """The switch and its hosts. `root` gets the services' logs."""

    def __init__(self, root):
        self.root = Path(root).resolve()
        self.hosts = []
        self.clock_library = self.root / "wall_clock.so"
        source = REPOSITORY / "tests/mock/wall_clock.c"
        compiler = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", self.clock_library, source]
        subprocess.run(compiler, check=True)
        self.switch = Namespaces()
        self.switch.shell("ip link add switch type bridge; ip link set switch up")

    def add(self, name, disk_bytes=1 << 30):
        """A daemon on a disk under 256 MiB needs a smaller --reserve."""
        host = Host(self, name, disk_bytes)
        self.hosts.append(host)
        host.furnish()
        host.plug_in()
        for other in self.hosts:
            host.append("/etc/hosts", f"{other.ip} {other.name}\n")
            if other is not host:
                other.append("/etc/hosts", f"{host.ip} {host.name}\n")
        return host

    def close(self):
        """Stops everything, and fails if a sanitizer complained in a service's log."""
        for place in (*reversed(self.hosts), self.switch):
            place.close()
        for path in self.root.glob("*.log"):
            text = path.read_text(errors="replace")
            assert not SANITIZER_REPORT.search(text), f"{path}:\n{text}"
