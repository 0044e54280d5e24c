"""What goes wrong in a chaos run. Faults overlap, but a host has at most one of each kind."""

import collections
import contextlib
import threading
import time

from harness import AGENT, DAEMON
from testbed import HEAD, NODE_TIMEOUT_S, NODES

CLOCK_ERRORS_S = (0, -10, 10, -3600, 3600, 40 * 86400, -400 * 86400)


@contextlib.contextmanager
def kill(host, rng):
    service = DAEMON if host.name == HEAD else AGENT
    host.kill(service)
    yield
    host.start(service, wait=service == DAEMON)


@contextlib.contextmanager
def freeze(host, rng):
    host.freeze(AGENT)
    yield
    host.thaw(AGENT)


@contextlib.contextmanager
def partition(host, rng):
    host.partition()
    yield
    host.heal()


@contextlib.contextmanager
def full_disk(host, rng):
    host.fill_disk()
    yield
    host.free_disk()


@contextlib.contextmanager
def clock_step(host, rng):
    in_1970 = 86400
    host.set_clock(rng.choice([in_1970, *(time.time() + error for error in CLOCK_ERRORS_S)]))
    yield


ROUND = [
    *((kind, [HEAD]) for kind in (kill, full_disk, clock_step)),
    *((kind, NODES) for kind in (kill, freeze, partition, full_disk, clock_step)),
]


def plan(count, rng):
    """Each kind comes once in every round. A fifth of the nodes' outlast the node time-out."""
    faults = []
    while len(faults) < count:
        for kind, hosts in rng.sample(ROUND, len(ROUND)):
            is_long = HEAD not in hosts and rng.random() < 1 / 5
            lasts_s = NODE_TIMEOUT_S * rng.uniform(1, 1.5) if is_long else rng.uniform(0, 0.8)
            faults.append((kind, rng.choice(hosts), lasts_s))
    return faults[:count]


class Saboteur:
    """Spreads the faults evenly over the submissions."""

    def __init__(self, testbed, faults, job_count, pool, rng):
        self.testbed, self.faults, self.job_count = testbed, faults, job_count
        self.pool, self.rng = pool, rng
        self.locks = {(kind, host): threading.Lock() for kind, host, _ in faults}
        self.begun = []
        self.suffered = collections.Counter()

    def on_progress(self, submitted):
        while len(self.begun) < len(self.faults) * submitted // self.job_count:
            kind, host, lasts_s = self.faults[len(self.begun)]
            self.locks[kind, host].acquire()  # The submissions wait, so that none is left over.
            self.begun.append(self.pool.submit(self.inflict, kind, host, lasts_s))

    def inflict(self, kind, host, lasts_s):
        try:
            self.testbed.note(f"{kind.__name__} on {host} for {lasts_s:.2f} s")
            with kind(self.testbed.hosts[host], self.rng):
                time.sleep(lasts_s)
            self.suffered[f"{kind.__name__} of {'the head' if host == HEAD else 'a node'}"] += 1
        finally:
            self.locks[kind, host].release()

    def finish(self):
        for fault in self.begun:
            fault.result()
