"""Bar charts, one above the other in an SVG document. Each has its own scale, from zero."""

from dataclasses import dataclass

WIDTH, BARS_LEFT, LONGEST_BAR, ROW = 660, 150, 440, 20


@dataclass(frozen=True)
class Panel:
    title: str
    values: dict[str, float]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def draw(panels: list[Panel], highlighted: str) -> str:
    parts = []
    y = 0
    for panel in panels:
        y += ROW + ROW // 2
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{panel.title}</text>')
        for label, value in panel.values.items():
            y += ROW
            length = max(1, round(LONGEST_BAR * value / max(panel.values.values())))
            colour = "#0072b2" if label == highlighted else "#aaaaaa"
            parts += [
                f'<text x="{BARS_LEFT - 8}" y="{y}" text-anchor="end">{label}</text>',
                f'<path d="M{BARS_LEFT} {y - 4}h{length}" stroke="{colour}" stroke-width="14"/>',
                f'<text x="{BARS_LEFT + length + 6}" y="{y}">{figure(value)}</text>',
            ]
    opening = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + ROW}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    return "\n".join([*opening, *parts, "</svg>\n"])
