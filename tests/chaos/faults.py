"""What goes wrong in a chaos run. Faults overlap, but a host has at most one of each kind."""

import collections
import contextlib
import signal
import threading
import time

from testbed import HEAD, HOSTS, NODE_TIMEOUT_S

CLOCK_STEPS_S = (-10, 10, -3600, 3600, 40 * 86400, -400 * 86400)


@contextlib.contextmanager
def kill_daemon(testbed, host, rng):
    testbed.daemon.kill()
    yield
    testbed.daemon.start()


@contextlib.contextmanager
def kill_agent(testbed, host, rng):
    testbed.agents[host].kill()
    yield
    testbed.agents[host].start()


@contextlib.contextmanager
def freeze_agent(testbed, host, rng):
    testbed.agents[host].signal(signal.SIGSTOP)
    yield
    testbed.agents[host].signal(signal.SIGCONT)


@contextlib.contextmanager
def partition(testbed, host, rng):
    testbed.set_reachable(host, False)
    yield
    testbed.set_reachable(host, True)


@contextlib.contextmanager
def fill_daemon_disk(testbed, host, rng):
    with testbed.daemon.full_disk():
        yield


@contextlib.contextmanager
def fill_node_disk(testbed, host, rng):
    with testbed.agents[host].full_disk():
        yield


@contextlib.contextmanager
def step_daemon_clock(testbed, host, rng):
    testbed.daemon.set_clock(rng.choice(CLOCK_STEPS_S))
    yield


@contextlib.contextmanager
def step_node_clock(testbed, host, rng):
    testbed.agents[host].set_clock(rng.choice([*CLOCK_STEPS_S, 86400 - int(time.time())]))
    yield


OF_THE_DAEMON = (kill_daemon, fill_daemon_disk, step_daemon_clock)
OF_A_NODE = (kill_agent, freeze_agent, partition, fill_node_disk, step_node_clock)


def plan(count, rng):
    """Each kind comes once in every eight. A sixth of the nodes' outlast the node time-out."""
    kinds = OF_THE_DAEMON + OF_A_NODE
    faults = []
    while len(faults) < count:
        for kind in rng.sample(kinds, len(kinds)):
            is_long = kind in OF_A_NODE and rng.random() < 1 / 6
            lasts_s = NODE_TIMEOUT_S * rng.uniform(1, 1.5) if is_long else rng.uniform(0, 0.8)
            faults.append((kind, rng.choice(HOSTS) if kind in OF_A_NODE else HEAD, lasts_s))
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
            with kind(self.testbed, host, self.rng):
                time.sleep(lasts_s)
            self.suffered[kind.__name__] += 1
        finally:
            self.locks[kind, host].release()

    def finish(self):
        for fault in self.begun:
            fault.result()
