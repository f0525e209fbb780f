"""The results as text and CSV, in full and beside their targets."""

import csv
import os
import platform
import re
from collections import Counter
from pathlib import Path
from typing import Optional, Sequence

from .results import Line, Series, Table
from .rows import KIB, MIB, Row, Unit


def three_figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio_text(ratio: Optional[float]) -> str:
    if ratio is None:
        return ""
    return three_figures(ratio) if ratio >= 0.1 else f"1/{three_figures(1 / ratio)}"


BETTER_AND_WORSE = {Unit.TIME: ("faster", "slower"), Unit.BYTES: ("smaller", "larger"),
                    Unit.CPU: ("lighter", "heavier"), Unit.SHARE: ("lighter", "heavier")}


def comparison(ratio: float, unit: Unit) -> str:
    better, worse = BETTER_AND_WORSE[unit]
    if ratio < 1:
        return f"{three_figures(1 / ratio)}× {worse}"
    return f"{three_figures(ratio)}× {better}"


def ratio_of(compared: str) -> float:
    """The reverse of comparison(), whether or not its text has been made bold."""
    factor, word = compared.strip("*").replace(",", "").split("× ")
    is_better = any(word == better for better, _ in BETTER_AND_WORSE.values())
    return float(factor) if is_better else 1 / float(factor)


def time_text(nanoseconds: float) -> str:
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= scale:
            return f"{three_figures(nanoseconds / scale)} {unit}"
    return f"{three_figures(nanoseconds)} ns"


def amount_text(amount: float, unit: Unit) -> str:
    if unit is Unit.BYTES:
        name, scale = ("MiB", MIB) if amount >= MIB else ("KiB", KIB)
        return f"{three_figures(amount / scale)} {name}"
    if unit is Unit.SHARE:
        return f"{three_figures(amount * 100)}%"
    return three_figures(amount) if unit is Unit.COUNT else time_text(amount)


def cell_text(series: Series, unit: Unit, with_spread: bool = True) -> str:
    if not series.usable:
        return series.failure
    text = amount_text(series.median, unit)
    if with_spread and len(series.times) > 1:
        text += f" ±{series.spread:.0%}"
    if series.unlike:
        text += " †"
    return f"{text}, {series.failure}" if series.failure else text


def target_text(row: Row) -> str:
    if row.bound is None:
        return f"{row.target:.3g}" if row.target else ""
    if row.bound.is_multiple:
        other = row.bound.reference.value if row.bound.reference else row.bound.work
        return f"≤ {row.bound.amount:g}× {other}"
    return f"{'≥' if row.unit is Unit.COUNT else '≤'} {amount_text(row.bound.amount, row.unit)}"


def verdict_text(line: Line) -> str:
    if line.row.bound and line.row.bound.is_multiple and line.bounded is not None:
        return f"{three_figures(line.bounded)}×: {line.verdict}"
    return line.verdict


def grid(table: Table) -> list[list[str]]:
    return [["Work", *table.columns, "Ratio", "Target", ""]] + [
        [line.row.label, *(cell_text(line.cells[name], line.row.unit) for name in table.columns),
         ratio_text(line.ratio), target_text(line.row), verdict_text(line)]
        for line in table.lines]


def distance_text(table: Table) -> str:
    unlike = any(series.unlike for line in table.lines for series in line.cells.values())
    return time_text(table.distance) + (", except at †" if unlike else "")


def note(table: Table) -> str:
    if not table.distance:
        return ""
    return f"A cache line's round trip between the PEs took about {distance_text(table)}.\n"


def as_text(table: Table) -> str:
    heading = f"{table.group.title} ({table.group.name})"
    if table.not_run:
        return f"{heading}\n  not run: {table.not_run}\n"
    rows = grid(table)
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
             for row in rows]
    return "\n  ".join([heading, *lines, note(table)]).rstrip() + "\n"


def tally(tables: Sequence[Table]) -> str:
    counts = Counter(line.verdict.lower() for table in tables for line in table.lines)
    return "Targets: " + ", ".join(f"{counts[verdict]} {verdict}"
                                   for verdict in ("met", "missed", "failed")) + "."


def machine() -> str:
    about = Path("/proc/cpuinfo").read_text(errors="replace")
    model = re.search(r"^model name\s*: (.*)$", about, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = ".".join(platform.release().split(".")[:2])
    return (f"{len(os.sched_getaffinity(0))} CPUs ({model[1] if model else platform.machine()}"
            f"{', virtual' if ' hypervisor' in about else ''}), {memory:.0f} GiB, Linux {kernel}")


def write_csv(path: Path, tables: Sequence[Table]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["group", "row", "library", "median", "min", "max", "rounds",
                         "failure", "ratio", "target", "verdict", "unit"])
        for table in tables:
            for line in table.lines:
                outcome = [f"{line.ratio:.4g}" if line.ratio else "", target_text(line.row),
                           line.verdict]
                for name, series in line.cells.items():
                    if series.times or series.failure:
                        writer.writerow([table.group.name, line.row.name, name, *figures(series),
                                         len(series.times), series.failure,
                                         *(outcome if name == table.columns[0] else [""] * 3),
                                         line.row.unit.value])


def figures(series: Series) -> list[str]:
    if not series.usable:
        return [""] * 3
    return [f"{time:.6g}" for time in (series.median, min(series.times), max(series.times))]
