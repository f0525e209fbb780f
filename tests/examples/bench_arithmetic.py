"""The benchmark's statistics and verdicts, on made-up samples."""

import tempfile
import unittest
from pathlib import Path

from driver import report
from driver.libraries import Peer, Symheap
from driver.results import Line, Measurements, Sample
from driver.rows import Group, Row

OURS, FIRST, SECOND = Symheap("ours", Path()), Peer("first", Path()), Peer("second", Path())


def rounds(*times: float, distance: float = 70) -> list[list[Sample]]:
    return [[Sample(time, distance, distance)] for time in times]


def judge(target: float, ours: list[list[Sample]], peer: list[list[Sample]]) -> Line:
    measured = Measurements(Group("g", "G", (Row("r", "R", "work", target),)), [OURS, FIRST])
    measured.series(OURS, 0, "work").rounds = ours
    measured.series(FIRST, 0, "work").rounds = peer
    return measured.table().lines[0]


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

    def test_publishing_replaces_only_the_results(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            results, page = Path(name, "results"), Path(name, "page.md")
            results.mkdir()
            (results / "results.md").write_text("new\n")
            (results / "performance.svg").write_text("<svg/>")
            page.write_text(f"a\n{report.BEGIN}\nold\n{report.END}\nb\n")
            report.publish(results, page)
            self.assertEqual(page.read_text(), f"a\n{report.BEGIN}\nnew\n{report.END}\nb\n")
            self.assertEqual(page.with_name("performance.svg").read_text(), "<svg/>")


unittest.main()
