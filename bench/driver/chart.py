"""An SVG chart of each row's ratio, on a logarithmic axis, with its target marked."""

import math
from html import escape
from pathlib import Path
from typing import Sequence

from .report import ratio_text
from .results import Line, Table

WIDTH, LEFT, RIGHT, TOP, STEP = 860, 330, 790, 84, 17
COLOURS = {"met": "#1f6fb2", "MISSED": "#d9730d", "": "#c5ccd3"}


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


def bar(line: Line, axis: Axis, y: float) -> list[str]:
    shapes = [text(LEFT - 8, y, line.row.label, 'text-anchor="end"')]
    if line.ratio is None:
        return shapes + [text(axis.x(1) + 6, y, line.verdict or "nothing to compare with")]
    start, end = sorted((axis.x(1), axis.x(line.ratio)))
    shapes.append(box(start, y - 10, max(end - start, 1), 11, COLOURS[line.verdict]))
    if line.row.target:
        shapes.append(box(axis.x(line.row.target) - 1, y - 12, 2, 15, "#111"))
        end = max(end, axis.x(line.row.target))
    return shapes + [text(end + 6, y, f"{ratio_text(line.ratio)}×")]


def legend() -> list[str]:
    shapes = [text(12, 22, "Times faster than the best peer", 'font-size="15" font-weight="bold"'),
              box(12, 32, 2, 15, "#111"), text(20, 44, "target")]
    for i, (verdict, colour) in enumerate(COLOURS.items()):
        x = 80 + i * 76
        shapes += [box(x, 34, 11, 11, colour), text(x + 16, 44, verdict.lower() or "no target")]
    return shapes


def write_chart(path: Path, tables: Sequence[Table]) -> None:
    sections = [(table.group.title, [line for line in table.lines if not line.row.both_ways])
                for table in tables if table.lines]
    axis = Axis([1.0] + [value for _, lines in sections for line in lines
                         for value in (line.ratio, line.row.target) if value])
    y = TOP
    rows: list[str] = []
    for title, lines in sections:
        rows.append(text(12, y, title, 'font-weight="bold"'))
        for line in lines:
            y += STEP
            rows += bar(line, axis, y)
        y += STEP + 8
    grid: list[str] = []
    for power in range(axis.low, axis.high + 1):
        x = axis.x(10.0**power)
        grid += [box(x, TOP - 12, 1, y - TOP, "#777" if power == 0 else "#e2e2e2"),
                 text(x, TOP - 18, f"{10.0**power:g}×", 'text-anchor="middle"')]
    path.write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        f'viewBox="0 0 {WIDTH} {y}" font-family="sans-serif" font-size="12" fill="#222">',
        box(0, 0, WIDTH, y, "#fff"), *legend(), *grid, *rows, "</svg>\n"]), encoding="utf-8")
