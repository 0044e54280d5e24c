"""Jobs, through the `triga` command and its JSON.

The command finds the cluster, sends the files and outlasts restarts of the daemon, so none of that
is done a second way here.
"""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeAlias

Word: TypeAlias = str | int | float | os.PathLike[str]
Keys: TypeAlias = Mapping[str, Any]
Option: TypeAlias = "Word | bool | timedelta | Job | Iterable[Word | Job | Keys] | Keys | None"
Status: TypeAlias = dict[str, Any]


class TrigaError(Exception):
    """A request was refused, or the cluster could not be reached."""


class JobFailed(TrigaError):
    """A job failed or was cancelled. `status` is what `triga show --json` says of it."""

    def __init__(self, status: Status) -> None:
        super().__init__(status)
        self.status = status

    def __str__(self) -> str:
        cause = self.status["message"] or self.status["reason"] or "it left no result"
        return f"job {self.status['id']} ended as {self.status['state']}: {cause}"


def text_of(value: object) -> str:
    if isinstance(value, Job):
        return str(value.id)
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def assigned_text(value: Any) -> str:
    """What follows NAME= in --env and --sweep."""
    if not is_collection(value):
        return text_of(value)
    return ",".join(text_of(item).replace(",", r"\,") for item in value)


def values_of(option: Any) -> Iterator[str]:
    if isinstance(option, range):
        if not option:
            raise TrigaError(f"{option} is empty")
        yield f"{min(option)}-{max(option)}:{abs(option.step)}"
    elif isinstance(option, Mapping):
        for name, value in option.items():
            yield name if value is None else f"{name}={assigned_text(value)}"
    elif is_collection(option):
        yield from map(text_of, option)
    else:
        yield text_of(option)


def shapes_of(option: Any) -> Iterator[str]:
    """As in a job file, a mapping is one shape, and a list holds alternatives."""
    for shape in [option] if isinstance(option, Mapping) else option:
        yield ",".join(values_of(shape))


def words_of(options: Mapping[str, Option]) -> Iterator[str]:
    for name, option in options.items():
        flag = "--" + name.replace("_", "-")
        if name == "array" and is_collection(option):
            yield f"{flag}={','.join(values_of(option))}"
        elif name in ("on", "actors_on") and is_collection(option):
            yield from (f"{flag}={shape}" for shape in shapes_of(option))
        elif option is True:
            yield flag
        elif option is not None and option is not False:
            yield from (f"{flag}={value}" for value in values_of(option))


@dataclass(frozen=True)
class Client:
    """The cluster that `triga` would use, unless `server` gives an address."""

    server: str | None = None
    program: str | os.PathLike[str] = "triga"

    def call(self, command: str, *words: object, timeout: float | None = None) -> Any:
        """Runs any command of triga, such as "usage" or "sim replay", and returns its JSON."""
        try:
            done = subprocess.run(
                [self.program, *command.split(), "--json", *map(text_of, words)],
                env=os.environ | ({"TRIGA_SERVER": self.server} if self.server else {}),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
                check=False,
                process_group=0,  # Ctrl-C is for Python, and must not end other threads' waits.
            )
        except FileNotFoundError as error:
            raise TrigaError(f"cannot find {self.program}; install triga's command") from error
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"triga {command} took more than {timeout} s") from None
        if not done.stdout:
            complaint = done.stderr.decode(errors="replace").strip()
            raise TrigaError(complaint or f"triga {command} ended with status {done.returncode}")
        answer = json.loads(done.stdout)
        if isinstance(answer, dict) and done.returncode != 0 and "error" in answer:
            raise TrigaError(answer["error"])
        return answer

    def submit(self, command: Sequence[Word], **options: Option) -> "Job":
        """Queues a command. The options are those of `triga submit`."""
        if isinstance(command, str):
            raise TypeError(f"give a list of arguments, or ['sh', '-c', {command!r}] for a shell")
        return self._start("submit", command, options)

    def infer(self, model: Word, *inputs: Word, **options: Option) -> "Job":
        return self._start("infer", [model, *inputs], {**options, "detach": True})

    def train(self, environment: Word, /, **options: Option) -> "Job":
        return self._start("train", [environment], {**options, "detach": True})

    def job(self, id: int) -> "Job":
        return Job(self, id)

    def jobs(self, *, all: bool = False) -> list[Status]:
        return list(self.call("jobs", *words_of({"all": all})))

    def nodes(self) -> list[Status]:
        return list(self.call("nodes"))

    def _start(self, kind: str, operands: Sequence[Word], options: Mapping[str, Option]) -> "Job":
        if options.get("dry_run"):
            raise TypeError(f"a dry run makes no job; use call({kind!r}, '--dry-run', ...)")
        answer = self.call(kind, *words_of(options), "--", *operands)
        return Job(self, answer["id"])


@dataclass(frozen=True)
class Job:
    client: Client
    id: int

    def status(self, index: int | None = None) -> Status:
        """Of the job, or of one of its tasks."""
        return dict(self.client.call("show", self._target(index)))

    def wait(self, timeout: float | None = None) -> Status:
        """Returns once it has ended, however that is. After a TimeoutError, the job goes on."""
        try:
            self.client.call("wait", self.id, timeout=timeout)
        except TimeoutError:
            if self.status()["ended_at"] is None:
                raise
            self.client.call("wait", self.id)  # It had no time to start, or to bring the files.
        return self.status()

    def result(self, timeout: float | None = None) -> Status:
        """As wait(), but raises JobFailed unless it is done."""
        status = self.wait(timeout)
        if status["state"] != "done":
            raise JobFailed(status)
        return status

    def logs(self, index: int | None = None) -> tuple[str, str]:
        """Standard output and standard error so far."""
        logs = self.client.call("logs", self._target(index))
        return logs["stdout"], logs["stderr"]

    def why(self) -> str:
        return str(self.client.call("why", self.id)["text"])

    def fetch(self, out: Word | None = None, *, force: bool = False) -> Path:
        """Brings its files back, and returns their folder."""
        options = words_of({"out": out, "force": force})
        return Path(self.client.call("fetch", *options, self.id)["out"])

    def cancel(self) -> None:
        self.client.call("cancel", self.id)

    def _target(self, index: int | None) -> str:
        return str(self.id) if index is None else f"{self.id}.{index}"
