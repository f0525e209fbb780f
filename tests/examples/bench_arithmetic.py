"""The benchmark's statistics, verdicts and page on made-up samples, and how it ends jobs."""

import os
import select
import shutil
import tempfile
import unittest
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

from driver import SOURCE, Problem, chart, page, processes, publish, report
from driver.libraries import Peer, Symheap, SymheapAsReference
from driver.results import Line, Measurements, Sample, Table
from driver.rows import GROUPS, Bound, Group, Reference, Row, Unit, sweep

OURS, FIRST, SECOND = Symheap("Symheap", Path()), Peer("first", Path()), Peer("second", Path())


def rounds(*times: float, distance: float = 70) -> list[list[Sample]]:
    return [[Sample(time, distance, distance)] for time in times]


def table_of(row: Row, ours: list[list[Sample]], peer: list[list[Sample]]) -> Table:
    measured = Measurements(Group("g", "G", (row,)), [OURS, FIRST])
    measured.series(OURS, 0, row.work).rounds = ours
    measured.series(FIRST, 0, row.work).rounds = peer
    return measured.table()


def judge(target: float, ours: list[list[Sample]], peer: list[list[Sample]]) -> Line:
    return table_of(Row("r", "R", "work", target), ours, peer).lines[0]


def markdown(*tables: Table, machine: str = "this") -> str:
    return page.as_markdown(machine, list(map(page.show, tables)))


def whole_group(name: str, ours: float, peer: float) -> Table:
    group = next(group for group in GROUPS if group.name == name)
    measured = Measurements(group, [OURS, FIRST, SECOND])
    for row in group.rows:
        for library, time in ((OURS, ours), (FIRST, 1000 * peer), (SECOND, peer)):
            measured.series(library, 0, row.work).rounds = rounds(time)
    return measured.table()


class Arithmetic(unittest.TestCase):
    def test_ratio_is_of_medians(self) -> None:
        line = judge(4, rounds(10, 9, 50), rounds(40, 1, 41))
        self.assertEqual((line.ratio, line.verdict), (4, "met"))

    def test_a_loss_is_a_loss_however_small_or_noisy(self) -> None:
        self.assertEqual(judge(4, rounds(10), rounds(39.9)).verdict, "MISSED")
        self.assertEqual(judge(1, rounds(10), rounds(9.6)).verdict, "MISSED")
        self.assertEqual(judge(1, rounds(7, 10, 11), rounds(7, 7.7, 11)).verdict, "MISSED")

    def test_samples_at_another_distance_are_left_out(self) -> None:
        line = judge(4, rounds(10, 10), rounds(20) + rounds(80, 80, distance=280))
        self.assertEqual(line.ratio, 2)

    def test_a_cell_with_no_like_sample_is_marked(self) -> None:
        line = judge(4, rounds(10, 10), rounds(80, distance=280))
        self.assertEqual(report.cell_text(line.cells["first"], Unit.TIME), "80.0 ns †")

    def test_the_best_peer_form_and_settings_count(self) -> None:
        row = Row("r", "R", "team_sum", 2, other_form="sum")
        measured = Measurements(Group("g", "G", (row,)), [OURS, FIRST, SECOND])
        measured.series(OURS, 0, "team_sum").rounds = rounds(10)
        measured.series(FIRST, 0, "team_sum").rounds = rounds(90)
        measured.series(SECOND, 0, "sum").rounds = rounds(50)
        measured.series(SECOND, 1, "sum").rounds = rounds(30)
        self.assertEqual(measured.table().lines[0].ratio, 3)

    def test_a_bound_needs_no_peer(self) -> None:
        for unit, below, above in ((Unit.TIME, "met", "MISSED"), (Unit.COUNT, "MISSED", "met")):
            row = Row("r", "R", "work", unit=unit, bound=Bound(200))
            self.assertEqual(table_of(row, rounds(199), []).lines[0].verdict, below)
            self.assertEqual(table_of(row, rounds(201), []).lines[0].verdict, above)

    def test_a_bound_can_be_a_multiple(self) -> None:
        older = SymheapAsReference(Reference.OLDER, Path())
        rows = (Row("a", "A", "work", bound=Bound(3, "other")),
                Row("b", "B", "work", bound=Bound(1.2, reference=Reference.OLDER)),
                Row("c", "C", "work", bound=Bound(3, reference=Reference.GCC)))
        measured = Measurements(Group("g", "G", rows), [OURS, older])
        measured.series(OURS, 0, "work").rounds = rounds(30)
        measured.series(OURS, 0, "other").rounds = rounds(10)
        measured.series(older, 0, "work").rounds = rounds(20)
        self.assertEqual([report.verdict_text(line) for line in measured.table().lines],
                         ["3.00×: met", "1.50×: MISSED", ""])
        self.assertNotIn("older", markdown(measured.table()))


