"""Compiles the programs with each library and runs a group's jobs in turn."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Optional, Sequence, TextIO

from . import SOURCE, Problem, processes
from .libraries import HOSTS_RIG, Launch, Library, Role, cpus
from .results import Measurements, Sample, Series, Table
from .rows import Group, Kind, Place

START_SECONDS = 15  # allowed for a job to start and end, beside its work
MAKE_UP_ROUNDS = 4  # for work that has too few samples at the distance of the others
BENCH_SOURCES = {
    "measure": ["measure.c", "harness.c", "distance.c", "one_sided.c", "collective.c", "threads.c"],
    "floor": ["floor.c", "harness.c", "distance.c"],
}


class NotRun(Exception):
    """This machine cannot run a group."""


@dataclass(frozen=True)
class Effort:
    """By default a sample lasts about 5 ms, times the group's stretch, or one long operation."""

    rounds: Optional[int]  # None leaves it to each group
    seconds: float  # for which a kernel is timed in each round
    limit: int  # seconds after which a kernel has hung


def progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr, flush=True)


def works_of(library: Library, group: Group) -> list[str]:
    if library.role is Role.FLOOR:
        works = [row.floor for row in group.rows]
    else:
        works = [work for row in group.rows for work in (row.work, row.other_form, row.versus)]
    return [work for work in dict.fromkeys(works) if work]


@contextmanager
def two_hosts(prterun: Optional[str]) -> Iterator[dict[str, str]]:
    """Yields the settings through which the rig finds its hosts."""
    if prterun is None:
        raise NotRun("needs prterun: put it on PATH, or give an Open MPI 5 with --peer")
    checked = processes.run([str(HOSTS_RIG), "check"], {}, 30)
    if checked.status != 0:
        raise NotRun(" ".join((checked.output + checked.errors).split()))
    with tempfile.TemporaryDirectory() as folder:
        settings = {"HOSTS_STATE": f"{folder}/hosts", "HOSTS_LAUNCHER": prterun}
        try:
            made = processes.run([str(HOSTS_RIG), "up", "2"], settings, 30)
            if made.status != 0:
                raise NotRun(f"cannot make namespaces: {' '.join(made.errors.split())}")
            yield settings
        finally:
            processes.run([str(HOSTS_RIG), "down"], settings, 30)


