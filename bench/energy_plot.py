"""Draws docs/energy.svg."""

import math
from pathlib import Path


def draw_energy(
    curves: dict[int, list[tuple[float, float]]], weights: list[float], path: Path
) -> None:
    """Each curve is a mean completion in ms and the mJ for an image, at each of the weights."""
    left, top, width, height, most_mj, decades = 70, 50, 560, 300, 120, 5

    def place(ms: float, mj: float) -> tuple[float, float]:
        return left + width * math.log10(ms) / decades, top + height * (1 - mj / most_mj)

    def text(x: float, y: float, words: str, more: str = 'text-anchor="middle"') -> str:
        return f'<text x="{x:.1f}" y="{y:.1f}" {more}>{words}</text>'

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 400" font-family="sans-serif"'
        ' font-size="12"><rect width="660" height="400" fill="white"/>',
        text(350, 24, "Energy against completion time at each --energy-weight (simulated)"),
        text(350, 390, "Mean completion time of a request, ms"),
        text(-200, 24, "Energy for an image, mJ", 'text-anchor="middle" transform="rotate(-90)"'),
    ]
    for mj in range(0, most_mj + 1, 20):
        y = place(1, mj)[1]
        parts.append(f'<path d="M{left} {y:.1f}h{width}" stroke="#ddd"/>')
        parts.append(text(left - 8, y + 4, str(mj), 'text-anchor="end"'))
    for ms in (10**decade for decade in range(decades + 1)):
        x = place(ms, 0)[0]
        parts.append(f'<path d="M{x:.1f} {top}v{height}" stroke="#ddd"/>')
        parts.append(text(x, top + height + 18, f"{ms:,}"))

    for index, (images, curve) in enumerate(curves.items()):
        colour = ["#0072b2", "#d55e00", "#009e73"][index]
        points = [place(*point) for point in curve]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        label = f"{images} image{'s' * (images > 1)} a request"
        parts.append(text(490, top + 20 + 18 * index, label, f'fill="{colour}"'))
        labelled = (-100.0, -100.0)
        for weight, (x, y) in zip(weights, points, strict=True):
            parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>')
            if math.dist(labelled, (x, y)) > 24:
                labelled = (x, y)
                parts.append(text(x + 5, y - 6, str(weight), f'fill="{colour}" font-size="10"'))
    path.write_text("\n".join([*parts, "</svg>\n"]))