class Page(unittest.TestCase):
    LOSS = table_of(Row("r", "R", "put:8", 1), rounds(12, 13, 14), rounds(9, 10, 11))
    WIN = table_of(Row("w", "W", "work", 12), rounds(10), rounds(40))

    def test_it_says_who_is_slower_and_by_how_much(self) -> None:
        text = markdown(self.LOSS, self.WIN)
        self.assertIn("| R | 13.0 ns ±8% | 10.0 ns ±10% | **1.30× slower** |\n", text)
        self.assertIn("| W | 10.0 ns | 40.0 ns | 4.00× faster |\n", text)

    def test_neither_it_nor_the_chart_has_targets(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            chart.write_chart(Path(name, "chart"), [page.show(self.LOSS), page.show(self.WIN)])
            drawing = Path(name, "chart").read_text(encoding="utf-8")
        for text in (drawing, markdown(self.LOSS, self.WIN)):
            self.assertIn("1.30× slower", text)
            self.assertNotRegex(text, r"(?i)target|\bmet\b|missed")

    def test_the_table_by_size_repeats_no_row(self) -> None:
        sizes = [table_of(row, rounds(20), rounds(10)) for row in sweep("put", "put", False)[:2]]
        text = markdown(self.LOSS, *sizes)
        self.assertIn("| 8 B | see above |\n| 64 B | 20.0 ns, **2.00× slower** |\n", text)

    def test_a_group_that_did_not_run_says_why(self) -> None:
        table = Table(self.WIN.group, [], [], not_run="a|b\nc")
        self.assertIn("| *G* (not run: a\\|b c) |\n", markdown(table))


class CuttingOff(unittest.TestCase):
    def test_no_process_of_a_late_job_remains(self) -> None:
        job = processes.run(["bash", "-c", "set -m; sleep 60 & echo $!; wait"], {}, 1)
        self.assertEqual((job.status, job.cut_off), (None, "timeout"))
        with suppress(ProcessLookupError):
            ended, _, _ = select.select([os.pidfd_open(int(job.output))], [], [], 20)
            self.assertTrue(ended)

    def test_a_job_may_not_take_the_last_of_the_memory(self) -> None:
        with mock.patch.object(processes, "available_memory", side_effect=[1000, 500, 100]):
            self.assertEqual(processes.run(["sleep", "60"], {}, 30).cut_off, "no memory")


class Publishing(unittest.TestCase):
    """On a copy of the manual."""

    FILES = ("docs/performance.md", "docs/performance.svg", "README.md")

    def setUp(self) -> None:
        self.copy = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.copy)
        (self.copy / "docs").mkdir()
        for name in self.FILES:
            shutil.copyfile(SOURCE / name, self.copy / name)
        self.before = self.texts()
        self.machine = page.machine_in(self.before[0]) or ""

    def texts(self) -> list[str]:
        return [(self.copy / name).read_text(encoding="utf-8") for name in self.FILES]

    def publish(self, results: str, *names: str) -> list[str]:
        (self.copy / "results.md").write_text(results, encoding="utf-8")
        publish.publish(self.copy, names, self.copy)
        return self.texts()

    def test_the_manual_reads_back_as_it_stands(self) -> None:
        results = self.before[0].partition(publish.BEGIN)[2].partition(publish.END)[0]
        self.assertEqual(self.publish(results), self.before)

    def test_only_the_named_groups_change(self) -> None:
        tables = [whole_group(name, 777, 1554) for name in ("launch", "sizes", "network")]
        manual, drawing, readme = self.publish(markdown(*tables, machine=self.machine),
                                               "launch", "sizes")
        changed = [new.group.name for old, new in zip(page.read_markdown(self.before[0]),
                                                      page.read_markdown(manual))
                   if old.note != new.note or any(cells.items() - new.lines[label].items()
                                                  for label, cells in old.lines.items())]
        self.assertEqual(changed, ["launch", "sizes"])
        self.assertRegex(manual, r"\n\| 64 B( \| 777 ns, 2.00× faster){2} \| (?!777)")
        self.assertRegex(drawing, r"launch to exit</text>\n.*\n.*>2.00× faster<")
        self.assertEqual(set(readme.splitlines()) - set(self.before[2].splitlines()),
                         {"| Launch to exit | 777 ns | 1.55 µs | 2.00× faster |"})

    def test_what_would_mislead_is_refused(self) -> None:
        launch, part = whole_group("launch", 1, 2), whole_group("node", 1, 2)
        del part.lines[0]
        alone = table_of(launch.group.rows[0], rounds(1), [])
        for results, name, message in (
                (markdown(launch, machine="another"), "launch", "publish every group"),
                (markdown(launch, machine=self.machine), "node", "every row of node"),
                (markdown(part, machine=self.machine), "node", "every row of node"),
                (markdown(replace(alone, group=launch.group), machine=self.machine), "launch",
                 "compared with no peer")):
            self.assertRaisesRegex(Problem, message, self.publish, results, name)
            self.assertEqual(self.texts(), self.before)


unittest.main()
