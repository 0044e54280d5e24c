"""triga-worker on the socket that a shepherd gives it."""

import io
import json
import os
import shutil
import socket
import struct
import subprocess

import numpy as np
import pytest
from harness import BIN
from models import DIGITS, MODEL
from wire import frame, message

FAILED = 1


@pytest.fixture
def order(tmp_path, monkeypatch):
    """Starts a worker as a shepherd does. Gives a function that has it run inputs from one file,
    and returns their results and the files that they made."""
    monkeypatch.chdir(tmp_path)
    ours, theirs = socket.socketpair()
    ours.settimeout(60)
    command = ["sh", "-c", 'exec "$0" serve 3<&0 </dev/null', BIN / "triga-worker"]
    process = subprocess.Popen(command, stdin=theirs, cwd="/")
    theirs.close()
    replies = ours.makefile("rb")

    def run(*paths, key="key", stem="pets/", option="--top=1", hand_back_s=600, threads=1):
        folder = bytes(tmp_path)
        sent = message("WorkOrder", kind="INFER", folder=folder, inputs_folder=folder)
        sent.arguments.extend([b"--model=m.tflite", option.encode()])
        sent.warm_key, sent.hand_back_s, sent.threads = key, hand_back_s, threads
        with open("pack", "wb") as pack:
            for path in paths:
                names = {"name": path.name.encode(), "output_name": (stem + path.name).encode()}
                offset, size = pack.tell(), pack.write(path.read_bytes())
                sent.inputs.add(file=b"pack", offset=offset, size_bytes=size, **names)
        ours.sendall(frame(sent.SerializeToString()))

        results, files = [], {}
        while not results or results[-1].more:
            _, size = struct.unpack(">BQ", replies.read(9))
            update = message("WorkUpdate").FromString(replies.read(size))
            if update.HasField("result"):
                results.append(update.result)
            else:
                files[update.output.name.decode()] = update.output.data
        return results, files

    shutil.copy(MODEL, "m.tflite")
    yield run
    replies.close()
    ours.close()
    assert process.wait(60) == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_a_range_is_answered_in_order_and_a_bad_input_fails_alone(order, threads):
    digits = [3, 1, 4, 1, 5, 9, 2, 6] * 5
    paths = [DIGITS / f"images/{digit}.png" for digit in digits]
    results, files = order(*paths[:7], DIGITS / "train.py", *paths[7:], threads=threads)
    failure = results.pop(7)
    assert failure.outcome == FAILED and failure.message.startswith(b"train.py: it is not a JPEG")
    assert [json.loads(result.summary)["top"][0]["class"] for result in results] == digits
    assert len(files) == len(set(digits))
    assert np.load(io.BytesIO(files["pets/3.png.npy"])).argmax() == 3
    assert order(paths[0], stem="../")[0][0].outcome == FAILED


def test_a_range_that_overruns_is_cut_short(order):
    results, _ = order(*[DIGITS / "images/3.png"] * 500, hand_back_s=0, threads=2)
    assert 1 <= len(results) < 500


def test_a_worker_stays_warm_through_failures_until_the_key_or_arguments_change(order):
    def result(path=DIGITS / "images/3.png", **options):
        return order(path, **options)[0][0]

    assert result().load_s > 0
    assert result(option="--top=2").load_s > 0
    assert result().load_s > 0
    os.remove("m.tflite")

    assert result(DIGITS / "train.py").outcome == FAILED
    assert (result().outcome, result().load_s) == (0, 0)
    assert b"m.tflite: No such file" in result(key="other").message
