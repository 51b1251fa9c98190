"""The command line, with no server."""

import contextlib
import io
import shlex
import unittest

from redlock_chaos.arguments import parse_arguments, replay_command
from redlock_chaos.ledger.runner import CATALOGUE


def names(*arguments):
    return [scenario.name for scenario in parse_arguments(arguments).scenarios]


class Arguments(unittest.TestCase):
    def test_input_as_people_type_it(self):
        options = parse_arguments(["Kill_Holder,", "--duration", " 1.5M", "mixed, partition", "--backend=Process"])
        self.assertEqual([scenario.name for scenario in options.scenarios], ["kill-holder", "mixed", "partition"])
        self.assertEqual((options.duration, options.backend), (90, "process"))
        options = parse_arguments(["--service", " cd shop\r\n./serve\r\n", "--replicas", " 2"])
        self.assertEqual((options.service, options.replicas), ("cd shop\n./serve", 2))

    def test_the_ledger_runs_every_scenario_by_default(self):
        self.assertEqual(parse_arguments([]).scenarios, CATALOGUE)

    def test_a_service_has_its_own_defaults(self):
        self.assertEqual(
            names("--service=x"), ["pause-holder", "kill-holder", "kill-majority", "cut-holder", "stop-holder", "mixed"]
        )
        self.assertEqual(names("--service=x", "--replicas=1"), ["kill-holder", "kill-majority", "stop-holder", "mixed"])
        self.assertIn("all-clocks", names("--service=x", "ALL"))

    def test_a_mistake_is_named_before_anything_starts(self):
        for arguments, words in (
            (["kill-everything"], "choose from kill-minority"),
            (["--duration", "soon"], "such as 250ms"),
            (["--ttl", "0"], "from 1s"),
            (["--expiry", "never"], "watched"),
            (["--redis-conf", "/no/such/file"], "cannot read"),
            (["--report", "/no/such/folder/report.html"], "a folder that exists"),
            (["--junit", "/"], "a folder that exists"),
            (["--backend", "process", "--redis-image", "redis"], "needs --backend compose"),
            (["--backend", "process", "--compose", __file__, "--service", "x"], "needs --backend compose"),
            (["--compose", "/no/such/file", "--service", "x"], "needs a Compose file"),
            (["--compose", __file__], "the name of a service"),
            (
                ["--compose", __file__, "--service", "x", "--check", "docker compose -f c.yml exec db x"],
                "leave them out",
            ),
            (["--check", "true"], "needs --service"),
            (["--service", " "], "it is empty"),
            (["--service", "x", "--check", ""], "it is empty"),
            (["--service", "x", "--replicas", "0"], "from 1 to 16"),
            (["--service", "x", "--replicas", "17"], "from 1 to 16"),
            (["--service", "x", "--replicas", "1", "pause-holder"], "--replicas 2"),
            (["--service", "x", "burst"], "leave out --service"),
            (["stop-holder"], "give --service"),
        ):
            with self.subTest(arguments):
                with contextlib.redirect_stderr(io.StringIO()) as errors, self.assertRaises(SystemExit):
                    parse_arguments(arguments)
                self.assertIn(words, errors.getvalue())


class Replay(unittest.TestCase):
    def replay(self, *arguments):
        options = parse_arguments(arguments)
        return options, replay_command("./chaos", options, options.scenarios[-1])

    def test_it_gives_the_same_options_for_one_scenario(self):
        service = "cd 'my shop' &&\n  ./serve # It's \"quoted\".\n\ttrue"
        options, command = self.replay(
            "--service", service, "--check=-x", "--ttl=1500ms", "--duration=0", "flush,mixed"
        )
        program, *arguments = shlex.split(command)
        self.assertEqual(program, "./chaos")
        self.assertEqual(vars(parse_arguments(arguments)), vars(options) | {"scenarios": options.scenarios[1:]})

    def test_it_lasts_a_little_longer(self):
        self.assertIn("--duration 25s", self.replay("mixed")[1])
        self.assertIn("--duration 0s", self.replay("mixed", "--duration=0")[1])

    def test_it_shows_no_password(self):
        _, command = self.replay("--service", "PGPASSWORD=hush ./serve", "--check", "psql postgres://app:hush@db/shop")
        self.assertNotIn("hush", command)
        self.assertIn("postgres://app:***@db/shop", command)
