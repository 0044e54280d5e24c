"""The CPU back end against TensorFlow Lite with XNNPACK, as ratios within one run.

Usage: infer.py TIME_INFER LITERT_PYTHON SHARED_FOLDER. The two take turns on the same cores, and
their medians are compared. Exits 1 if triga is slower on one thread, or gives other bytes than the
golden ones.
"""

import csv
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

MODELS = {"uint8": "mobilenet_v2_1.0_224_quant", "int8": "tf2_mobilenet_v2_1.0_224_ptq"}
PHOTOS = ["cat.jpg", "rocket.jpg", "hubble_deep_field.jpg"]
ROUNDS = 30
REPEATS = 11  # in a round; the first warms the caches, and does not count


class Timer:
    """A running time_infer.c or time_litert.py."""

    def __init__(self, *command: str | Path, kernels: str = "") -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"TRIGA_CPU_KERNELS": kernels},
        )
        self.instruction_sets = self.read()
        self.seconds: list[float] = []
        self.digest = ""

    def read(self) -> list[str]:
        assert self.process.stdout
        return self.process.stdout.readline().split() or sys.exit(f"{self.process.args!r} failed")

    def take_turn(self, action: str) -> None:
        print(action, REPEATS, file=self.process.stdin, flush=True)
        _, *seconds, self.digest = self.read()
        self.seconds += map(float, seconds)

    def finish_ms(self) -> float:
        self.process.communicate()
        return 1000 * median(self.seconds)


class Bench:
    def __init__(self, time_infer: str, python: str, shared: str) -> None:
        self.time_infer = time_infer
        self.time_litert = [python, str(Path(__file__).with_name("time_litert.py"))]
        self.shared = Path(shared)
        self.cores = sorted(os.sched_getaffinity(0))

    def compare(self, kind: str, threads: int, kernels: str, peer_kernels: str) -> bool:
        os.sched_setaffinity(0, self.cores[-threads:])
        model = self.shared / "models" / f"{MODELS[kind]}.tflite"
        golden = self.shared / "models" / "golden" / MODELS[kind]
        with (golden / "cases.tsv").open() as table:
            name, _, digest, *_ = list(csv.reader(table, delimiter="\t"))[1]
        arguments = (model, golden / f"{name}.input.npy", str(threads))
        ours = Timer(self.time_infer, *arguments, kernels=kernels)
        peer = Timer(*self.time_litert, *arguments, peer_kernels)
        for _ in range(ROUNDS):
            ours.take_turn("run")
            peer.take_turn("run")

        ours_ms, peer_ms = ours.finish_ms(), peer.finish_ms()
        exact = ours.digest == digest
        print(
            f"MobileNetV2-224 {kind:5}  {kernels:11}  threads {threads}  triga {ours_ms:6.2f} ms  "
            f"XNNPACK {peer_ms:6.2f} ms  {peer_ms / ours_ms:.2f} times as fast"
            + ("" if exact else "  WRONG BYTES")
        )
        return exact and (threads > 1 or ours_ms <= peer_ms)

    def time_photo(self, photo: str) -> list[str]:
        """Returns the instruction sets, which any run of the timer tells."""
        model = self.shared / "models" / f"{MODELS['uint8']}.tflite"
        timer = Timer(self.time_infer, model, self.shared / "images" / photo, "1")
        for _ in range(5):
            timer.take_turn("decode")
        print(f"{photo} to a 224x224 tensor: {timer.finish_ms():.2f} ms")
        return timer.instruction_sets


def main() -> int:
    bench = Bench(*sys.argv[1:])
    best, *others = [bench.time_photo(photo) for photo in PHOTOS][0]
    rows = [(1, best, "best")]
    if "avx2" in others:
        rows.append((1, "avx2", "avx2"))
    if len(bench.cores) > 1:
        rows.append((2, best, "best"))
    return 0 if all([bench.compare(kind, *row) for row in rows for kind in MODELS]) else 1


if __name__ == "__main__":
    sys.exit(main())
