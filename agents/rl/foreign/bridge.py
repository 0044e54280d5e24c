"""Runs Gymnasium environments for triga-worker, which embeds this file.

Requests come on a socket, and each is answered there: a verb and a size, then that many bytes.
Actions and results lie in memory that the worker shares with all of a batch's processes.
"""

import ast
import importlib
import importlib.util
import json
import math
import mmap
import os
import pickle
import random
import re
import signal
import struct
import sys
import traceback
from typing import Any

try:
    import cloudpickle
    import gymnasium
    import numpy as np
    from gymnasium import spaces
except ImportError as error:
    import_failure = str(error)
else:
    import_failure = ""

SOCKET_FD = 3
MEMORY_FD = 4
HEADER = struct.Struct("=II")
INDEX = struct.Struct("=I")
DONE, REFUSED, RAISED = b"KNX"
SURVEY_STEPS = 500
MAX_CHOICES = 16384  # the widest layer of a network


class Refusal(Exception):
    """What was asked for cannot be done, through no bug in the user's code."""


# Finding an environment


def parse_value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return {"true": True, "false": False}.get(text.lower(), text)


def parse_arguments(text: str) -> dict[str, Any]:
    """A comma ends a value only where another NAME= follows, so a value may be a list."""
    arguments = {}
    for pair in filter(None, re.split(r",(?=\s*\w+\s*=)", text.strip())):
        name, equals, value = pair.partition("=")
        if not equals:
            raise Refusal(f"--env-args takes NAME=VALUE pairs with commas between, not {pair!r}")
        arguments[name.strip()] = parse_value(value.strip())
    return arguments


def import_file(path: str) -> Any:
    name = os.path.basename(path)[: -len(".py")]
    spec = importlib.util.spec_from_file_location(name, os.path.abspath(path))
    if not os.path.isfile(path) or not spec or not spec.loader:
        raise Refusal("there is no such file")
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise Refusal(f"{sys.executable} has no module {name}") from error


def is_environment_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, gymnasium.Env)


def only_environment(module: Any, registered: list[str]) -> str:
    names = registered or [
        name
        for name, value in vars(module).items()
        if is_environment_class(value)
        and not issubclass(value, gymnasium.Wrapper)
        and value.__module__ == module.__name__
    ]
    if not names:
        raise Refusal("it registers no environment and has no subclass of gymnasium.Env")
    if len(names) > 1:
        raise Refusal(f"it has several environments; add one of :{', :'.join(names)} to its name")
    return names[0]


class Source:
    """ID, MODULE:NAME, FILE.py or FILE.py:NAME; a NAME is an id, a class or a function."""

    def __init__(self, request: dict[str, Any]) -> None:
        if import_failure:
            raise Refusal(
                f"{sys.executable} cannot import Gymnasium ({import_failure}); "
                "activate an environment that has it"
            )
        self.arguments = parse_arguments(request["arguments"] or "")
        where, _, name = request["name"].rpartition(":")
        if name.endswith(".py"):
            where, name = request["name"], ""
        self.folders = {"", os.path.dirname(where)}

        known = set(gymnasium.registry)
        module = where and (import_file if where.endswith(".py") else import_module)(where)
        name = name or only_environment(module, sorted(set(gymnasium.registry) - known))
        self.spec = name
        maker = getattr(module, name, None) if module else None
        if not callable(maker):
            return
        if request.get("recorded") and not is_environment_class(maker):
            raise Refusal(
                "the policy's file names this function, which might do anything; "
                "if you trust it, put its name after the policy's"
            )
        self.spec = gymnasium.envs.registration.EnvSpec(name, maker)

    def make(self) -> Any:
        try:
            return gymnasium.make(self.spec, **self.arguments)
        except gymnasium.error.Error as error:
            raise Refusal(f"Gymnasium says: {error}") from error

    def files(self) -> list[str]:
        """The modules and packages that were imported from the user's folders."""
        found = set()
        for name, module in list(sys.modules.items()):
            spec = None if "." in name else getattr(module, "__spec__", None)
            if not spec or not (spec.has_location or spec.submodule_search_locations):
                continue
            for place in spec.submodule_search_locations or [spec.origin]:
                parent, file = os.path.split(os.path.abspath(place))
                found |= {
                    os.path.join(f, file) for f in self.folders if os.path.abspath(f) == parent
                }
        return sorted(found)


# Spaces


