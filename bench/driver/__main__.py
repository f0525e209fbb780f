"""The command line of scripts/bench."""

import argparse
import signal
import sys
import tempfile
import time
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Sequence

from . import SOURCE, Problem, chart, libraries, page, publish, report
from .jobs import Effort, Runner
from .results import Table
from .rows import GROUPS, Group


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measures Symheap beside other OpenSHMEM libraries and the bare hardware.",
        epilog="The status is 1 if Symheap crashed, hung or gave a wrong answer; a missed target "
               "does not change it. docs/performance.md has the method.")
    add = parser.add_argument
    add("patterns", nargs="*", metavar="GROUP[/ROW]",
        help="what to measure, such as node or 'sizes/get-*' (default: everything)")
    add("--list", action="store_true", help="print the rows and their targets, and stop")
    add("--symheap", type=Path, default=SOURCE / "build/stage", metavar="PREFIX",
        help="where Symheap is installed (default: build/stage)")
    add("--peer", type=Path, action="append", metavar="PREFIX",
        help="where another library is installed; may be repeated "
             "(default: Open MPI in /usr and in $CONDA_PREFIX)")
    add("--no-peers", action="store_const", const=[], dest="peer",
        help="measure only Symheap and the floor")
    add("--older", type=Path, metavar="PREFIX",
        help="where an earlier Symheap is installed, for the targets that name one")
    add("--rounds", type=int, metavar="N", help="jobs per library (default: 1 to 5, by group)")
    add("--seconds", type=float, default=0.025, metavar="S",
        help="for how long a row is timed in each round (default: %(default)s)")
    add("--limit", type=int, default=5, metavar="S",
        help="seconds after which a row counts as hung (default: %(default)s)")
    add("--output", type=Path, default=SOURCE / "build/bench-results", metavar="FOLDER",
        help="for the CSV, Markdown, chart and log (default: build/bench-results)")
    add("--publish", action="store_true",
        help="measure nothing; put these groups (default: all that FOLDER holds) into "
             "docs/performance.md, its chart and the README, and keep the others")
    options = parser.parse_intermixed_args()
    for name in ("rounds", "seconds", "limit"):
        value = getattr(options, name)
        if value is not None and not 0 < value <= 1000:
            raise Problem(f"--{name} must be above 0 and at most 1000, not {value}")
    return options


def select(patterns: Sequence[str]) -> list[Group]:
    chosen: set[str] = set()
    names = [f"{group.name}/{row.name}" for group in GROUPS for row in group.rows]
    for pattern in patterns or ["*"]:
        full = pattern.strip().lower() + ("" if "/" in pattern else "/*")
        matches = {name for name in names if fnmatchcase(name.lower(), full)}
        if not matches:
            raise Problem(f"no row matches '{pattern}'; --list shows them all")
        chosen |= matches
    groups = [replace(group, rows=tuple(row for row in group.rows
                                        if f"{group.name}/{row.name}" in chosen))
              for group in GROUPS]
    return [group for group in groups if group.rows]


def list_rows(groups: Sequence[Group]) -> None:
    for group in groups:
        for row in group.rows:
            target = f" (target {report.target_text(row)})" if row.target or row.bound else ""
            print(f"{group.name + '/' + row.name:36}{row.label}{target}")


def contenders(options: argparse.Namespace) -> list[libraries.Library]:
    prefixes = libraries.usual_peers() if options.peer is None else options.peer
    older = [libraries.older_symheap_at(options.older)] if options.older else []
    everyone = [*libraries.symheap_at(options.symheap), *older, *map(libraries.peer_at, prefixes),
                libraries.Floor()]
    for i, library in enumerate(everyone):
        if any(earlier.name == library.name for earlier in everyone[:i]):
            library.name += f" ({i})"
    return everyone


def measure(groups: Sequence[Group], options: argparse.Namespace) -> int:
    everyone = contenders(options)
    output: Path = options.output
    output.mkdir(parents=True, exist_ok=True)
    print(f"{report.machine()}\nMedian ± half the range. "
          "Ratio: the best peer's figure over Symheap's.\n", flush=True)
    start = time.monotonic()
    tables: list[Table] = []
    with tempfile.TemporaryDirectory(dir=output.absolute()) as scratch, \
            (output / "jobs.log").open("w", encoding="utf-8") as log:
        effort = Effort(options.rounds, options.seconds, options.limit)
        runner = Runner(everyone, effort, Path(scratch), log)
        for group in groups:
            tables.append(runner.measure(group))
            print(report.as_text(tables[-1]), flush=True)
            # After each group, so that an interrupted run keeps what it has.
            report.write_csv(output / "results.csv", tables)
            shown = list(map(page.show, tables))
            (output / "results.md").write_text(
                page.as_markdown(page.escaped(report.machine()), shown), encoding="utf-8")
            chart.write_chart(output / "performance.svg", shown)
    print(f"{report.tally(tables)} {time.monotonic() - start:.0f} s. Files are in {output}")
    return int(any(line.verdict == "FAILED" for table in tables for line in table.lines))


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = parse_arguments()
        groups = select(options.patterns)
        if options.list:
            list_rows(groups)
        elif options.publish:
            if any("/" in pattern for pattern in options.patterns):
                raise Problem("--publish takes whole groups, not rows")
            names = [group.name for group in groups] if options.patterns else []
            publish.publish(options.output, names, SOURCE)
        else:
            return measure(groups, options)
        return 0
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (Problem, OSError) as problem:
        print(f"scripts/bench: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


sys.exit(main())
