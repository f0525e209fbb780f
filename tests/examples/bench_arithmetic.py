"""The benchmark's statistics, verdicts and page, on made-up samples."""

import tempfile
import unittest
from pathlib import Path

from driver import chart, page, report
from driver.libraries import Peer, Symheap
from driver.results import Line, Measurements, Sample, Table
from driver.rows import Group, Row, sweep

OURS, FIRST, SECOND = Symheap("ours", Path()), Peer("first", Path()), Peer("second", Path())


def rounds(*times: float, distance: float = 70) -> list[list[Sample]]:
    return [[Sample(time, distance, distance)] for time in times]


def table_of(row: Row, ours: list[list[Sample]], peer: list[list[Sample]]) -> Table:
    measured = Measurements(Group("g", "G", (row,)), [OURS, FIRST])
    measured.series(OURS, 0, row.work).rounds = ours
    measured.series(FIRST, 0, row.work).rounds = peer
    return measured.table()


def judge(target: float, ours: list[list[Sample]], peer: list[list[Sample]]) -> Line:
    return table_of(Row("r", "R", "work", target), ours, peer).lines[0]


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
        self.assertEqual(report.cell_text(line.cells["first"]), "80.0 ns †")

    def test_the_best_peer_form_and_settings_count(self) -> None:
        row = Row("r", "R", "team_sum", 2, other_form="sum")
        measured = Measurements(Group("g", "G", (row,)), [OURS, FIRST, SECOND])
        measured.series(OURS, 0, "team_sum").rounds = rounds(10)
        measured.series(FIRST, 0, "team_sum").rounds = rounds(90)
        measured.series(SECOND, 0, "sum").rounds = rounds(50)
        measured.series(SECOND, 1, "sum").rounds = rounds(30)
        self.assertEqual(measured.table().lines[0].ratio, 3)


class Page(unittest.TestCase):
    LOSS = table_of(Row("r", "R", "put:8", 1), rounds(12, 13, 14), rounds(9, 10, 11))
    WIN = table_of(Row("w", "W", "work", 12), rounds(10), rounds(40))

    def test_it_says_who_is_slower_and_by_how_much(self) -> None:
        text = page.as_markdown([self.LOSS, self.WIN])
        self.assertIn("| R | 13.0 ns ±8% | 10.0 ns ±10% | **1.30× slower** |\n", text)
        self.assertIn("| W | 10.0 ns | 40.0 ns | 4.00× faster |\n", text)

    def test_neither_it_nor_the_chart_has_targets(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            chart.write_chart(Path(name, "chart"), [self.LOSS, self.WIN])
            drawing = Path(name, "chart").read_text(encoding="utf-8")
        for text in (drawing, page.as_markdown([self.LOSS, self.WIN])):
            self.assertIn("1.30× slower", text)
            self.assertNotRegex(text, r"(?i)target|\bmet\b|missed")

    def test_the_table_by_size_repeats_no_row(self) -> None:
        sizes = [table_of(row, rounds(20), rounds(10)) for row in sweep("put", "put", False)[:2]]
        text = page.as_markdown([self.LOSS, *sizes])
        self.assertIn("| 8 B | see above |\n| 64 B | 20.0 ns, **2.00× slower** |\n", text)

    def test_a_group_that_did_not_run_says_why(self) -> None:
        table = Table(self.WIN.group, [], [], not_run="a|b\nc")
        self.assertIn("| *G* (not run: a\\|b c) |\n", page.as_markdown([table]))

    def test_publishing_replaces_only_the_results(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            results, manual = Path(name, "results"), Path(name, "page.md")
            results.mkdir()
            (results / "results.md").write_text("new\n")
            (results / "performance.svg").write_text("<svg/>")
            manual.write_text(f"a\n{page.BEGIN}\nold\n{page.END}\nb\n")
            page.publish(results, manual)
            self.assertEqual(manual.read_text(), f"a\n{page.BEGIN}\nnew\n{page.END}\nb\n")
            self.assertEqual(manual.with_name("performance.svg").read_text(), "<svg/>")


unittest.main()
