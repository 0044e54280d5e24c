"""Running triga in a real pseudo-terminal."""

import fcntl
import os
import select
import termios

from harness import TIMEOUT_S, wait_until


class Terminal:
    """A user's terminal, with triga running in it."""

    def __init__(self, cluster, *args, size=(30, 100), env=None):
        self.outer, self.inner = os.openpty()
        self.resize(*size)
        self.usual_modes = termios.tcgetattr(self.inner)
        self.unread = b""
        self.triga = cluster.spawn(
            *args,
            env={"TERM": "vt220", **(env or {})},
            stdin=self.inner,
            stdout=self.inner,
            stderr=self.inner,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def resize(self, rows, columns):
        termios.tcsetwinsize(self.outer, (rows, columns))

    def await_raw(self):
        wait_until(lambda: termios.tcgetattr(self.inner) != self.usual_modes, "raw mode")

    def type(self, keys):
        self.await_raw()
        os.write(self.outer, keys.encode())

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.outer], [], [], TIMEOUT_S)[0], (text, self.unread)
            self.unread += os.read(self.outer, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def finish(self):
        """Returns triga's exit status, having checked that it left the terminal as it was."""
        status = self.triga.wait(TIMEOUT_S)
        assert termios.tcgetattr(self.inner) == self.usual_modes
        os.close(self.outer)
        os.close(self.inner)
        return status
