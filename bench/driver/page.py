"""The results as docs/performance.md shows them: for users, so without targets.

Less is shown than was measured, to keep the page short. results.csv has every cell. The tables can
be read back, so that some groups can be replaced and the others kept.
"""

import re
from dataclasses import dataclass, field
from typing import Optional, Sequence

from .libraries import Role
from .report import cell_text, comparison, distance_text
from .results import Line, Table
from .rows import GROUPS, Group, Place, Row

OURS, OUTCOME = "Symheap", "Symheap is"
BY_SIZE = "Shared memory, by size"
Cells = dict[str, str]  # by column


@dataclass
class Shown:
    """One group's part of the page. Its lines are by label, and a sweep's have just two cells."""

    group: Group
    note: str = ""
    lines: dict[str, Cells] = field(default_factory=dict)


def escaped(text: str) -> str:
    return re.sub(r"([\\|<>*`\[\]&])", r"\\\1", text)


def shown_rows(group: Group) -> list[Row]:
    return [row for row in group.rows if not row.both_ways]


def is_repeated(row: Row) -> bool:
    """Whether another group times the work of this row of a sweep. A figure is given once."""
    return row.sweep is not None and any(
        other.work == row.work and not other.sweep
        for group in GROUPS if group.place is Place.NODE for other in group.rows)


def outcome(line: Line) -> str:
    if line.ratio is None:
        return ""
    text = comparison(line.ratio, line.row.unit)
    return f"**{text}**" if line.ratio < 1 else text


def cells_of(line: Line, table: Table) -> Cells:
    """Only the figures that the comparison comes from show their spread."""
    cells = {escaped(name): cell_text(series, line.row.unit,
                                      name == table.columns[0] or series == line.compared_with)
             for name, series in line.cells.items() if table.roles[name] is not Role.REFERENCE}
    return cells | {OUTCOME: outcome(line)}


def show(table: Table) -> Shown:
    note = f" (distance {distance_text(table)})" if table.distance else ""
    if table.not_run:
        note = f" (not run: {escaped(' '.join(table.not_run.split()))})"
    return Shown(table.group, note, {line.row.label: cells_of(line, table)
                                     for line in table.lines if not line.row.both_ways})


def caption(shown: Shown) -> str:
    return f"*{shown.group.title}*{shown.note}"


def section(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def by_library(title: str, groups: Sequence[Shown]) -> str:
    filled = dict.fromkeys(name for shown in groups for cells in shown.lines.values()
                           for name, cell in cells.items() if cell and name != OUTCOME)
    names = [*sorted(filled, key=lambda name: (not name.startswith(OURS), name == "Floor", name)),
             OUTCOME]
    rows: list[list[str]] = []
    for shown in groups:
        rows.append([caption(shown)])
        rows += [[label, *(cells.get(name, "") for name in names)]
                 for label, cells in shown.lines.items()]
    return section(title, ["Work", *names], rows)


def by_size(groups: Sequence[Shown]) -> str:
    table: dict[tuple[str, str], str] = {}
    for shown in groups:
        for row in shown.group.rows:
            cells = shown.lines.get(row.label)
            if row.sweep and cells:
                table[row.sweep] = ("see above" if is_repeated(row)
                                    else ", ".join(filter(None, (cells[OURS], cells[OUTCOME]))))
    sizes = dict.fromkeys(size for size, _ in table)
    works = dict.fromkeys(work for _, work in table)
    rows = [[size, *(table.get((size, work), "") for work in works)] for size in sizes]
    text = section(BY_SIZE, ["Size", *works], rows)
    return f"{text}\n{'; '.join(map(caption, groups))}.\n" if groups else ""


def section_of(group: Group) -> str:
    if group.is_sweep:
        return BY_SIZE
    return group.section or ("Shared memory" if group.place is Place.NODE else "Network")


def as_markdown(machine: str, groups: Sequence[Shown]) -> str:
    sections: dict[str, list[Shown]] = {}
    for shown in groups:
        sections.setdefault(section_of(shown.group), []).append(shown)
    return "\n".join([f"Measured on {machine}. [The same as a chart](performance.svg).\n",
                      *(by_size(these) if title == BY_SIZE else by_library(title, these)
                        for title, these in sections.items())])


def machine_in(markdown: str) -> Optional[str]:
    found = re.search(r"^Measured on (.*)\. \[", markdown, re.MULTILINE)
    return found[1] if found else None


def split_row(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]


def read_markdown(markdown: str) -> list[Shown]:
    """What as_markdown() was given, less any group or row that the benchmark no longer has."""
    header: list[str] = []
    title = ""
    found: dict[tuple[str, str], Cells] = {}  # by title and label, or by size and operation
    for first, *rest in (split_row(line) for line in markdown.splitlines() if line[:2] == "| "):
        if first in ("Work", "Size"):
            header, title = rest, ""
        elif first.startswith("*"):
            title = first.split("*")[1]
        elif title:
            found[title, first] = dict(zip(header, rest))
        else:
            for operation, cell in zip(header, rest):
                parts = re.fullmatch(r"(.+?)(?:, (\S+× \S+))?", cell)
                if parts:
                    found[first, operation] = {OURS: parts[1], OUTCOME: parts[2] or ""}
    groups = []
    for group in GROUPS:
        captioned = re.search(rf"\*{re.escape(group.title)}\*(.*?)( \||\.$|; \*)(?=$|\w)", markdown,
                              re.MULTILINE)
        if captioned:
            keys = {row.label: row.sweep or (group.title, row.label) for row in shown_rows(group)}
            groups.append(Shown(group, captioned[1],
                                {label: found[key] for label, key in keys.items() if key in found}))
    return groups