class Runner:
    def __init__(self, libraries: Sequence[Library], effort: Effort, scratch: Path,
                 log: TextIO) -> None:
        self.libraries = libraries
        self.effort = effort
        self.scratch = scratch
        self.log = log
        self.binaries: dict[tuple[str, ...], Optional[str]] = {}

    def measure(self, group: Group) -> Table:
        try:
            if group.place is not Place.HOSTS:
                return self._rounds(group, {})
            folders = [str(library.prefix / "bin") for library in self.libraries]
            prterun = shutil.which("prterun", path=os.pathsep.join(folders + os.get_exec_path()))
            with two_hosts(prterun) as settings:
                return self._rounds(group, settings)
        except NotRun as reason:
            return Table(group, [], [], str(reason))

    def _rounds(self, group: Group, rig_settings: dict[str, str]) -> Table:
        """Libraries take turns, so that a change in the machine's speed falls on all of them."""
        measured = Measurements(group, self.libraries)
        rounds = self.effort.rounds or group.rounds
        for number in range(1, rounds + 1 + MAKE_UP_ROUNDS):
            making_up = number > rounds
            if not making_up:
                progress(f"{group.name}: round {number} of {rounds}")
            distance = measured.distance() if making_up else 0
            for library in measured.libraries:
                for variant, launch in enumerate(library.launches(group)):
                    pending = {work: measured.series(library, variant, work)
                               for work in works_of(library, group)}
                    if making_up:
                        pending = {work: series for work, series in pending.items()
                                   if series.lacks_rounds_at(distance)}
                    self._turn(library, group,
                               Launch(launch.command, launch.settings | rig_settings), pending)
        progress("")
        return measured.table()

    def _turn(self, library: Library, group: Group, launch: Launch,
              pending: dict[str, Series]) -> None:
        # Work that has never succeeded is not tried again: a hang costs the whole time limit.
        pending = {work: s for work, s in pending.items() if s.rounds or not s.failure}
        if group.kind is Kind.KERNELS:
            while pending:
                self._kernels(library, group, launch, pending)
        else:
            for work, series in pending.items():
                self._program(library, group, launch, work, series)

    def _kernels(self, library: Library, group: Group, launch: Launch,
                 pending: dict[str, Series]) -> None:
        """Runs one job, and takes from pending all up to the kernel in which the job died."""
        program = ["floor", str(group.pes)] if library.role is Role.FLOOR else ["measure"]
        seconds = self.effort.seconds * group.stretch
        limit = self.effort.limit + int(seconds * 4)
        job = self._job(library, self._with_distance(group, launch),
                        [*program, str(seconds), str(limit), *pending], len(pending) * limit)
        outcomes = re.findall(r"^result (\S+) (\S+)$", job.output, re.MULTILINE) if job else []
        for work in list(pending):
            series = pending.pop(work)
            reported = [outcome for name, outcome in outcomes if name == work]
            if not reported:
                series.failure = failure_of(job)
                return
            if "wrong" in reported or "timeout" in reported:
                series.failure = "wrong" if "wrong" in reported else "timeout"
                return
            if reported[0] == "absent":
                series.failure = "absent"
            else:
                series.rounds.append([Sample(*map(float, sample.split("@")))
                                      for sample in reported[0].split(",")])
            if not pending:
                note_bad_ending(library, job, series)

    def _with_distance(self, group: Group, launch: Launch) -> Launch:
        """The distance between two PEs means something only if each is bound to its own CPU."""
        if group.pes > 2 or group.threaded or group.place is Place.HOSTS or len(cpus()) < 2:
            return launch
        file = self.scratch / "distance"
        file.write_bytes(bytes(4096))
        return Launch(launch.command, launch.settings | {"BENCH_DISTANCE_FILE": str(file)})

    def _program(self, library: Library, group: Group, launch: Launch, work: str,
                 series: Series) -> None:
        arguments = ["floor", str(group.pes)] if library.role is Role.FLOOR else work.split()
        job = self._job(library, launch, arguments, self.effort.limit)
        said = re.search(r" in ([\d.]+) s: (correct|WRONG)$", job.output if job else "", re.M)
        if job and group.kind is Kind.LAUNCH and job.status == 0:
            series.rounds.append([Sample(job.seconds * 1e9)])
        elif said and said[2] == "correct":
            series.rounds.append([Sample(float(said[1]) * 1e9)])
        else:
            series.failure = "wrong" if said else failure_of(job)
        note_bad_ending(library, job, series)

    def _job(self, library: Library, launch: Launch, arguments: Sequence[str],
             limit: float) -> Optional[processes.Finished]:
        binary = self._binary(library, arguments[0])
        if binary is None:
            return None
        return self._logged([*launch.command, binary, *arguments[1:]], launch.settings,
                            START_SECONDS + limit)

    def _binary(self, library: Library, name: str) -> Optional[str]:
        key = (*library.compiler(), name)
        if key not in self.binaries:
            binary = str(self.scratch / f"{name}-{len(self.binaries)}")
            sources = ([SOURCE / "bench" / file for file in BENCH_SOURCES.get(name, [])]
                       or [SOURCE / f"examples/{name}.c"])
            command = [*library.compiler(), "-O3", "-g", "-w", "-D_GNU_SOURCE", "-pthread",
                       "-iquote", str(SOURCE), "-o", binary, *map(str, sources)]
            # conda's wrapper otherwise wants conda's compiler.
            built = self._logged(command, {"OSHMEM_CC": "cc"}, 120)
            if built.status != 0 and library.role is not Role.PEER:
                raise Problem(f"cannot compile {name} for {library.name}; see {self.log.name}")
            self.binaries[key] = binary if built.status == 0 else None
        return self.binaries[key]

    def _logged(self, command: Sequence[str], settings: dict[str, str],
                limit: float) -> processes.Finished:
        job = processes.run(command, settings, limit)
        words = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
        print("$", *words, shlex.join(command), file=self.log)
        print(f"{job.output[:4096]}{job.errors}status {job.status} after {job.seconds:.2f} s\n",
              file=self.log, flush=True)
        return job


def failure_of(job: Optional[processes.Finished]) -> str:
    if job is None:
        return "no build"
    return "timeout" if job.status is None else "crash"


def note_bad_ending(library: Library, job: Optional[processes.Finished], last: Series) -> None:
    """Symheap must also end well. A peer's times stand, whatever it does on its way out."""
    if job and job.status != 0 and library.role is not Role.PEER:
        last.failure = last.failure or failure_of(job)
