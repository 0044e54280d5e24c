#!/usr/bin/env python3
"""Trains the digit reader on digits that it draws, and writes digits.tflite and images/N.png."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from drawing import draw, encode_png
from network import Floats, Layer, Network
from numpy.typing import NDArray
from tflite_writer import Model, window_options

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SIZE = 32
PICTURES = 20_000
STEPS = 4000
BATCH = 48
LEARNING_RATE = 0.006


def draw_many(count: int, rng: np.random.Generator) -> tuple[Floats, NDArray[np.int64]]:
    """Inputs from -1 to 1, and their classes."""
    digits = rng.integers(len(NAMES), size=count)
    pictures = np.stack([draw(digit, SIZE, rng) for digit in digits])
    return (pictures[..., None].astype(np.float32) - 128) / 128, digits


def train(network: Network, rng: np.random.Generator) -> None:
    """Adam, with a rate that warms up and then falls to zero."""
    inputs, digits = draw_many(PICTURES, rng)
    moments = [(p, np.zeros_like(p), np.zeros_like(p)) for p in network.parameters()]
    for step in range(1, STEPS + 1):
        batch = rng.integers(PICTURES, size=BATCH)
        gradients = network.gradients(inputs[batch], digits[batch])
        rate = LEARNING_RATE * min(step / 200, 1 - step / STEPS)
        for (parameter, mean, square), gradient in zip(moments, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)


@dataclass
class Activation:
    """An int8 tensor of the model."""

    index: int
    scale: float
    zero_point: int


def add_activation(model: Model, seen: Floats, shape: list[int]) -> Activation:
    """Its range is that of the values seen."""
    low, high = min(float(seen.min()), 0), float(seen.max())
    scale = (high - low) / 255
    zero_point = round(-128 - low / scale)
    return Activation(model.tensor(shape, "int8", scale, zero_point), scale, zero_point)


def add_layer(model: Model, layer: Layer, x: Activation) -> Activation:
    """Convolutions have a scale for each channel; the fully connected layer has one in all."""
    is_dense = layer.kind == "FULLY_CONNECTED"
    scales = abs(layer.weights).max(None if is_dense else (0, 1)) / 127
    stored = np.round(layer.weights / scales).astype(np.int8)
    stored = stored.reshape(layer.size, layer.size, -1, len(layer.biases))
    biases = np.round(layer.biases / (x.scale * scales)).astype(np.int32)

    shape = [1, *layer.output.shape[1:]]
    stride = (layer.stride, layer.stride)
    options = window_options(layer.kind, "SAME", stride, "RELU" if layer.relu else "NONE")
    if is_dense:
        weights, shape, options = model.constant(stored[0, 0].T, scales), [1, len(biases)], {}
    elif layer.depthwise:
        weights = model.constant(stored.transpose(2, 0, 1, 3), scales, axis=3)
    else:
        weights = model.constant(stored.transpose(3, 0, 1, 2), scales)

    inputs = [x.index, weights, model.constant(biases, x.scale * scales)]
    y = add_activation(model, layer.output, shape)
    model.operator(layer.kind, inputs, y.index, options)
    return y


def export(network: Network) -> bytes:
    """Quantises the network for the ranges of its last forward pass."""
    model = Model()
    x = pixels = Activation(model.tensor([1, SIZE, SIZE, 1], "int8", 1 / 128, 0), 1 / 128, 0)
    for layer in network.body:
        x = add_layer(model, layer, x)

    _, height, width, channels = network.body[-1].output.shape
    pooled = model.tensor([1, 1, 1, channels], "int8", x.scale, x.zero_point)
    options = window_options("AVERAGE_POOL_2D", "VALID", (1, 1), extent=(height, width))
    model.operator("AVERAGE_POOL_2D", [x.index], pooled, options)
    logits = add_layer(model, network.head, Activation(pooled, x.scale, x.zero_point))

    scores = model.tensor([1, len(NAMES)], "int8", 1 / 256, -128)
    model.operator("SOFTMAX", [logits.index], scores, {0: np.float32(1)})
    model.describe(mean=[128], std=[128], labels_name="labels.txt")
    return model.encode([pixels.index], [scores], {"labels.txt": "\n".join(NAMES) + "\n"})


def main() -> None:
    folder = Path(__file__).parent
    rng = np.random.default_rng(1)
    network = Network(len(NAMES), rng)
    train(network, rng)

    inputs, digits = draw_many(2000, rng)
    accuracy = np.mean(network.forward(inputs).argmax(1) == digits)
    print(f"before quantising, it reads {accuracy:.1%} of {len(digits)} new drawings")
    (folder / "digits.tflite").write_bytes(export(network))

    (folder / "images").mkdir(exist_ok=True)
    for digit in range(len(NAMES)):
        (folder / "images" / f"{digit}.png").write_bytes(encode_png(draw(digit, 48, rng)))


if __name__ == "__main__":
    main()
