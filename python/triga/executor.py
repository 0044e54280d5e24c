"""A concurrent.futures executor whose calls are jobs."""

import concurrent.futures
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import cloudpickle

from triga.client import Client, Job, JobFailed, Option, Word, values_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

RUNNER = Path(__file__).with_name("triga_call.py")
CALL_FILE = "triga-call.pickle"
OUTCOME_FILE = "triga-outcome.pickle"

# Each job that is watched costs a process. Later ones are watched as earlier ones end.
MOST_WATCHED = 64


class JobFuture(concurrent.futures.Future[Result]):
    """It stays pending while its job runs, so that cancel() can still stop that."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job

    def cancel(self) -> bool:
        if self.done():
            return self.cancelled()
        # The future goes first, or its watcher could see the job end and report a failure.
        if not super().cancel():
            return False
        self.job.cancel()
        return True


def outcome_of(job: Job) -> Any:
    """Returns what the function returned, or raises what it raised."""
    status = job.wait()
    if status["state"] != "done" and status["reason"] != "nonzero_exit":
        raise JobFailed(status)
    with tempfile.TemporaryDirectory() as folder:
        file = job.fetch(folder) / OUTCOME_FILE
        if not file.exists():
            failure = JobFailed(status)
            failure.add_note(job.logs()[1])
            raise failure
        outcome = pickle.loads(file.read_bytes())
    if status["state"] != "done":
        raise outcome
    return outcome


def settle(future: JobFuture[Any]) -> None:
    try:
        outcome = outcome_of(future.job)
    except (Exception, SystemExit) as error:
        if future.set_running_or_notify_cancel():
            future.set_exception(error)
    else:
        if future.set_running_or_notify_cancel():
            future.set_result(outcome)


class Executor(concurrent.futures.Executor):
    """Each call is a job with these options of `triga submit`, run by `python` on its node."""

    def __init__(
        self, client: Client | None = None, *, python: Word = sys.executable, **options: Option
    ) -> None:
        taken = options.keys() & {"array", "sweep", "gang", "collect", "out", "cwd"}
        if taken:
            raise TypeError(f"a call has one result, so an Executor takes no {min(taken)}=")
        self._client = client or Client()
        self._python = python
        self._inputs = list(values_of(options.pop("input", None) or []))
        self._options = options
        # Ctrl-C reaches only the main thread, so in this one it cannot part a job from its future.
        self._submitter = concurrent.futures.ThreadPoolExecutor(1, "triga-submit")
        self._watchers = concurrent.futures.ThreadPoolExecutor(MOST_WATCHED, "triga")
        self._unsettled: set[JobFuture[Any]] = set()

    def submit(
        self, fn: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> JobFuture[Result]:
        name = getattr(fn, "__qualname__", type(fn).__qualname__)
        starting = self._submitter.submit(self._start, name, cloudpickle.dumps((fn, args, kwargs)))
        try:
            return starting.result()
        except KeyboardInterrupt:
            if not starting.exception():
                starting.result().cancel()
            raise

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._submitter.shutdown()
        if cancel_futures:
            for future in self._unsettled.copy():
                future.cancel()
        self._watchers.shutdown(wait)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Ctrl-C cancels, as it does under `triga run`."""
        try:
            self.shutdown(cancel_futures=kind is KeyboardInterrupt)
        except KeyboardInterrupt:
            self.shutdown(cancel_futures=True)
            raise

    def _start(self, name: str, call: bytes) -> JobFuture[Any]:
        future: JobFuture[Any] = JobFuture(self._queue(name, call))
        self._unsettled.add(future)
        future.add_done_callback(lambda _: self._unsettled.discard(future))
        self._watchers.submit(settle, future)
        return future

    def _queue(self, name: str, call: bytes) -> Job:
        with tempfile.TemporaryDirectory() as folder:
            call_file = Path(folder, CALL_FILE)
            call_file.write_bytes(call)
            options: dict[str, Option] = {
                "name": name,
                **self._options,
                "input": [RUNNER, call_file, *self._inputs],
                "collect": OUTCOME_FILE,
            }
            command = [self._python, RUNNER.name, CALL_FILE, OUTCOME_FILE, name]
            return self._client.submit(command, **options)
