"""What the browser, CI and the terminal are shown."""

import dataclasses
import io
import unittest
from xml.etree import ElementTree

from redlock_chaos.common import wait_for
from redlock_chaos.console import ERASE_LINE, Console
from redlock_chaos.leases import Lease, Span, conflicts
from redlock_chaos.report import junit, page
from redlock_chaos.report.summary import Summary
from redlock_chaos.service.runner import CATALOGUE
from redlock_chaos.suite import Line, Result
from redlock_chaos.text import shown

HOSTILE = "<b>]]>&\x1b]0;title\x07\x00\ud800 redis://app:hush@db"


def lease(name, at, length, replica="replica1"):
    return Lease(f"{name} {at}", replica, "exclusive", (name,), granted=at, until=at + length)


def result(leases=(), **fields):
    overlaps = conflicts(leases, lambda each: each.end)
    plain = Result(CATALOGUE[0], 0, 100, ["replica1", "replica2"], leases, [], overlaps, {"grants": "1"}, [])
    return dataclasses.replace(plain, **fields)


def hostile_failure():
    lines = [Line(1, HOSTILE)]
    failed = result(
        [lease("<b>name", 1, 5), lease("<b>name", 2, 5, "replica2")],
        problems=[HOSTILE],
        events=lines,
        outputs={"replica1": lines, "the check": lines},
    )
    return Summary(CATALOGUE[:3], HOSTILE, [failed], {"pause-holder": "chaos --service '<b>'"}, HOSTILE)


class Page(unittest.TestCase):
    def page(self, *arguments, **fields):
        return page.as_html(Summary(CATALOGUE[:1], results=[result(*arguments, **fields)]))

    def test_text_stays_text(self):
        html = page.as_html(hostile_failure())
        self.assertNotRegex(html, "<b>|\x1b|\x00|\ud800|hush")
        self.assertEqual(html.count("&lt;b&gt;"), 8)

    def test_each_replica_has_a_lane_with_its_faults(self):
        html = self.page([lease("a", 1, 5)], spans=[Span("replica2", "frozen", 2, 4)])
        for part in (">replica1</text>", ">replica2</text>", ">redis5</text>", "<title>frozen</title>"):
            self.assertIn(part, html)

    def test_the_busiest_locks_are_drawn_and_any_that_had_two_holders(self):
        leases = [lease(f"lock{number}", at, 0.5) for number in range(40) for at in range(number + 3)]
        html = self.page([*leases, lease("rare", 1, 5), lease("rare", 2, 5, "replica2")])
        self.assertEqual([number for number in range(40) if f">lock{number}<" in html], list(range(25, 40)))
        self.assertIn(">rare<", html)
        self.assertIn("<title>two holders</title>", html)

    def test_a_long_run_makes_a_small_file(self):
        self.assertLess(len(self.page([lease("a", at / 100, 0.001) for at in range(10_000)])), 10_000)


class JUnit(unittest.TestCase):
    def test_it_tells_a_failure_from_an_error_and_from_what_did_not_run(self):
        text = junit.as_xml(hostile_failure())
        suite = ElementTree.fromstring(text.encode()).find("testsuite")
        self.assertEqual([suite.get(count) for count in ("tests", "failures", "errors", "skipped")], list("3111"))
        self.assertEqual([case[0].tag for case in suite], ["failure", "error", "skipped"])
        self.assertIn("chaos --service '<b>'", suite[0].findtext("failure"))
        self.assertRegex(suite[0].findtext("system-out"), r"Output of the check:\n +1.000 s  <b>]]>&")
        self.assertNotIn("hush", text)

    def test_a_pass_has_no_failure(self):
        suite = ElementTree.fromstring(junit.as_xml(Summary(CATALOGUE[:1], results=[result()])).encode())[0]
        self.assertEqual((suite.get("tests"), suite.get("failures"), suite[0].get("time")), ("1", "0", "100.000"))


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Text(unittest.TestCase):
    def test_passwords_are_hidden_and_nothing_else(self):
        for text, expected in (
            ("redis://:a@b@host:1/0", "redis://:***@host:1/0"),
            ("PGPASSWORD='a b' psql", "PGPASSWORD=*** psql"),
            ('{"password": "a", "user": "b"}', '{"password": ***, "user": "b"}'),
            ("serve --password a --port 1", "serve --password *** --port 1"),
            ("postgres://me@corp:a@db", "postgres://me@corp:***@db"),
            ("export DB_PASS=a;redis-cli -p 1 -a b ping", "export DB_PASS=***;redis-cli -p 1 -a *** ping"),
            ("\x1b[36mpassword\x1b[0m=\x1b[35ma", "password=***"),
            ("\x1b[31mred\x1b[0m é", "red é"),
        ):
            self.assertEqual(shown(text), expected)
        for text in ("http://host:80/a@b --password-file f", 'PGPASSWORD="$(cat f)" redis://:$A@host password=$B'):
            self.assertEqual(shown(text), text)

    def test_a_terminal_gets_a_progress_line_which_is_erased(self):
        stream = Terminal()
        with Console(stream).progress("flush", lambda: "7 grants"):
            wait_for("the line", lambda: "7 grants" in stream.getvalue(), lambda: None)
        self.assertRegex(stream.getvalue(), r"flush: \d+ s, 7 grants")
        self.assertTrue(stream.getvalue().endswith(ERASE_LINE))

    def test_a_log_gets_only_plain_lines(self):
        stream = io.StringIO()
        console = Console(stream)
        with console.progress("flush", lambda: "7 grants"):
            console.say("a\x1b[2Jb")
        self.assertEqual(stream.getvalue(), "a [2Jb\n")
