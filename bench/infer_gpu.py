"""The GPU back end against PyTorch in fp16 with torch.compile and a CUDA graph, within one run.

Usage: infer_gpu.py CHECK_CUDA MODELS_FOLDER. The two take turns, and their medians are compared.
Both start with the input on the GPU, and wait for each batch. Exits 1 if triga is slower.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import torch

MODELS = ["mobilenet_v2_1.0_224_quant", "tf2_mobilenet_v2_1.0_224_ptq"]  # uint8, int8
ROUNDS = 10
REPEATS = 21  # in a round; the first wakes the GPU, and does not count

# MobileNetV2's stages: expansion, channels, blocks, and the stride of the first block.
STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]


def activated(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> list[Any]:
    """A convolution with its batch normalisation folded into a bias."""
    conv = torch.nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups)
    return [conv, torch.nn.ReLU6()]


class Block(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int, expansion: int, stride: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.adds = stride == 1 and inputs == outputs
        self.layers = torch.nn.Sequential(
            *(activated(inputs, wide, 1) if expansion > 1 else []),
            *activated(wide, wide, 3, stride, groups=wide),
            torch.nn.Conv2d(wide, outputs, 1),
        )

    def forward(self, x: Any) -> Any:
        return x + self.layers(x) if self.adds else self.layers(x)


def mobilenet_v2() -> Any:
    """With random weights, and without the softmax that triga's times include."""
    channels = 32
    layers = activated(3, channels, 3, stride=2)
    for expansion, outputs, blocks, stride in STAGES:
        for index in range(blocks):
            layers.append(Block(channels, outputs, expansion, stride if index == 0 else 1))
            channels = outputs
    layers += activated(channels, 1280, 1)
    layers += [torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(1280, 1001)]
    return torch.nn.Sequential(*layers).eval()


class Peer:
    def __init__(self, batch: int) -> None:
        place = {"device": "cuda", "dtype": torch.float16, "memory_format": torch.channels_last}
        self.model = torch.compile(mobilenet_v2().to(**place), dynamic=False)
        self.images = torch.rand(batch, 3, 224, 224).to(**place)

        # Compiling and cuDNN's trials must be over before the capture, and off the default stream.
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                self.model(self.images)
        torch.cuda.synchronize()
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.logits = self.model(self.images)

    def time_batch(self) -> float:
        start = time.perf_counter()
        self.graph.replay()
        torch.cuda.synchronize()
        return time.perf_counter() - start


def ask(process: "subprocess.Popen[str]", action: str) -> list[float]:
    assert process.stdout
    print(action, REPEATS, file=process.stdin, flush=True)
    answer = process.stdout.readline().split() or sys.exit(f"{process.args!r} failed")
    return [float(seconds) for seconds in answer[1:]]


def compare(program: str, model: Path, batch: int, peer: Peer) -> bool:
    resident: list[float] = []
    copied: list[float] = []
    theirs: list[float] = []
    command = [program, "time", str(model), str(batch)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as ours:
        for _ in range(ROUNDS):
            resident += ask(ours, "resident")
            copied += ask(ours, "copied")
            theirs += [peer.time_batch() for _ in range(REPEATS)][1:]

    print(f"{model.stem}, batch {batch}: {median(theirs) / median(resident):.2f} times as fast")
    for name, seconds in ("PyTorch", theirs), ("triga", resident), ("triga with copies", copied):
        each = median(seconds)
        print(f"  {name:18}{1000 * each:8.3f} ms {batch / each:10,.0f} images/s")
    return median(resident) <= median(theirs)


def main(program: str, folder: str) -> int:
    if not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} finds no GPU; set PYTHON to one built for CUDA")
    print(f"PyTorch {torch.__version__} on the {torch.cuda.get_device_name()}")
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    wins = []
    for batch in 1, 256:
        peer = Peer(batch)
        for name in MODELS:
            wins.append(compare(program, Path(folder, f"{name}.tflite"), batch, peer))
    return 0 if all(wins) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
