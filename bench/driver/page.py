"""The results as docs/performance.md shows them: for users, so without targets.

Less is shown than was measured, to keep the page short. results.csv has every cell.
"""

import re
from pathlib import Path
from typing import Sequence

from . import Problem
from .report import cell_text, comparison, distance_text, machine
from .results import Line, Table, repeated_rows
from .rows import Place, Row

BEGIN, END = "<!-- results -->", "<!-- end of results -->"


def escaped(text: str) -> str:
    return re.sub(r"([\\|<>*`\[\]&])", r"\\\1", text)


def outcome(line: Line) -> str:
    if line.ratio is None:
        return ""
    return f"**{comparison(line.ratio)}**" if line.ratio < 1 else comparison(line.ratio)


def section(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def caption(table: Table) -> str:
    title = f"*{table.group.title}*"
    if table.not_run:
        return f"{title} (not run: {escaped(' '.join(table.not_run.split()))})"
    return f"{title} (distance {distance_text(table)})" if table.distance else title


def cell(line: Line, name: str, is_symheap: bool) -> str:
    """Only the times that the comparison comes from show their spread."""
    series = line.cells.get(name)
    if series is None:
        return ""
    return cell_text(series, with_spread=is_symheap or series == line.compared_with)


def by_library(title: str, tables: Sequence[Table]) -> str:
    names = list(dict.fromkeys(name for table in tables for name in table.columns))
    rows: list[list[str]] = []
    for table in tables:
        rows.append([caption(table)])
        rows += [[line.row.label, *(cell(line, name, name == names[0]) for name in names),
                  outcome(line)]
                 for line in table.lines if not line.row.both_ways]
    return section(title, ["Work", *map(escaped, names), "Symheap is"], rows)


def by_size(tables: Sequence[Table], repeated: set[Row]) -> str:
    cells: dict[tuple[str, str], str] = {}
    for table in tables:
        for line in table.lines:
            if line.row.sweep:
                ours = cell_text(line.cells[table.columns[0]])
                cells[line.row.sweep] = ("see above" if line.row in repeated
                                         else ", ".join(filter(None, (ours, outcome(line)))))
    sizes = dict.fromkeys(size for size, _ in cells)
    works = dict.fromkeys(work for _, work in cells)
    rows = [[size, *(cells.get((size, work), "") for work in works)] for size in sizes]
    text = section("Shared memory, by size", ["Size", *works], rows)
    return f"{text}\n{'; '.join(map(caption, tables))}.\n" if tables else ""


def as_markdown(tables: Sequence[Table]) -> str:
    sweeps = [table for table in tables if table.group.is_sweep]
    others = [table for table in tables if not table.group.is_sweep]
    node = [table for table in others if table.group.place is Place.NODE]
    network = [table for table in others if table.group.place is not Place.NODE]
    parts = [by_library("Shared memory", node), by_size(sweeps, repeated_rows(tables)),
             by_library("Network", network)]
    return "\n".join(filter(None, parts))


def write_markdown(path: Path, tables: Sequence[Table]) -> None:
    path.write_text(f"Measured on {escaped(machine())}. [The same as a chart](performance.svg).\n\n"
                    + as_markdown(tables), encoding="utf-8")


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
