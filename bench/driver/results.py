"""Samples, and the ratios and verdicts that follow from them."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Iterable, Optional, Sequence

from .libraries import Library, Role
from .rows import Bound, Group, Row, Unit

# Distances within this factor of each other count as the same.
ALIKE = 1.3


@dataclass(frozen=True)
class Sample:
    """In nanoseconds, or the row's unit. bench/distance.h explains distances; 0 is any."""

    time: float
    distance_before: float = 0
    distance_after: float = 0

    def is_at(self, distance: float) -> bool:
        return all(mine == 0 or distance / ALIKE <= mine <= distance * ALIKE
                   for mine in (self.distance_before, self.distance_after))


@dataclass
class Series:
    """One piece of work under one library's settings."""

    rounds: list[list[Sample]] = field(default_factory=list)
    failure: str = ""  # absent, no build, crash, timeout, no memory, not tried or wrong
    unlike: bool = False  # measured, but never at the table's distance

    def at(self, distance: float) -> "Series":
        kept = [[sample for sample in samples if sample.is_at(distance)] for samples in self.rounds]
        if any(kept):
            return Series([samples for samples in kept if samples], self.failure)
        return Series(self.rounds, self.failure, unlike=bool(self.rounds))

    def lacks_rounds_at(self, distance: float) -> bool:
        """Two are the fewest that show a spread."""
        kept = self.at(distance)
        return kept.unlike or len(kept.rounds) < min(2, len(self.rounds))

    @property
    def times(self) -> list[float]:
        return [statistics.median(sample.time for sample in samples) for samples in self.rounds]

    @property
    def usable(self) -> bool:
        return bool(self.times) and self.failure != "wrong"

    @property
    def median(self) -> float:
        return statistics.median(self.times)

    @property
    def spread(self) -> float:
        """Half the range, as a fraction of the median."""
        return (max(self.times) - min(self.times)) / 2 / self.median if self.median else 0


def commonest_distance(everything: Sequence[Series]) -> float:
    """The one at which most series have a sample. The times have no say in it."""
    samples = [[sample for samples in series.rounds for sample in samples] for series in everything]

    def coverage(distance: float) -> tuple[int, int]:
        counts = [sum(sample.is_at(distance) for sample in series) for series in samples]
        return sum(count > 0 for count in counts), sum(counts)

    candidates = {sample.distance_before for series in samples for sample in series}
    return max(sorted(candidates), key=coverage, default=0)


def fastest(candidates: Iterable[Series]) -> Series:
    """Failing that, one that says what went wrong."""
    everything = list(candidates)
    usable = [series for series in everything if series.usable]
    if usable:
        return min(usable, key=lambda series: series.median)
    return next((series for series in everything if series.failure), Series())


@dataclass(frozen=True)
class Line:
    row: Row
    cells: dict[str, Series]  # by library name
    ratio: Optional[float]
    verdict: str  # met, MISSED, FAILED, or nothing without a target and a ratio
    compared_with: Optional[Series] = None
    bounded: Optional[float] = None  # what the row's bound applies to


@dataclass(frozen=True)
class Table:
    group: Group
    columns: list[str]
    lines: list[Line]
    not_run: str = ""  # the reason
    distance: float = 0
    roles: dict[str, Role] = field(default_factory=dict)  # by column


class Measurements:
    """Everything measured in one group."""

    def __init__(self, group: Group, libraries: Sequence[Library]) -> None:
        self.group = group
        self.libraries = [library for library in libraries if library.takes_part(group)]
        self._series: dict[tuple[str, str], dict[int, Series]] = defaultdict(dict)
        self._distance = 0.0

    def series(self, library: Library, variant: int, work: str) -> Series:
        return self._series[library.name, work].setdefault(variant, Series())

    def distance(self) -> float:
        return commonest_distance(
            [series for variants in self._series.values() for series in variants.values()])

    def best(self, role: Role, *works: Optional[str]) -> Series:
        return fastest(self._best_variant(library, work) for library in self.libraries
                       if library.role is role for work in works)

    def _best_variant(self, library: Library, work: Optional[str]) -> Series:
        return fastest(series.at(self._distance)
                       for series in self._series[library.name, work or ""].values())

    def _cell(self, library: Library, row: Row) -> Series:
        if library.role is Role.FLOOR:
            return self._best_variant(library, row.floor)
        if row.both_ways and library.role is not Role.SYMHEAP:
            return Series()
        return self._best_variant(library, row.work)

    def _line(self, row: Row) -> Line:
        cells = {library.name: self._cell(library, row) for library in self.libraries}
        ours = self.best(Role.SYMHEAP, row.work)
        theirs = (self.best(Role.SYMHEAP, row.versus) if row.versus
                  else self.best(Role.PEER, row.work, row.other_form))
        if ours.failure:
            return Line(row, cells, None, "FAILED")
        ratio = None
        if ours.usable and theirs.usable and ours.median > 0 and theirs.median > 0:
            ratio = theirs.median / ours.median
            if row.both_ways:
                ratio = min(ratio, 1 / ratio)
        bounded = self._bounded(row, row.bound, ours) if row.bound and ours.usable else None
        return Line(row, cells, ratio, verdict(row, ratio, bounded), theirs if ratio else None,
                    bounded)

    def _bounded(self, row: Row, bound: Bound, ours: Series) -> Optional[float]:
        if not bound.is_multiple:
            return ours.median
        other = (self.best(Role.SYMHEAP, bound.work) if bound.work else
                 fastest(self._best_variant(library, row.work) for library in self.libraries
                         if library.reference is bound.reference))
        return ours.median / other.median if other.usable else None

    def table(self) -> Table:
        self._distance = self.distance()
        return Table(self.group, [library.name for library in self.libraries],
                     [self._line(row) for row in self.group.rows], distance=self._distance,
                     roles={library.name: library.role for library in self.libraries})


def verdict(row: Row, ratio: Optional[float], bounded: Optional[float]) -> str:
    if row.bound and bounded is not None:
        amount = row.bound.amount
        is_met = bounded >= amount if row.unit is Unit.COUNT else bounded <= amount
        return "met" if is_met else "MISSED"
    if row.target is None or ratio is None:
        return ""
    return "met" if ratio >= row.target else "MISSED"
