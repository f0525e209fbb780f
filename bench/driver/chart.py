"""An SVG chart of each row's ratio, on a logarithmic axis, for docs/performance.md."""

import math
from html import escape
from pathlib import Path
from typing import Sequence

from .page import OUTCOME, Shown, is_repeated
from .report import ratio_of

WIDTH, LEFT, RIGHT, TOP, STEP = 860, 330, 760, 64, 17
FASTER, SLOWER = "#1f6fb2", "#d9730d"


class Axis:
    def __init__(self, values: Sequence[float]) -> None:
        self.low = -1  # a longer bar to the left is cut off; its label has the ratio
        self.high = math.ceil(math.log10(max(2.0, *values)))

    def x(self, ratio: float) -> float:
        power = max(math.log10(ratio), self.low)
        return LEFT + (RIGHT - LEFT) * (power - self.low) / (self.high - self.low)


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def bar(label: str, outcome: str, axis: Axis, y: float) -> list[str]:
    ratio = ratio_of(outcome)
    start, end = sorted((axis.x(1), axis.x(ratio)))
    return [text(LEFT - 8, y, label, 'text-anchor="end"'),
            box(start, y - 10, max(end - start, 1), 11, SLOWER if "*" in outcome else FASTER),
            text(end + 6, y, outcome.strip("*"))]


def outcomes(shown: Shown) -> dict[str, str]:
    repeated = {row.label for row in shown.group.rows if is_repeated(row)}
    return {label: cells[OUTCOME] for label, cells in shown.lines.items()
            if cells[OUTCOME] and label not in repeated}


def write_chart(path: Path, groups: Sequence[Shown]) -> None:
    sections = [(shown.group.title, outcomes(shown)) for shown in groups if outcomes(shown)]
    axis = Axis([1.0] + [ratio_of(outcome) for _, lines in sections for outcome in lines.values()])
    y = TOP
    rows: list[str] = []
    for title, lines in sections:
        rows.append(text(12, y, title, 'font-weight="bold"'))
        for label, outcome in lines.items():
            y += STEP
            rows += bar(label, outcome, axis, y)
        y += STEP + 8
    grid: list[str] = []
    for power in range(axis.low, axis.high + 1):
        x = axis.x(10.0**power)
        grid += [box(x, TOP - 12, 1, y - TOP, "#777" if power == 0 else "#e2e2e2"),
                 text(x, TOP - 18, f"{10.0**power:g}×", 'text-anchor="middle"')]
    heading = text(12, 22, "Symheap against the best peer",
                   'font-size="15" font-weight="bold"')
    path.write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        f'viewBox="0 0 {WIDTH} {y}" font-family="sans-serif" font-size="12" fill="#222">',
        box(0, 0, WIDTH, y, "#fff"), heading, *grid, *rows, "</svg>\n"]), encoding="utf-8")
