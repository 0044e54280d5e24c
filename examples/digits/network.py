"""A small network in the style of MobileNet, with its gradients. Tensors are NHWC."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


class Layer:
    """A convolution with SAME padding and perhaps a ReLU. Weights are [tap, input, output], and a
    depthwise layer has one input for each output."""

    def __init__(
        self, kind: str, size: int, stride: int, inputs: int, outputs: int, rng: np.random.Generator
    ) -> None:
        self.kind, self.size, self.stride = kind, size, stride
        self.depthwise = kind == "DEPTHWISE_CONV_2D"
        self.relu = kind == "CONV_2D"
        shape = (size * size, 1 if self.depthwise else inputs, outputs)
        deviation = np.sqrt((2 if self.relu else 1) / (shape[0] * shape[1]))
        self.weights: Floats = rng.normal(0, deviation, shape).astype(np.float32)
        self.biases: Floats = np.zeros(outputs, np.float32)

    def _taps(self, padded: Floats) -> Iterator[Floats]:
        """For each tap of the window, a view of the elements that it reads."""
        reach = padded.shape[1] - self.size + 1
        for y, x in np.ndindex(self.size, self.size):
            yield padded[:, y : y + reach : self.stride, x : x + reach : self.stride]

    def forward(self, x: Floats) -> Floats:
        padding = self.size - self.stride  # every side is a multiple of its stride
        self.inside = slice(padding // 2, padding // 2 + x.shape[1])
        sides = (padding // 2, padding - padding // 2)
        self.padded = np.pad(x, ((0, 0), sides, sides, (0, 0)))

        y = self.biases
        for values, weights in zip(self._taps(self.padded), self.weights, strict=True):
            by_channel = len(weights) == 1
            y = y + (values * weights if by_channel else np.tensordot(values, weights, 1))
        self.output: Floats = np.maximum(y, 0) if self.relu else y
        return self.output

    def backward(self, dy: Floats) -> Floats:
        """Sets the gradients of the weights and biases, and returns that of the last input."""
        if self.relu:
            dy = dy * (self.output > 0)
        pixels = (0, 1, 2)
        dx = np.zeros_like(self.padded)
        dw = np.empty_like(self.weights)
        taps = zip(self._taps(self.padded), self._taps(dx), strict=True)
        for tap, (values, share) in enumerate(taps):
            if self.depthwise:
                dw[tap] = np.einsum("nyxc,nyxc->c", values, dy)
                share += dy * self.weights[tap]
            else:
                dw[tap] = np.tensordot(values, dy, (pixels, pixels))
                share += np.tensordot(dy, self.weights[tap].T, 1)
        self.gradients = [dw, dy.sum(pixels)]
        return dx[:, self.inside, self.inside]


class Network:
    """Convolutions, the mean over all positions, then one fully connected layer."""

    def __init__(self, classes: int, rng: np.random.Generator) -> None:
        self.body = [Layer("CONV_2D", 3, 2, 1, 16, rng)]
        for stride, inputs, outputs in [(2, 16, 32), (2, 32, 64), (1, 64, 64)]:
            self.body.append(Layer("DEPTHWISE_CONV_2D", 3, stride, inputs, inputs, rng))
            self.body.append(Layer("CONV_2D", 1, 1, inputs, outputs, rng))
        self.head = Layer("FULLY_CONNECTED", 1, 1, 64, classes, rng)

    def forward(self, x: Floats) -> Floats:
        for layer in self.body:
            x = layer.forward(x)
        return self.head.forward(x.mean((1, 2), keepdims=True))[:, 0, 0]

    def parameters(self) -> list[Floats]:
        return [p for layer in [*self.body, self.head] for p in (layer.weights, layer.biases)]

    def gradients(self, x: Floats, classes: NDArray[np.int64]) -> list[Floats]:
        """Of the mean cross-entropy, in the order of the parameters."""
        logits = self.forward(x)
        error = np.exp(logits - logits.max(1, keepdims=True))
        error /= error.sum(1, keepdims=True)
        error[np.arange(len(x)), classes] -= 1

        positions = self.body[-1].output[0, ..., 0].size
        dy = self.head.backward(error[:, None, None] / len(x)) / positions
        for layer in reversed(self.body):
            dy = layer.backward(dy)
        return [g for layer in [*self.body, self.head] for g in layer.gradients]
