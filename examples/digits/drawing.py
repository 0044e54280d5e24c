"""Draws digits as a pen would, each a little differently, and saves pictures as PNG."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

Stroke = list[tuple[float, float]]


def arc(x: float, y: float, across: float, down: float, start: float, end: float) -> Stroke:
    """Part of an ellipse. Angles are in degrees, clockwise from the right."""
    angles = np.radians(np.linspace(start, end, 10))
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


# The ways to write each digit, as strokes from -1 to 1 with y pointing down.
FORMS: list[list[list[Stroke]]] = [
    [[arc(0, 0, 0.6, 1, 0, 180) + arc(0, 0, 0.6, 1, 180, 360)]],
    [
        [[(0, -1), (0, 1)]],
        [[(-0.4, -0.55), (0.1, -1), (0.1, 1)]],
        [[(-0.4, -0.7), (0, -1), (0, 1)], [(-0.5, 1), (0.5, 1)]],
    ],
    [[arc(0, -0.5, 0.55, 0.5, 190, 400) + [(-0.6, 1), (0.65, 1)]]],
    [
        [arc(0, -0.5, 0.5, 0.5, 210, 450) + arc(0, 0.5, 0.6, 0.5, 270, 510)],
        [[(-0.5, -1), (0.5, -1)] + arc(0, 0.4, 0.6, 0.6, 260, 510)],
    ],
    [
        [[(0.3, 1), (0.3, -1), (-0.65, 0.4), (0.7, 0.4)]],
        [[(-0.45, -1), (-0.6, 0.2), (0.65, 0.2)], [(0.35, -0.8), (0.35, 1)]],
    ],
    [[[(0.55, -1), (-0.4, -1)] + arc(-0.05, 0.38, 0.62, 0.62, 225, 510)]],
    [[arc(0.3, 0.3, 0.85, 1.3, 280, 180) + arc(0, 0.42, 0.55, 0.58, 180, -180)]],
    [
        [[(-0.6, -1), (0.6, -1), (-0.2, 1)]],
        [[(-0.6, -1), (0.6, -1), (-0.2, 1)], [(-0.25, 0), (0.6, 0)]],
    ],
    [[arc(0, -0.54, 0.48, 0.46, 90, 450), arc(0, 0.46, 0.58, 0.54, 270, 630)]],
    [
        [arc(-0.3, -0.3, 0.85, 1.3, 100, 0) + arc(0, -0.42, 0.55, 0.58, 0, -360)],
        [arc(0, -0.5, 0.52, 0.5, 0, -360) + [(0.4, 1)]],
    ],
]


def distance_to(points: NDArray[np.complex64], size: int) -> NDArray[np.float32]:
    """From each pixel to the line through the points. Positions are complex numbers."""
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    offsets = (axis + 1j * axis[:, None])[..., None] - points[:-1]
    steps = np.diff(points)
    along = np.clip((offsets * steps.conj()).real / (abs(steps) ** 2 + 1e-9), 0, 1)
    distances: NDArray[np.float32] = abs(offsets - along * steps).min(axis=-1)
    return distances


def draw(digit: int, size: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """A square grey picture: dark on light or light on dark, with a little noise."""
    turn = np.exp(1j * rng.normal(0, 0.13))
    across = rng.uniform(0.45, 0.85) * turn
    down = (rng.normal(0, 0.1) + 1j * rng.uniform(0.5, 0.82)) * turn
    centre = complex(*rng.normal(0, 0.07, 2))
    bends = rng.normal(0, 0.09, (3, 2)) @ [1, 1j]

    distance = np.full((size, size), np.inf)
    for stroke in FORMS[digit][rng.integers(len(FORMS[digit]))]:
        x, y = np.array(stroke).T
        points = centre + x * across + y * down + np.stack([x * x, x * y, y * y - 0.5], 1) @ bends
        distance = np.minimum(distance, distance_to(points.astype(np.complex64), size))

    cover = np.clip((rng.uniform(0.04, 0.15) - distance) * size / 2 + 0.5, 0, 1)
    ink, paper = rng.permutation([rng.uniform(0, 80), rng.uniform(175, 255)])
    levels = paper + (ink - paper) * cover + rng.normal(0, rng.uniform(0, 6), cover.shape)
    picture: NDArray[np.uint8] = np.clip(levels, 0, 255).astype(np.uint8)
    return picture


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def encode_png(picture: NDArray[np.uint8]) -> bytes:
    height, width = picture.shape
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    rows = b"".join(b"\0" + row.tobytes() for row in picture)
    pixels = png_chunk(b"IDAT", zlib.compress(rows, 9))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + png_chunk(b"IEND", b"")
