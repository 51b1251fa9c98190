"""The driver's verdicts and reports, on made-up figures."""

import math
import shutil
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from . import report, tables
from .__main__ import names, select
from .estimate import Estimate, estimate
from .harness import ROOT, read_output
from .results import BenchError, Results
from .targets import HAND_OVER, P50, RATE, Target, judge


def made_up(figure: str, rounds: dict[str, list[float]]) -> Results:
    return Results(samples={name: [{figure: value} for value in values] for name, values in rounds.items()})


def target(results: Results, work: str) -> Target:
    return next(each for each in judge(results) if each.work.startswith(work))


class EstimateTest(unittest.TestCase):
    def test_the_interval_has_the_ranks_of_the_sign_test(self) -> None:
        for count, ranks in ((5, None), (6, (1, 6)), (8, (1, 8)), (9, (2, 8)), (30, (10, 21)), (100, (40, 61))):
            self.assertEqual(estimate(range(count, 0, -1)), Estimate((count + 1) / 2, ranks))
        self.assertIsNone(estimate([]))

    def test_the_margin_is_half_the_interval(self) -> None:
        self.assertEqual(Estimate(10, (9, 13)).margin, 0.2)

    def test_a_ratio_pairs_the_rounds(self) -> None:
        results = made_up(RATE, {"a": [2, 20, 200, 4, 40, 300], "b": [1, 10, 100, 2, 20, 100]})
        self.assertEqual(results.ratio("a", "b", RATE), Estimate(2, (2, 3)))

    def test_a_round_without_a_figure_does_not_shift_the_pairs(self) -> None:
        results = made_up(RATE, {"a": [7, 20, 200, 9], "b": [1, 10, 100, 0]})
        results.samples["a"][0].clear()
        self.assertEqual(results.ratio("a", "b", RATE), Estimate(2))


class TargetTest(unittest.TestCase):
    def test_a_rate_must_reach_its_limit(self) -> None:
        for ours, verdict in ((90, "met"), (89, "missed")):
            results = made_up(RATE, {"async/ours": [ours], "async/first": [100]})
            self.assertEqual(target(results, "1,024 async").verdict, verdict)

    def test_one_caller_goes_by_the_fastest_peer_that_ran(self) -> None:
        results = made_up(P50, {"single/ours": [10], "single/rslock": [20], "single/pottery": [8]})
        found = target(results, "One caller")
        self.assertEqual((found.reached, found.case, found.verdict), (Estimate(1.25), "pottery", "missed"))
        del results.samples["single/rslock"]
        self.assertEqual(target(results, "One caller").verdict, "not measured")

    def test_a_hand_over_goes_by_the_worse_case(self) -> None:
        results = made_up(HAND_OVER, {"handover4/ours": [1.1], "handover24/ours": [2], "handover4/ours-fenced": [1]})
        found = target(results, "Hand-over")
        self.assertEqual((found.case, found.verdict), ("24 processes", "missed"))
        self.assertEqual(target(results, "The same, fenced").verdict, "not measured")

    def test_nothing_is_met_without_its_figures(self) -> None:
        self.assertEqual({each.verdict for each in judge(Results())}, {"not measured"})


class ReportTest(unittest.TestCase):
    def test_a_contender_that_fails_keeps_no_figures(self) -> None:
        results = read_output("hot", "a x=1 y=inf\nb x=2\nb error the lock did not exclude\na x=3e+06\n")
        self.assertEqual(results.samples, {"hot/a": [{"x": 1, "y": math.inf}, {"x": 3e6}]})
        self.assertEqual(results.errors, ["hot/b: the lock did not exclude"])

    def test_the_tail_shows_failures_and_leaves_out_what_it_cannot_tell(self) -> None:
        line = "etcd calls_per_s=200 calls=1000 failed_calls=20 hung=1 p50_us=1500 p99_us=inf worst_us=inf"
        row = tables.tail(read_output("fault90", line)).splitlines()[-1]
        self.assertEqual(
            [cell.strip() for cell in row.split("|")[1:-1]],
            ["leader killed", "90%", "etcd", "200", "1.5", "failed", "", "failed", "20 of 1,000, hangs"],
        )

    def test_a_selection_is_read_as_typed_and_checked(self) -> None:
        benchmarks = ["single/ours", "single/etcd", "hot/ours"]
        self.assertEqual(select(benchmarks, names(" Hot, single,"), ["ours"]), ["single/ours", "hot/ours"])
        with self.assertRaisesRegex(BenchError, "choose from single, hot"):
            select(benchmarks, ["cold"], None)

    def test_a_page_gets_the_sections_that_it_asks_for(self) -> None:
        sections = {"a": "new", "b": "unused"}
        filled = report.fill_regions("top\n<!-- bench:a -->\nold\n<!-- /bench -->\nend\n", sections)
        self.assertEqual(filled, "top\n<!-- bench:a -->\n\nnew\n\n<!-- /bench -->\nend\n")
        for page, cause in (
            ("no region\n", "has no line"),
            ("<!-- bench:c -->\n<!-- /bench -->\n", "choose from a, b"),
            ("<!-- bench:a -->\n", "needs the lines"),
            ("<!-- bench:a -->\nprose\n<!-- bench:b -->\n<!-- /bench -->\n", "needs the lines"),
        ):
            with self.assertRaisesRegex(BenchError, cause):
                report.fill_regions(page, sections)

    def test_saved_results_are_published_once_however_often(self) -> None:
        results = made_up(RATE, {"threads/ours": [123_456]})
        with tempfile.TemporaryDirectory() as folder:
            docs = Path(folder)
            page = Path(shutil.copy(ROOT / "docs/performance.md", docs))
            report.save(results, docs / "run.json")
            report.publish(results, docs)
            first = page.read_text()
            report.publish(report.load(docs / "run.json"), docs)
            self.assertEqual(page.read_text(), first)
            self.assertEqual(first.count("123,456"), 1)
            self.assertIn("123,456", ElementTree.parse(docs / "performance.svg").getroot().itertext())
