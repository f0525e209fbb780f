"""Compiles the programs with each library and runs a group's jobs in turn."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator, Optional, Sequence, TextIO

from . import SOURCE, Problem, processes
from .libraries import HOSTS_RIG, Launch, Library, Role, cpus
from .results import Measurements, Sample, Series, Table
from .rows import BATCH, JOB_CPU, Group, Kind, Place, Work

START_SECONDS = 15  # allowed for a job to start and end, beside its work
MAKE_UP_ROUNDS = 4  # for work that has too few samples at the distance of the others
BENCH_SOURCES = {
    "measure": ["measure.c", "harness.c", "distance.c", "one_sided.c", "collective.c", "threads.c",
                "waiting.c", "large_blocks.c", "many_targets.c", "totals.c"],
    "floor": ["floor.c", "harness.c", "distance.c"],
}
EXTENSION_SOURCES = {"measure": ["loops.c", "bulk.c", "background.c"]}

Figures = dict[str, Series]  # of one task, by name; its main figure has none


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
    elif library.role is Role.REFERENCE:
        works = [row.work for row in group.rows
                 if row.bound and row.bound.reference is library.reference]
    else:
        works = [work for row in group.rows for work in (row.work, row.other_form, row.versus)]
    if library.role is Role.SYMHEAP:
        works += [row.bound.work for row in group.rows if row.bound]
    if library.role is Role.PEER:  # none reports its messages
        works = [work for work in works if work and Work.parse(work).figure != BATCH]
    return [work for work in dict.fromkeys(works) if work]


def tasks_by_size(library: Library, group: Group) -> dict[int, dict[str, list[str]]]:
    """For each number of PEs, from the least, each task and the works that it serves."""
    sizes: dict[int, dict[str, list[str]]] = {}
    for text in works_of(library, group):
        work = Work.parse(text)
        sizes.setdefault(work.pes or group.pes, {}).setdefault(work.task, []).append(text)
    return dict(sorted(sizes.items()))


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
            if group.compiler and not shutil.which(group.compiler):
                raise NotRun(f"needs {group.compiler}")
            if group.transport and not self.libraries[0].has_transport(group.transport):
                raise NotRun(f"needs a Symheap with the transport {group.transport}")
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
        peer_rounds = self.effort.rounds or group.peer_rounds or rounds
        for number in range(1, rounds + 1):
            progress(f"{group.name}: round {number} of {rounds}")
            for library in measured.libraries:
                if library.role is not Role.PEER or number <= peer_rounds:
                    self._turn(measured, library, rig_settings)
        for _ in range(MAKE_UP_ROUNDS):
            distance = measured.distance()
            for library in measured.libraries:
                self._turn(measured, library, rig_settings, lacking_at=distance)
        progress("")
        return measured.table()

    def _turn(self, measured: Measurements, library: Library, rig_settings: dict[str, str],
              lacking_at: Optional[float] = None) -> None:
        def is_due(series: Series) -> bool:
            # Work that has never succeeded is not tried again: a hang costs the whole time limit.
            if series.failure and not series.rounds:
                return False
            return lacking_at is None or series.lacks_rounds_at(lacking_at)

        too_slow: set[tuple[int, str]] = set()  # nor is a peer's, on more PEs than it managed
        for pes, tasks in tasks_by_size(library, measured.group).items():
            group = replace(measured.group, pes=pes)
            for variant, launch in enumerate(library.launches(group)):
                figures = {task: {Work.parse(work).figure: measured.series(library, variant, work)
                                  for work in works} for task, works in tasks.items()}
                for task in figures:
                    if (variant, task) in too_slow:
                        fail(figures[task], "not tried")
                self._tasks(library, group, Launch(launch.command, launch.settings | rig_settings),
                            {task: these for task, these in figures.items()
                             if any(map(is_due, these.values()))})
                if library.role is Role.PEER:
                    too_slow |= {(variant, task) for task, these in figures.items()
                                 for series in these.values()
                                 if series.failure in ("timeout", "no memory")}

    def _tasks(self, library: Library, group: Group, launch: Launch,
               pending: dict[str, Figures]) -> None:
        if group.kind is not Kind.KERNELS:
            for task, figures in pending.items():
                self._program(library, group, launch, task, figures)
        elif group.job_per_task:
            for task, figures in pending.items():
                self._kernels(library, group, launch, {task: figures})
        else:
            while pending:
                self._kernels(library, group, launch, pending)

    def _kernels(self, library: Library, group: Group, launch: Launch,
                 pending: dict[str, Figures]) -> None:
        """Runs one job, and takes from pending all up to the kernel in which the job died."""
        program = ["floor", str(group.pes)] if library.role is Role.FLOOR else ["measure"]
        seconds = self.effort.seconds * group.stretch
        limit = self.effort.limit + group.extra_seconds + int(seconds * 4)
        job = self._job(library, group, self._with_distance(group, launch),
                        [*program, str(seconds), str(limit), *pending], len(pending) * limit)
        outcomes = re.findall(r"^result (\S+) (\S+)$", job.output, re.MULTILINE) if job else []
        for task in list(pending):
            figures = pending.pop(task)
            reported = [outcome for name, outcome in outcomes if name == task]
            if job is None or not reported:
                fail(figures, failure_of(job))
                return
            if "wrong" in reported or "timeout" in reported:
                fail(figures, "wrong" if "wrong" in reported else "timeout")
                return
            for figure, series in figures.items():
                name = f"{task}/{figure}" if figure else task
                record(series, updates_per_message(job) if figure == BATCH
                       else dict(outcomes).get(name, "absent"))
            if not pending:
                note_bad_ending(library, job, figures)

    def _with_distance(self, group: Group, launch: Launch) -> Launch:
        """The distance between two PEs means something only if each is bound to its own CPU."""
        if group.pes > 2 or group.threaded or group.place is Place.HOSTS or len(cpus()) < 2:
            return launch
        file = self.scratch / "distance"
        file.write_bytes(bytes(4096))
        return Launch(launch.command, launch.settings | {"BENCH_DISTANCE_FILE": str(file)})

    def _program(self, library: Library, group: Group, launch: Launch, task: str,
                 figures: Figures) -> None:
        arguments = ["floor", str(group.pes)] if library.role is Role.FLOOR else task.split()
        job = self._job(library, group, launch, arguments, self.effort.limit)
        said = re.search(r" in ([\d.]+) s: (correct|WRONG)$", job.output if job else "", re.M)
        for figure, series in figures.items():
            if job and group.kind is Kind.LAUNCH and job.status == 0:
                seconds = job.cpu_seconds / group.pes if figure == JOB_CPU else job.seconds
                series.rounds.append([Sample(seconds * 1e9)])
            elif said and said[2] == "correct":
                series.rounds.append([Sample(float(said[1]) * 1e9)])
            else:
                series.failure = "wrong" if said else failure_of(job)
        note_bad_ending(library, job, figures)

    def _job(self, library: Library, group: Group, launch: Launch, arguments: Sequence[str],
             limit: float) -> Optional[processes.Finished]:
        binary = self._binary(library, group, arguments[0])
        if binary is None:
            return None
        return self._logged([*launch.command, binary, *arguments[1:]], launch.settings,
                            START_SECONDS + limit)

    def _binary(self, library: Library, group: Group, name: str) -> Optional[str]:
        settings = library.compiler_settings(group)
        # Where libraries are compared, all build the same code.
        compiler = library.compiler() + ([] if group.extensions else ["-DSTANDARD_OPENSHMEM"])
        key = (*compiler, *settings.values(), name)
        if key not in self.binaries:
            binary = str(self.scratch / f"{name}-{len(self.binaries)}")
            files = BENCH_SOURCES.get(name, [])
            if group.extensions:
                files = files + EXTENSION_SOURCES.get(name, [])
            sources = [SOURCE / "bench" / file for file in files] or [SOURCE / f"examples/{name}.c"]
            command = [*compiler, "-O3", "-g", "-w", "-D_GNU_SOURCE", "-pthread",
                       "-iquote", str(SOURCE), "-o", binary, *map(str, sources)]
            built = self._logged(command, settings, 120)
            if built.status != 0 and library.role is not Role.PEER:
                raise Problem(f"cannot compile {name} for {library.name}; see {self.log.name}")
            self.binaries[key] = binary if built.status == 0 else None
        return self.binaries[key]

    def _logged(self, command: Sequence[str], settings: dict[str, str],
                limit: float) -> processes.Finished:
        job = processes.run(command, settings, limit)
        words = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
        print("$", *words, shlex.join(command), file=self.log)
        print(f"{job.output[:4096]}{job.errors[:4096]}\n"
              f"status {job.status} after {job.seconds:.2f} s\n", file=self.log, flush=True)
        return job


def record(series: Series, outcome: str) -> None:
    if outcome == "absent":
        series.failure = outcome
    else:
        series.rounds.append([Sample(*map(float, sample.split("@")))
                              for sample in outcome.split(",")])


def updates_per_message(job: processes.Finished) -> str:
    """Of PE 0 over the whole job, from Symheap's debugging output."""
    ports = re.findall(r"\bPE 0\b.*?(\d+) operations, (\d+) batches", job.errors)
    messages = sum(int(batches) for _, batches in ports)
    return str(sum(int(updates) for updates, _ in ports) / messages) if messages else "absent"


def fail(figures: Figures, failure: str) -> None:
    for series in figures.values():
        series.failure = failure


def failure_of(job: Optional[processes.Finished]) -> str:
    if job is None:
        return "no build"
    return job.cut_off or "crash"


def note_bad_ending(library: Library, job: Optional[processes.Finished], last: Figures) -> None:
    """Symheap must also end well. A peer's times stand, whatever it does on its way out."""
    if job and job.status != 0 and library.role is not Role.PEER:
        for series in last.values():
            series.failure = series.failure or failure_of(job)
