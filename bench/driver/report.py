"""The results as text, Markdown and CSV."""

import csv
import os
import platform
import re
from collections import Counter
from pathlib import Path
from typing import Optional, Sequence

from . import Problem
from .results import Line, Series, Table

BEGIN, END = "<!-- results -->", "<!-- end of results -->"


def three_figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio_text(ratio: Optional[float]) -> str:
    if ratio is None:
        return ""
    return three_figures(ratio) if ratio >= 0.1 else f"1/{three_figures(1 / ratio)}"


def time_text(nanoseconds: float) -> str:
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= scale:
            return f"{three_figures(nanoseconds / scale)} {unit}"
    return f"{three_figures(nanoseconds)} ns"


def cell_text(series: Series) -> str:
    if not series.usable:
        return series.failure
    text = time_text(series.median)
    if len(series.times) > 1:
        text += f" ±{series.spread:.0%}"
    if series.unlike:
        text += " †"
    return f"{text}, {series.failure}" if series.failure else text


def target_text(line: Line) -> str:
    return f"{line.row.target:g}" if line.row.target else ""


def grid(table: Table) -> list[list[str]]:
    return [["Work", *table.columns, "Ratio", "Target", ""]] + [
        [line.row.label, *(cell_text(line.cells[name]) for name in table.columns),
         ratio_text(line.ratio), target_text(line), line.verdict]
        for line in table.lines]


def note(table: Table) -> str:
    if not table.distance:
        return ""
    text = f"A cache line's round trip between the PEs took about {time_text(table.distance)}"
    if any(series.unlike for line in table.lines for series in line.cells.values()):
        text += ", except at †"
    return text + ".\n"


def as_text(table: Table) -> str:
    heading = f"{table.group.title} ({table.group.name})"
    if table.not_run:
        return f"{heading}\n  not run: {table.not_run}\n"
    rows = grid(table)
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
             for row in rows]
    return "\n  ".join([heading, *lines, note(table)]).rstrip() + "\n"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\|<>*`\[\]&])", r"\\\1", text)


def as_markdown(table: Table) -> str:
    heading = f"### {table.group.title}\n\n"
    if table.not_run:
        return f"{heading}Not run: {markdown_text(table.not_run)}.\n"
    header, *rows = [[markdown_text(cell) for cell in row] for row in grid(table)]
    rule = ["---", *["--:"] * (len(header) - 2), "---"]
    body = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    return f"{heading}{body}\n{note(table)}".rstrip() + "\n"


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


def write_markdown(path: Path, tables: Sequence[Table]) -> None:
    parts = [f"Measured on {markdown_text(machine())}. {tally(tables)}\n",
             "![Each row's ratio beside its target](performance.svg)\n", *map(as_markdown, tables)]
    path.write_text("\n".join(parts), encoding="utf-8")


def write_csv(path: Path, tables: Sequence[Table]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["group", "row", "library", "median_ns", "min_ns", "max_ns", "rounds",
                         "failure", "ratio", "target", "verdict"])
        for table in tables:
            for line in table.lines:
                outcome = [f"{line.ratio:.4g}" if line.ratio else "", target_text(line),
                           line.verdict]
                for name, series in line.cells.items():
                    if series.times or series.failure:
                        writer.writerow([table.group.name, line.row.name, name, *figures(series),
                                         len(series.times), series.failure,
                                         *(outcome if name == table.columns[0] else [""] * 3)])


def figures(series: Series) -> list[str]:
    if not series.usable:
        return [""] * 3
    return [f"{time:.6g}" for time in (series.median, min(series.times), max(series.times))]


def publish(results: Path, page: Path) -> None:
    """Replaces the page's results, and the chart beside it, with those of a finished run."""
    tables = (results / "results.md").read_text(encoding="utf-8")
    chart = (results / "performance.svg").read_bytes()
    before, begin, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise Problem(f"{page} lacks the lines {BEGIN} and {END}")
    page.write_text(f"{before}{begin}\n{tables}{end}{after}", encoding="utf-8")
    page.with_name("performance.svg").write_bytes(chart)
