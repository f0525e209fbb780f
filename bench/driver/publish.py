"""Puts groups of a finished run into docs/performance.md, its chart and the README."""

import re
from pathlib import Path
from typing import Optional, Sequence

from . import Problem, chart, page
from .page import OURS, OUTCOME, Cells, Shown
from .rows import GROUPS

BEGIN, END = "<!-- results -->", "<!-- end of results -->"
SCALES = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9, "KiB": 2**10, "MiB": 2**20, "%": 1}
AMOUNT = re.compile(rf"([\d.,]+) ?({'|'.join(SCALES)})")


def headline(cells: Cells) -> Optional[list[str]]:
    """Symheap's figure, the best peer's and the comparison, as the README gives them."""
    amounts = {name: found for name, cell in cells.items() if (found := AMOUNT.match(cell))}
    peers = [found for name, found in amounts.items()
             if not name.startswith(OURS) and name != "Floor"]
    if OURS not in amounts or not peers or not cells[OUTCOME]:
        return None
    best = min(peers, key=lambda found: float(found[1].replace(",", "")) * SCALES[found[2]])
    return [amounts[OURS][0], best[0], cells[OUTCOME].strip("*")]


def with_new_headlines(readme: str, old: Sequence[Shown], new: dict[str, Shown]) -> str:
    """A row of the README is known by its figures, so its wording is free."""
    replacements: dict[str, str] = {}
    for shown in old:
        for label, cells in shown.lines.items():
            before = headline(cells)
            ending = f" | {' | '.join(before or [])} |\n"
            if before and ending in readme and shown.group.name in new:
                after = headline(new[shown.group.name].lines[label])
                if after is None:
                    raise Problem(f"the README quotes '{label}' of {shown.group.name}, which this "
                                  "run compared with no peer; measure it again with --peer")
                replacements[ending] = f" | {' | '.join(after)} |\n"
    return re.sub(r"(?: \|[^|\n]+){3} \|\n", lambda row: replacements.get(row[0], row[0]), readme)


def whole_groups(measured: str, names: Sequence[str], results: Path) -> dict[str, Shown]:
    groups = {shown.group.name: shown for shown in page.read_markdown(measured)}
    for name in names or groups:
        if name not in groups or len(groups[name].lines) < len(page.shown_rows(groups[name].group)):
            raise Problem(f"{results} does not hold every row of {name}; "
                          f"run 'scripts/bench {name}' first")
    return {name: groups[name] for name in names or groups}


def publish(results: Path, names: Sequence[str], source: Path) -> None:
    """Replaces the named groups, or else all that the run measured, and keeps the others."""
    manual, readme = source / "docs/performance.md", source / "README.md"
    measured = (results / "results.md").read_text(encoding="utf-8")
    before, begin, rest = manual.read_text(encoding="utf-8").partition(BEGIN)
    tables, end, after = rest.partition(END)
    if not end:
        raise Problem(f"{manual} lacks the lines {BEGIN} and {END}")
    machine = page.machine_in(measured)
    if machine is None:
        raise Problem(f"{results}/results.md is not the output of a run")
    old, new = page.read_markdown(tables), whole_groups(measured, names, results)
    kept = {shown.group.name: shown for shown in old if shown.group.name not in new}
    if kept and machine != page.machine_in(tables):
        raise Problem(f"the page's figures are from {page.machine_in(tables)}, and these from "
                      f"{machine}; publish every group at once")
    merged = kept | new
    groups = [merged[group.name] for group in GROUPS if group.name in merged]
    headlines = with_new_headlines(readme.read_text(encoding="utf-8"), old, new)
    manual.write_text(f"{before}{begin}\n{page.as_markdown(machine, groups)}{end}{after}",
                      encoding="utf-8")
    chart.write_chart(manual.with_suffix(".svg"), groups)
    readme.write_text(headlines, encoding="utf-8")