def check_observations(space: Any) -> None:
    if isinstance(space, spaces.Dict):
        space = spaces.Tuple(list(space.spaces.values()))
    if isinstance(space, spaces.Tuple):
        for part in space.spaces:
            check_observations(part)
    elif not isinstance(
        space, (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
    ):
        raise Refusal(
            f"its observations hold a {type(space).__name__}, but triga takes Box, Discrete, "
            "MultiDiscrete, MultiBinary, and Tuple and Dict of those; "
            "convert them with a gymnasium.ObservationWrapper"
        )


def as_choices(space: Any) -> Any:
    """A space of discrete actions as a MultiDiscrete, whose combinations are the choices."""
    if isinstance(space, spaces.Discrete):
        return spaces.MultiDiscrete([space.n])
    if isinstance(space, spaces.MultiBinary):
        return spaces.MultiDiscrete(np.full(space.shape, 2), space.dtype)
    return space if isinstance(space, spaces.MultiDiscrete) else None


def describe_actions(space: Any) -> dict[str, Any]:
    if (choices := as_choices(space)) is not None:
        count = math.prod(choices.nvec.ravel().tolist())
        if count > MAX_CHOICES:
            raise Refusal(f"its actions make {count} choices, but triga takes {MAX_CHOICES}")
        return {"choices": count}
    if not isinstance(space, spaces.Box) or space.dtype.kind != "f":
        raise Refusal(
            f"its actions are {space}, but triga takes Discrete, MultiDiscrete, MultiBinary, "
            "or a Box of floats; convert them with a gymnasium.ActionWrapper"
        )
    if not np.isfinite([space.low, space.high]).all():
        raise Refusal(f"its actions are {space}; give them finite bounds")
    return {"low": space.low.ravel().tolist(), "high": space.high.ravel().tolist()}


def survey(env: Any) -> Any:
    """The largest magnitude of each element of the observations, in seeded random play."""
    seed_globals(0)
    env.action_space.seed(0)
    seen = [env.reset(seed=0)[0]]
    largest = 0.0
    for _ in range(SURVEY_STEPS):
        largest = np.fmax(largest, np.abs(flatten(env, seen[0])))
        seen = env.step(env.action_space.sample())
        if seen[2] or seen[3]:
            seen = env.reset()
    return largest


def flatten(env: Any, observation: Any) -> Any:
    return spaces.flatten(env.observation_space, observation).astype(float)


def choose_scales(space: Any, seen: Any) -> list[float]:
    """The stated bounds, unless they are missing or far looser than what was seen."""
    box = spaces.flatten_space(space)
    bound = np.maximum(np.abs(box.low.astype(float)), np.abs(box.high.astype(float)))
    scales = np.where(bound < 1e6, np.minimum(bound, 10 * np.where(seen > 0, seen, bound)), seen)
    return list(np.where(np.isfinite(scales) & (scales > 1e-9), scales, 1.0))


def seed_globals(seed: int) -> None:
    """For environments that do not use their own np_random."""
    random.seed(seed)
    np.random.seed(seed)


def describe(request: dict[str, Any]) -> bytes:
    source = Source(request)
    env = source.make()
    check_observations(env.observation_space)
    description = describe_actions(env.action_space)
    seen = survey(env) if request["survey"] else 0.0
    env.close()
    goal = env.spec and env.spec.reward_threshold
    description["goal"] = float(goal) if goal is not None and np.isfinite(goal) else None
    description["scales"] = choose_scales(env.observation_space, seen)
    description["files"] = source.files()
    return json.dumps(description).encode()


# Playing


class Batch:
    """This process's share of a batch: the environments numbered from `first` up to `end`."""

    def __init__(self, request: dict[str, Any]) -> None:
        source = Source(request)
        self.seed = request["seed"]
        seed_globals(self.seed + request["first"])
        self.envs = {i: source.make() for i in range(request["first"], request["end"])}
        self.observation_space = self.envs[request["first"]].observation_space
        self.action_space = self.envs[request["first"]].action_space
        self.choices = as_choices(self.action_space)
        self.is_box = isinstance(self.observation_space, spaces.Box)
        self.has_warned = False

        memory = mmap.mmap(MEMORY_FD, 0)
        offset = 0

        def take(dtype: str, *row: int) -> Any:
            nonlocal offset
            array: Any = np.ndarray((request["count"], *row), dtype, memory, offset)
            offset += array.nbytes
            return array

        # An observation that is a Box is stored in its own shape, which spares flattening it.
        space = self.observation_space
        shape = space.shape if self.is_box else (spaces.flatdim(space),)
        self.actions = take("f4", *(self.action_space.shape if self.choices is None else ()))
        self.reached, self.next = take("f4", *shape), take("f4", *shape)
        self.rewards, self.terminated, self.truncated = take("f4"), take("?"), take("?")

    def encode(self, observation: Any) -> Any:
        return observation if self.is_box else spaces.flatten(self.observation_space, observation)

    def decode_actions(self) -> Any:
        space, choices = self.action_space, self.choices
        if choices is None:
            return self.actions.astype(space.dtype)
        if isinstance(space, spaces.Discrete):
            return (self.actions.astype(int) + space.start).tolist()
        digits = np.stack(np.unravel_index(self.actions.astype(int), choices.nvec.ravel()), 1)
        return (digits.reshape(-1, *space.shape) + choices.start).astype(space.dtype)

    def reset(self, _: bytes) -> bytes:
        for i, env in self.envs.items():
            self.next[i] = self.encode(env.reset(seed=self.seed + i)[0])
        return b""

    def step(self, _: bytes) -> bytes:
        actions = self.decode_actions()
        for i, env in self.envs.items():
            observation, reward, terminated, truncated, _ = env.step(actions[i])
            self.reached[i] = self.next[i] = self.encode(observation)
            self.rewards[i : i + 1] = reward
            self.terminated[i] = terminated
            self.truncated[i] = truncated
            if terminated or truncated:
                self.next[i] = self.encode(env.reset()[0])
        return b""

    def save(self, request: bytes) -> bytes:
        """One environment, for load(); nothing if it cannot be pickled."""
        (i,) = INDEX.unpack(request)
        env = self.envs[i]
        try:
            if isinstance(env.unwrapped, gymnasium.utils.EzPickle):
                raise TypeError("an EzPickle keeps only its arguments")
            return bytes(cloudpickle.dumps((i, env, random.getstate(), np.random.get_state())))
        except Exception as error:
            if not self.has_warned:
                print(f"Checkpoints leave out the episodes under way: {error}", flush=True)
            self.has_warned = True
            return b""

    def load(self, record: bytes) -> bytes:
        i, env, python_state, numpy_state = pickle.loads(record)
        self.envs[i].close()
        self.envs[i] = env
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        return b""


class Server:
    def __init__(self) -> None:
        self.batch: Any = None

    def perform(self, verb: str, data: bytes) -> bytes:
        if verb == "D":
            return describe(json.loads(data))
        if verb == "C":
            self.batch = Batch(json.loads(data))
            return b""
        method = {"R": Batch.reset, "S": Batch.step, "V": Batch.save, "L": Batch.load}[verb]
        return method(self.batch, data)

    def answer(self, verb: str, data: bytes) -> tuple[int, bytes]:
        try:
            return DONE, self.perform(verb, data)
        except Refusal as refusal:
            return REFUSED, " ".join(str(refusal).split()).encode(errors="backslashreplace")
        except Exception as error:
            return RAISED, report(error).encode(errors="backslashreplace")

    def serve(self) -> None:
        with open(SOCKET_FD, "rb", closefd=False) as requests:
            answers = open(SOCKET_FD, "wb", closefd=False)  # noqa: SIM115
            while header := requests.read(HEADER.size):
                verb, size = HEADER.unpack(header)
                outcome, data = self.answer(chr(verb), requests.read(size))
                answers.write(HEADER.pack(outcome, len(data)) + data)
                answers.flush()
        for env in self.batch.envs.values() if self.batch else ():
            env.close()


def report(error: Exception) -> str:
    """Prints the traceback, from where it leaves this file, and returns its gist as one line."""
    trace = error.__traceback__
    while trace and trace.tb_next and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace)
    frame = traceback.extract_tb(trace)[-1]
    place = f"{os.path.basename(frame.filename)}, line {frame.lineno}, in {frame.name}"
    return f"it raised {type(error).__name__}: {' '.join(str(error).split())[:600]} ({place})"


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.set_inheritable(SOCKET_FD, False)
    sys.argv = ["triga-bridge"]  # An environment that parses them should find no arguments.
    try:
        Server().serve()
    except ConnectionError:
        sys.exit(1)  # The worker has died, and is reported by whoever ran it.
