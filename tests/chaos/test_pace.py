"""How the links are slowed for a service that is too fast to follow."""

import unittest
from unittest import mock

from redlock_chaos.service.pace import LINK_DELAY, Pace


class Links:
    usual_delay = LINK_DELAY

    def set_usual_delay(self, seconds):
        self.usual_delay = seconds


class Pacing(unittest.TestCase):
    def delays(self, *cpu_shares):
        clock = self.enterContext(mock.patch("redlock_chaos.service.pace.now", return_value=0))
        cpu = self.enterContext(mock.patch("time.thread_time", return_value=0))
        links = Links()
        pace = Pace(links, lambda _: None)
        for share in cpu_shares:
            clock.return_value += 1
            cpu.return_value += share
            pace.adjust()
            yield round(links.usual_delay * 1000)

    def test_the_delay_doubles_while_we_are_busy_up_to_its_limit(self):
        self.assertEqual(list(self.delays(0.1, 0.3, 0.1, 1, 1, 1, 1)), [2, 4, 4, 8, 16, 32, 32])
