"""Times TensorFlow Lite with XNNPACK for infer.py, and answers as time_infer.c does.

Usage: time_litert.py MODEL INPUT.npy THREADS best|avx2
"""

import ctypes
import hashlib
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from ai_edge_litert import interpreter as litert  # type: ignore[import]

LIBRARY = Path(litert.__file__).with_name("libpywrap_litert_common.so")

# Places in cpuinfo's struct cpuinfo_x86_isa, a bool for each, in the release that build.mk pins.
ISA_SIZE = 86
AVX2 = 28
BEYOND_AVX2 = [23, *range(29, 57), 76]  # AVX-VNNI; AVX-512, AVX10 and AMX; GFNI


def hold_to_avx2() -> None:
    """XNNPACK has no switch for this. It chooses its kernels from cpuinfo's table of features, so
    the table is made to say what it would on a processor that has nothing newer than AVX2."""
    listing = subprocess.check_output(["nm", "--print-size", LIBRARY], text=True)
    symbols = {row[3]: row for row in map(str.split, listing.splitlines()) if len(row) == 4}
    maps = Path("/proc/self/maps").read_text().splitlines()
    base = min(int(line.split("-")[0], 16) for line in maps if line.endswith(LIBRARY.name))

    ctypes.CFUNCTYPE(ctypes.c_bool)(base + int(symbols["cpuinfo_initialize"][0], 16))()
    address, size = (int(field, 16) for field in symbols["cpuinfo_isa"][:2])
    features = (ctypes.c_bool * size).from_address(base + address)
    if size != ISA_SIZE or not features[AVX2]:
        sys.exit("cpuinfo's table is not laid out as time_litert.py expects")
    for index in BEYOND_AVX2:
        features[index] = False


def main() -> None:
    model, input_path, threads, kernels = sys.argv[1:]
    if kernels == "avx2":
        hold_to_avx2()
    interpreter = litert.Interpreter(model, num_threads=int(threads))
    interpreter.allocate_tensors()
    if not any(op["op_name"] == "DELEGATE" for op in interpreter._get_ops_details()):
        sys.exit("XNNPACK took no part of the model")
    elements = np.load(input_path)
    now = time.monotonic if int(threads) > 1 else time.process_time

    print(kernels, flush=True)
    for request in sys.stdin:
        seconds = []
        for _ in range(int(request.split()[1])):
            interpreter.set_tensor(interpreter.get_input_details()[0]["index"], elements)
            start = now()
            interpreter.invoke()
            seconds.append(now() - start)
        output = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
        print(*seconds, hashlib.sha256(output.tobytes()).hexdigest(), flush=True)


if __name__ == "__main__":
    main()
