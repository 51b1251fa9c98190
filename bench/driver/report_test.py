"""The driver's verdicts and reports, on made-up figures."""

import shutil
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from . import report, schedule
from .__main__ import names, select
from .comparison import compare, verdict
from .harness import ROOT
from .results import BenchError, Results
from .targets import Target, judge


def rates(**cycles: list[float]) -> Results:
    samples = {name.replace("_", "-"): [{"cycles_per_s": rate} for rate in runs] for name, runs in cycles.items()}
    return Results(samples={f"threads/{name}": runs for name, runs in samples.items()})


def threads_target(results: Results) -> Target:
    return next(target for target in judge(results) if target.work == "64 threads")


class ReportTest(unittest.TestCase):
    def test_a_target_compares_medians_with_the_best_rival(self) -> None:
        met = threads_target(rates(ours=[1, 50, 900], rslock=[5], pottery=[1], redis_plus_plus=[10]))
        self.assertEqual((met.reached, met.rival, met.verdict), (5, "redis-plus-plus", "met"))
        missed = threads_target(rates(ours=[39], rslock=[10], pottery=[1], redis_plus_plus=[5]))
        self.assertEqual((missed.rival, missed.verdict), ("rslock", "missed"))

    def test_nothing_is_met_without_its_figures(self) -> None:
        self.assertEqual(threads_target(rates(ours=[900], rslock=[5], pottery=[1])).verdict, "not measured")
        self.assertEqual({target.verdict for target in judge(Results())}, {"not measured"})

    def test_a_release_is_better_only_beyond_the_noise(self) -> None:
        low, high = [1.0, 2, 3, 4], [5.0, 6, 7, 8]
        self.assertEqual(verdict(high, low, more_is_better=True), "better")
        self.assertEqual(verdict(high, low, more_is_better=False), "worse")
        self.assertEqual(verdict(low, high, more_is_better=False), "better")
        self.assertEqual(verdict([4, 6, 7, 8], low, more_is_better=True), "within noise")
        self.assertEqual(verdict([9], low, more_is_better=True), "too few runs")

    def test_each_setting_is_compared_with_the_same_of_the_first_release(self) -> None:
        results = rates(ours=[9], floor=[20], ours_fsync=[1] * 4, first_fsync=[2] * 4)
        pairs = [(pair.ours, pair.first, pair.verdict) for pair in compare(results)]
        self.assertEqual(pairs, [("threads/ours-fsync", "threads/first-fsync", "worse")])

    def test_the_order_alternates(self) -> None:
        self.assertEqual("".join(schedule.alternate(["a", "b", "c"], 3)), "abccbaabc")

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
        results = rates(ours=[123_456])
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
